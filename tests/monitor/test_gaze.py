"""No pattern of blinks and dropouts turns time off the road into time on it."""

import numpy as np
import pytest

import lanerisk
from drives import Story, answers, between
from lanerisk.samples import SAMPLE, Gaze, Quantity

DEBOUNCE_S = 0.45
"""A blink, and the time to the next cycle."""
SILENT = -1


@pytest.mark.parametrize("seed", range(12))
def test_blinks_and_dropouts_never_put_the_eyes_on_the_road(seed):
    generator = np.random.default_rng(seed)
    times_s = np.arange(0, 300, 1 / generator.choice([10, 25, 30, 60]))
    gaze, starts_s = np.full(len(times_s), Gaze.ROAD.value), np.arange(2, 295, 6)
    for start_s in starts_s:
        kinds = generator.choice([Gaze.EYES_CLOSED, Gaze.CONSOLE]), Gaze.EYES_CLOSED, Gaze.UNKNOWN, SILENT
        pattern = generator.choice(kinds, 500, p=generator.dirichlet([0.7] * 4))
        is_away = (times_s >= start_s) & (times_s < start_s + 4)
        gaze[is_away] = pattern.repeat(generator.geometric(generator.uniform(0.1, 1), 500))[: is_away.sum()]
    rows = [
        (time_s, Quantity.GAZE, code) for time_s, code in zip(times_s, gaze, strict=True) if code != SILENT
    ]
    risks = answers(np.array(rows, SAMPLE))
    for start_s in starts_s:
        for risk in between(risks, start_s + DEBOUNCE_S + 0.3, start_s + 4):  # silence takes 0.3 s to show
            assert risk.gaze != "road"
            assert risk.eyes_off_s != 0
        assert {risk.gaze for risk in between(risks, start_s + 4 + DEBOUNCE_S, start_s + 6)} == {"road"}


def test_a_blink_that_loses_the_tracker_is_not_sleep():
    codes = [Gaze.ROAD] * 50 + [Gaze.EYES_CLOSED] * 4 + [Gaze.UNKNOWN] * 100 + [Gaze.EYES_CLOSED] * 4
    codes += [Gaze.ROAD] * 50
    risks = answers(np.array([(row / 25, Quantity.GAZE, code) for row, code in enumerate(codes)], SAMPLE))
    assert not any(risk.eyes_off_s for risk in risks)


@pytest.mark.parametrize("rate_hz", [30, 60, 120])
def test_closed_eyes_alert_though_the_tracker_strays_to_other_regions(rate_hz):
    times_s = np.arange(0, 12, 1 / rate_hz)
    kinds = Gaze.EYES_CLOSED, Gaze.CONSOLE, Gaze.OBJECT
    asleep = np.random.default_rng(rate_hz).choice(kinds, len(times_s), p=[0.8, 0.1, 0.1])
    rows = [
        row
        for time_s, code in zip(times_s, np.where(times_s < 2, Gaze.ROAD, asleep), strict=True)
        for row in ((time_s, Quantity.SPEED_MPS, 28), (time_s, Quantity.GAZE, code))
    ]
    risks = between(answers(np.array(rows, SAMPLE)), 4, 12)
    assert {risk.warning for risk in risks} == {"alert"}


def test_a_slow_blink_and_then_a_glance_is_not_sleep():
    story = Story(10).looks_at("eyes_closed", 5, 5.5).looks_at("mirror", 5.5, 7)
    assert {risk.warning_cause for risk in story.play()} <= {None, "drift"}


def test_a_trackers_delay_lengthens_the_glance(tmp_path):
    (tmp_path / "late.toml").write_text("[gaze]\ndelay_s = 0.3\n")
    monitor = lanerisk.Monitor(vehicle=tmp_path / "late.toml")
    risks = [monitor.step(row / 25, gaze="console" if row >= 25 else "road") for row in range(52)]
    assert risks[20].eyes_off_s == 0
    assert risks[-1].eyes_off_s == pytest.approx(1.3)
