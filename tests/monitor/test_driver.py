"""What the service makes of the driver's gaze and ways."""

import numpy as np
import pytest

from drives import MARKINGS_ONLY, Story, answers, between, column, known, simulated
from lanerisk.config import Config
from lanerisk.samples import Quantity
from lanerisk.setup import Setup


def mean_p(risks, start_s, end_s):
    return column(between(risks, start_s, end_s), "p_departure").mean()


def test_a_blink_is_no_glance():
    assert not column(Story(5).looks_at("eyes_closed", 2, 2.3).play(), "eyes_off_s").any()


@pytest.mark.parametrize(("region", "seconds"), [("road", 0.06), ("unknown", 1.5), ("console", 0.5)])
def test_a_glance_goes_on_through(region, seconds):
    risks = Story(6).looks_at("object", 2, 6).looks_at(region, 3, 3 + seconds).play()
    assert between(risks, 5, 6)[0].eyes_off_s == pytest.approx(3)


@pytest.mark.parametrize("quantities", [Quantity, MARKINGS_ONLY], ids=["all", "markings"])
@pytest.mark.parametrize("speed_kmh", [55, 100, 180])
@pytest.mark.parametrize("offset_m", [0, 0.5])
def test_eyes_shut_for_6_s_are_never_safer_than_for_2_s(speed_kmh, offset_m, quantities):
    def risk_after(shut_s):
        story = Story(21, speed_kmh).moves(offset_m / 4, 1, 5).looks_at("eyes_closed", 20 - shut_s, 21)
        return mean_p(story.play(quantities=quantities), 20, 20.5)

    assert risk_after(6) >= risk_after(2) > risk_after(-1)


def test_a_mirror_check_is_not_a_phone():
    mirror, phone = (
        mean_p(Story(12).moves(0.2, 10, 12).looks_at(at, 10, 12).play(), 11, 12)
        for at in ("mirror", "object")
    )
    assert phone > 1.15 * mirror


def test_a_weaving_driver_is_rated_riskier_within_seconds_unless_adaptation_is_frozen():
    weaving = Story(24)
    weaving.lateral_mps += (
        0.35 * np.cos(weaving.times_s * np.pi / 2) * (weaving.times_s >= 10) * (weaving.times_s < 18)
    )
    frozen = Setup(Config(adapt=False))
    assert mean_p(weaving.play(), 20, 22) > 3 * mean_p(Story(24).play(), 20, 22)
    assert mean_p(weaving.play(frozen), 20, 22) == pytest.approx(
        mean_p(Story(24).play(frozen), 20, 22), rel=0.25
    )


def test_a_driver_who_keeps_to_one_side_is_expected_to_stay_there():
    samples = Story(40).moves(0.1, 1, 6).samples()
    for adapt, lowest_m, highest_m in (True, 0.38, 0.55), (False, 0, 0.35):
        *_, risk = Setup(Config(adapt=adapt)).new_monitor(paths=True).cycles(samples, 0, 990)
        assert lowest_m < risk.path.p50_m[-1] < highest_m


def test_a_noisy_marking_comes_to_count_for_less():
    truth, samples = simulated(known(), 2, 1, MARKINGS_ONLY)
    is_left = samples["quantity"] == Quantity.LEFT_LINE_M
    samples["value"] += is_left * np.random.default_rng(0).normal(0, 0.12, len(samples))
    errors = []
    for adapt in True, False:
        risks = answers(samples, Setup(Config(adapt=adapt)))[250:]
        errors.append(
            np.std(
                column(risks, "offset_m") - truth.car[np.rint(column(risks, "time_s") * 25).astype(int), 0]
            )
        )
    assert errors[0] < 0.85 * errors[1]
