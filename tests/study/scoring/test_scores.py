import numpy as np
import pytest

from drives import Story, as_drive
from lanerisk.samples import Quantity
from lanerisk.study.scoring.moments import Moments
from lanerisk.study.scoring.probability import auc, score_probabilities
from lanerisk.study.scoring.rivals import Setting
from lanerisk.study.scoring.warnings import score_warnings


def test_auc_is_the_share_of_pairs_in_the_right_order():
    generator = np.random.default_rng(0)
    p, departs = generator.integers(8, size=200) / 8, generator.random(200) < 0.3
    drivers, twice_the_first = np.arange(200) % 3, np.r_[0:200, 0:200:3]
    found = auc(p, departs, drivers, np.array([[2.0, 1, 1]]))
    for value, (q, left) in zip(
        found, [(p, departs), (p[twice_the_first], departs[twice_the_first])], strict=True
    ):
        assert value == pytest.approx((np.sign(q[left, None] - q[~left]).mean() + 1) / 2)


def test_a_true_probability_beats_the_rules_and_noise_has_no_skill():
    generator, count = np.random.default_rng(0), 4000
    features = generator.random((count, 5))
    departure = np.where(generator.random(count) < features[:, 0], 1, -1)
    drivers = np.arange(count) % 10
    ours, *rules, difference = score_probabilities(
        Moments(0, 0, departure, 0, features, 0), drivers, drivers % 5
    )
    assert (ours.auc.value, ours.brier_skill.value) == pytest.approx((5 / 6, 1 / 3), abs=0.03)
    assert [rule.brier_skill.value for rule in rules] == pytest.approx([0] * 5, abs=0.01)
    assert 0.25 < difference.brier_skill.interval_90[0] < difference.brier_skill.value


def test_each_measure_has_its_own_best_rival():
    """The eyes-off time ranks perfectly on a poor scale, and the buffer is coarse but true."""
    generator, count = np.random.default_rng(0), 4000
    features, risk = generator.random((count, 5)), generator.random(count)
    features[:, 3], features[:, 4] = risk**30, risk > 0.5
    departure, drivers = np.where(generator.random(count) < risk, 1, -1), np.arange(count) % 10
    moments = Moments(0, 0, departure, 0, features, 0)
    ours, *rules, lead = score_probabilities(moments, drivers, 0 * drivers)
    assert lead.name == "lanerisk less eyes-off time (AUC) and AttenD buffer (skill)"
    assert lead.auc.value == ours.auc.value - max(rule.auc.value for rule in rules)
    assert lead.brier_skill.value == ours.brier_skill.value - max(rule.brier_skill.value for rule in rules)


def test_warnings_are_counted_by_departure_and_by_onset():
    cycles = np.arange(1000)
    departure = np.select(
        [(cycles >= 175) & (cycles < 300), (cycles >= 675) & (cycles < 800)], [300, 800], -1
    )
    levels = np.zeros((1000, 1))
    levels[250:320] = levels[790:800] = levels[10:20] = levels[900:910] = (
        2  # early, late, and twice for nothing
    )
    moments = Moments(0 * cycles, cycles, departure, departure == 800, None, levels)
    (score,) = score_warnings(moments, [Setting("rule", 1, True)])
    assert (score.caught, score.departures, score.distracted_caught, score.distracted) == (1, 2, 0, 1)
    assert (score.median_lead_s, score.false_per_hour, score.safe_time_warned) == pytest.approx(
        (2, 240, 40 / 750)
    )


@pytest.mark.parametrize(
    ("story", "is_lane_keeping"),
    [
        (Story(), True),
        (Story().moves(0.5, 12, 14.5).moves(-1.5, 14.5, 15.3), True),
        (Story().moves(0.875, 12, 16), False),
        (Story().signals("left", 12, 13), False),
        (Story().moves(2, 12, 12.3).moves(-2, 12.6, 12.9), False),
        (Story().sets(Quantity.ASSIST_ACTIVE, 1, 5, 20), False),
        (Story(speed_kmh=40), False),
    ],
    ids=["steady", "departs and swerves back", "lane change", "signal", "evasion", "lane centring", "slow"],
)
def test_what_counts_as_lane_keeping(story, is_lane_keeping):
    assert as_drive(story.samples()).keeping.is_moment[10 * 25] == is_lane_keeping


def test_a_spike_of_the_camera_is_no_departure():
    samples = Story().moves(0.5, 20, 22.5).samples()
    samples["value"][(samples["quantity"] == Quantity.LEFT_LINE_M) & (abs(samples["time_s"] - 10) < 0.06)] = (
        0.6
    )
    assert np.argmax(as_drive(samples).keeping.lasting_margin_m < 0) / 25 == pytest.approx(21.7, abs=0.1)
