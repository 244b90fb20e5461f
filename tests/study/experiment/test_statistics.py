import numpy as np
import pytest
from scipy import stats

from lanerisk.study.experiment.comparisons import compare, holm, participant_means
from lanerisk.study.experiment.nhtsa import glance_test
from lanerisk.study.experiment.trials import GlanceRow, Trial
from lanerisk.study.fleet.periods import Period


def trial(participant, glances_s=(), condition="task", gaze_known_s=60, has_ended=True):
    measures = Period(drive="", duration_s=60, gaze_known_s=gaze_known_s, lane_seen_s=0, steering_known_s=0)
    measures.total_eyes_off_s, measures.eyes_off_share = sum(glances_s), sum(glances_s) / gaze_known_s
    glances = [GlanceRow(0, length_s, "console", has_ended) for length_s in glances_s]
    own = {"settings": None, "regions": [], "warnings": []}
    return Trial(participant=participant, condition=condition, measures=measures, glances=glances, **own)


def compared(usual, task):
    """Each is [measure, participant]."""
    pairs = enumerate(zip(usual, task, strict=True))
    means = {name: {"usual": dict(enumerate(a)), "task": dict(enumerate(b))} for name, (a, b) in pairs}
    return compare(means, "usual", ["task"])


def test_a_comparison_is_scipys_paired_t_test():
    usual, task = np.random.default_rng(0).normal(size=(2, 1, 9))
    (row,), expected = compared(usual, task), stats.ttest_rel(task[0], usual[0])
    assert (row.p_value, row.low, row.high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_holm_by_a_worked_example():
    assert holm([0.04, 0.01, 0.03, 0.005, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])


def test_without_an_effect_a_twentieth_is_significant_and_the_intervals_cover():
    """Participants differ far more than their trials do, and the measures are skewed."""
    rng = np.random.default_rng(2)
    studies = [compared(*rng.lognormal(rng.normal(0, 0.5, (5, 12)), 0.2, (2, 5, 12))) for _ in range(600)]
    rows = [row for study in studies for row in study]
    assert 0.03 < np.mean([row.p_uncorrected < 0.05 for row in rows]) < 0.06
    assert 0.94 < np.mean([row.low < 0 < row.high for row in rows]) < 0.97
    assert 0.015 < np.mean([any(row.is_significant for row in study) for study in studies]) < 0.07


@pytest.mark.parametrize(("task", "p_value"), [([1, 2, 3], 1), ([1.1, 2.1, 3.1], 0.25), ([5], None)])
def test_differences_without_a_spread_are_not_certainties(task, p_value):
    assert compared([[1, 2, 3]], [task])[0].p_value == p_value


def test_a_participant_counts_once_and_data_loss_lowers_no_total():
    trials = [
        trial("a", [2]),
        trial("a", [4]),
        trial("b", [4], gaze_known_s=40),
        trial("c", [1], gaze_known_s=9),
    ]
    means = participant_means(trials)
    assert means["total_eyes_off_s"] == {"task": {"a": 3}}
    assert means["eyes_off_share"]["task"] == pytest.approx({"a": 0.05, "b": 0.1})


@pytest.mark.parametrize(
    ("glances_s", "met"),
    [
        ([], (1, 1, 1)),
        ([2] * 6, (1, 1, 1)),
        ([2.1, 1], (1, 1, 1)),  # 15 % of two is rounded up to one
        ([2.1, 2.1, *[1] * 4], (0, 1, 1)),
        ([2.1, 2.1, *[1] * 5], (1, 1, 1)),
        ([3.1, 1], (1, 0, 1)),
        ([1.1] * 11, (1, 1, 0)),
    ],
)
def test_nhtsas_criteria_at_their_limits(glances_s, met):
    test = glance_test("task", [trial("a", glances_s)])
    assert (test.met_long_glances, test.met_mean_glance, test.met_total_eyes_off) == met


@pytest.mark.parametrize(
    ("good", "bad", "verdict"),
    [(21, 3, "pass"), (20, 4, "fail"), (23, 0, "too few participants"), (42, 6, "pass"), (26, 4, "fail")],
)
def test_nhtsas_verdict(good, bad, verdict):
    trials = [trial(name, [1] * (13 if name < bad else 8)) for name in range(good + bad)]
    repeats = [trial(one.participant, [1] * 8) for one in trials]
    assert glance_test("task", [trial("unseen", gaze_known_s=30), *trials, *repeats]).verdict == verdict


def test_a_long_glance_fails_even_if_the_tracker_lost_its_end():
    assert glance_test("task", [trial("a", [4, 0.1, 0.1], has_ended=False)]).met_mean_glance == 0
