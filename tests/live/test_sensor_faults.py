"""Each fault of each sensor, in simulated time, beside the same drive without it."""

import numpy as np
import pytest

from bench import faults, soak
from lanerisk.config import Config
from lanerisk.setup import Setup
from support import KNOWN_MODEL

START, END, LAST = 20 * 25, 28 * 25, 32 * 25
"""Cycles."""
ONE_SECOND, STALE = 25, 9
ESSENTIAL = "speed", "markings", "bus"
SHOWS_FREEZING_AFTER_S = {
    **dict.fromkeys(["left_line", "right_line", "markings", "heading", "bus"], 2),
    **dict.fromkeys(["steering", "yaw_rate"], 5.5),
}


@pytest.fixture(scope="module")
def setup():
    return Setup(Config(model=KNOWN_MODEL))


@pytest.fixture(scope="module")
def samples(setup):
    return faults.simulated(setup, LAST / 25, np.random.default_rng(0))[1]


@pytest.fixture(scope="module")
def clean(setup, samples):
    return drive(setup, samples)


def drive(setup, samples, fault=None, sensor=None):
    given = faults.inflict(fault, sensor, samples, START / 25, END / 25) if fault else samples
    return setup.new_monitor().cycles(given, 0, LAST)


def assert_says_so(risks, sensor):
    assert {risk.status for risk in risks} == {"unavailable" if sensor in ESSENTIAL else "degraded"}
    assert {risk.p_departure is None for risk in risks} == {sensor in ESSENTIAL}
    named = "left_line" if sensor in ("markings", "bus") else sensor
    assert all(any(reason.startswith(named) for reason in risk.reasons) for risk in risks)


def assert_as_without_the_fault(risks, clean, first, offset_m=0.05):
    assert {risk.status for risk in risks[first:]} == {"ok"}
    for risk, other in zip(risks[first:], clean[first:], strict=True):
        assert risk.offset_m == pytest.approx(other.offset_m, abs=offset_m)
    assert np.mean([abs(risk.p_departure - clean[risk.seq].p_departure) for risk in risks[first:]]) < 0.03


@pytest.mark.parametrize("sensor", faults.SENSORS)
@pytest.mark.parametrize("fault", faults.LOSSES)
def test_a_lost_sensor_shows_once_it_is_stale_and_is_back_within_a_second(
    setup, samples, clean, fault, sensor
):
    risks = drive(setup, samples, fault, sensor)
    assert_says_so(risks[START + STALE : END], sensor)
    assert_as_without_the_fault(risks, clean, END + ONE_SECOND)


@pytest.mark.parametrize(("sensor", "after_s"), SHOWS_FREEZING_AFTER_S.items())
def test_a_frozen_sensor_shows_without_a_rolling_counter(setup, samples, clean, sensor, after_s):
    risks = drive(setup, samples, faults.frozen, sensor)
    assert_says_so(risks[START + round(25 * after_s) : END], sensor)
    assert_as_without_the_fault(risks, clean, END + ONE_SECOND)


def test_a_bus_that_lets_a_few_frames_through_now_and_then_does_not_stay_fresh(setup, samples):
    risks = drive(setup, samples[(samples["time_s"] < 5) | (samples["time_s"] % 5 < 0.05)])
    assert {risk.status for risk in risks if risk.time_s > 5 and risk.time_s % 5 > 3.1} == {"unavailable"}


def test_a_signal_without_noise_is_not_taken_for_a_frozen_one(setup, samples):
    steady = samples[np.isin(samples["quantity"], [*faults.SENSORS["speed"], *faults.SENSORS["markings"]])]
    for quantity, line_m in zip(faults.SENSORS["markings"], (1.8, -1.8), strict=True):
        rows = steady["quantity"] == quantity
        steady["value"][rows] = line_m - np.interp(steady["time_s"][rows], [5, 10], [0, 0.4])
    assert {risk.reasons for risk in drive(setup, steady)[ONE_SECOND:]} == {("gaze_missing",)}


def test_nor_is_a_coarse_one_that_flickers_and_then_rests(setup, samples):
    coarse = samples[np.isin(samples["quantity"], [*faults.SENSORS["speed"], *faults.SENSORS["markings"]])]
    for quantity, line_m in zip(faults.SENSORS["markings"], (1.8, -1.8), strict=True):
        rows = coarse["quantity"] == quantity
        coarse["value"][rows] = line_m + np.resize([0, 0.05], rows.sum()) * (coarse["time_s"][rows] < 10)
    assert {risk.reasons for risk in drive(setup, coarse)[ONE_SECOND:]} == {("gaze_missing",)}


@pytest.mark.parametrize("fault", faults.DISORDERS)
def test_frames_that_are_late_repeated_or_out_of_order_change_little(setup, samples, clean, fault):
    assert_as_without_the_fault(drive(setup, samples, fault, "bus"), clean, START)


@pytest.mark.parametrize("part", ["state", "covariance"])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_filter_that_is_not_finite_is_reset_and_never_published(setup, samples, clean, part, poison):
    monitor, taken = setup.new_monitor(), samples["time_s"].searchsorted((START - 1) / 25, "right")
    risks = monitor.cycles(samples[:taken], 0, START)
    monitor.state.estimator.ekf[part].flat[0] = poison
    risks += monitor.cycles(samples[taken:], START, LAST - START)
    reset = risks[START]
    assert (reset.status, reset.p_departure, reset.offset_m) == ("unavailable", None, None)
    assert "filter_reset" in reset.reasons
    assert "nan" not in repr(risks)
    assert_as_without_the_fault(risks, clean, START + ONE_SECOND)


def test_ten_minutes_of_random_faults(setup):
    counts = soak.simulated_faults(setup, 600)
    assert 0.5 < counts["ok"] / counts["cycles"] < 0.95
    assert counts["non-finite values"] == counts["ok on stale input"] == 0
    assert counts["answers without speed or markings"] == 0
