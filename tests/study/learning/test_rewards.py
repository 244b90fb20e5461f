"""Inverse optimal control and its baseline, on drives whose every state is known."""

import msgspec
import numpy as np
import pytest

from drives import known, simulated
from lanerisk.driver.parameters import Reward
from lanerisk.driver.policy import speed_rows
from lanerisk.study.learning import ioc
from lanerisk.study.learning.baseline import fit_logistic_gaze, fit_two_point
from lanerisk.study.learning.motion import Motion
from lanerisk.study.learning.snippets import cut_snippets
from lanerisk.study.scoring.protocols import gaze_divergences
from lanerisk.study.simulation.driver import TwoPoint


def exact_snippets(minutes, two_point=None):
    truth, _ = simulated(known(), minutes, 7, [0], two_point)
    steps = np.arange(len(truth.gaze))
    away = steps - np.maximum.accumulate(np.where(truth.gaze > 1, -1, steps))
    means = np.c_[truth.car[:, :3], np.diff(truth.car[:, 2], append=0) * 25]
    speed, curvature, width = truth.course
    certain = np.broadcast_to(0.0, (len(steps), 4, 4))
    return cut_snippets([Motion(speed, away, curvature, width, means, certain, truth.car[:, 3:], 0 * means)])


@pytest.fixture(scope="module")
def snippets():
    return exact_snippets(200)


def test_the_exact_expectations_are_what_the_driver_does(snippets):
    expected = ioc.expected_features(known().model, ioc.summarise_starts(snippets))
    assert expected == pytest.approx(ioc.observed_features(snippets), rel=0.04)


def test_from_far_off_it_matches_every_feature_and_finds_the_rewards(snippets):
    far_off = msgspec.structs.replace(known().model, reward=Reward(2, 0.1, 300, 10, 0, -2))
    reward, mismatch = ioc.fit_rewards(far_off, snippets)
    assert np.abs(mismatch).max() < 0.01
    for name in "offset", "steering_rate", "eyes_off", "switch":  # the other two can stand in for each other
        assert getattr(reward, name) == pytest.approx(getattr(known().model.reward, name), rel=0.1)


@pytest.mark.parametrize("is_helped", [True, False])
def test_the_baseline_recovers_a_two_point_driver(is_helped):
    driver = TwoPoint((0.15, 3.0, -1.2) if is_helped else (1.5, 0.3, -1.5), 0.1, is_helped)
    found = fit_two_point(known().model, exact_snippets(40, driver), is_helped)
    assert (*found.gains, found.motor_noise_radps) == pytest.approx((*driver.gains, 0.1), rel=0.1)


def test_the_logistic_gaze_comes_close_to_the_true_one(snippets):
    table, row = fit_logistic_gaze(known().model, snippets), speed_rows(np.array(28.0))
    assert table[row, 0, :75] == pytest.approx(known().policy.on_road_next[row, 0, :75], rel=0.2)


def test_the_gaze_divergence_of_an_unbroken_look_is_minus_the_log_of_the_expected_share_on_the_road(snippets):
    looking = snippets.chosen(~snippets.eyes_off_steps.any(axis=1))
    coin = known().policy._replace(on_road_next=np.full_like(known().policy.on_road_next, 0.8))
    assert gaze_divergences(coin, looking) == pytest.approx(-np.log(0.8))
