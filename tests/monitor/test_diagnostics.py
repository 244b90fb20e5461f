"""Sensors that lie: each is found out and left out, or there is no number."""

import functools

import numpy as np
import pandas as pd
import pytest

from bench import faults
from drives import MARKINGS_ONLY, Story, answers, between, column, known, simulated
from lanerisk import replay
from lanerisk.samples import Quantity

CHASSIS_AND_SHAPE = "heading", "curvature", "steering", "yaw_rate"
END_S = 60


@functools.cache
def weaving():
    """A weave of 0.2 m on a road that bends one way and then the other."""
    story = Story(END_S)
    story.lateral_mps[:] = 0.12 * np.cos(0.7 * story.times_s) + 0.08 * np.cos(1.6 * story.times_s)
    samples = story.samples()
    curvature_1pm = 1.2e-3 * np.sin(samples["time_s"] / 4)
    effects = {Quantity.CURVATURE_1PM: 1, Quantity.STEERING_RAD: 64, Quantity.YAW_RATE_RADPS: story.speed_mps}
    for quantity, factor in effects.items():
        samples["value"] += (samples["quantity"] == quantity) * factor * curvature_1pm
    return samples


def with_fault(kind, sensor, start_s, end_s=END_S, quantities=Quantity):
    samples = faults.inflict(faults.WRONG_VALUES[kind], sensor, weaving(), start_s, end_s)
    return answers(samples[np.isin(samples["quantity"], list(quantities))])


@functools.cache
def without(sensor):
    return answers(faults.inflict(faults.silent, sensor, weaving(), 0, END_S))


def test_sound_sensors_are_trusted():
    for samples in weaving(), simulated(known(), 3, 1)[1]:
        assert {risk.status for risk in answers(samples)[5:]} == {"ok"}


@pytest.mark.parametrize("sensor", CHASSIS_AND_SHAPE)
@pytest.mark.parametrize(
    ("kind", "start_s"), [("at 0", 0), ("frozen", 20), ("offset", 28), ("flipped", 0), ("in degrees", 20)]
)
def test_the_culprit_is_named_and_the_rest_give_the_number(kind, start_s, sensor):
    risks = between(with_fault(kind, sensor, start_s), 32, END_S)
    assert {risk.status for risk in risks} == {"degraded"}
    assert {risk.reasons for risk in risks} <= {(f"{sensor}_implausible",), (f"{sensor}_invalid",)}
    difference = column(risks, "p_departure") - column(between(without(sensor), 32, END_S), "p_departure")
    assert np.abs(difference).mean() < 0.04  # the driver is learnt afresh after a fault


@pytest.mark.parametrize("sensor", ["speed", "markings"])
def test_without_a_true_speed_or_lane_there_is_no_number(sensor):
    assert {risk.p_departure for risk in between(with_fault("doubled", sensor, 0), 20, END_S)} == {None}


def test_of_two_that_quarrel_with_no_third_neither_is_believed():
    quantities = *MARKINGS_ONLY, Quantity.YAW_RATE_RADPS, Quantity.CURVATURE_1PM
    risks = between(with_fault("offset", "yaw_rate", 20, quantities=quantities), 22, 40)
    assert {(risk.status, risk.reasons) for risk in risks} == {("unavailable", ("sensors_disagree",))}


@pytest.mark.parametrize("lateral_mps", [0.15, -0.5])
def test_coarse_markings_that_freeze_in_a_drift_give_no_number(lateral_mps):
    samples = Story(20).moves(lateral_mps, 10, 20).samples()
    for quantity, line_m in zip(faults.SENSORS["markings"], (1.75, -1.75), strict=True):
        samples["value"][samples["quantity"] == quantity] = line_m
    risks = answers(samples)
    assert {risk.status for risk in between(risks, 1, 10)} == {"ok"}
    assert {risk.status for risk in between(risks, 10 + 0.85 / abs(lateral_mps), 20)} == {"unavailable"}


def test_a_yaw_rate_in_degrees_beside_markings_alone():
    risks = with_fault("in degrees", "yaw_rate", 0, quantities=(*MARKINGS_ONLY, Quantity.YAW_RATE_RADPS))
    assert {risk.status for risk in between(risks, 5, END_S)} == {"degraded"}
    assert {risk.warning for risk in between(risks, 15, END_S)} == {"none"}


@pytest.mark.parametrize("sensor", [*CHASSIS_AND_SHAPE, "left_line", "markings", "speed"])
@pytest.mark.parametrize("burst_s", [0.5, 4])
def test_ok_returns_within_a_second_of_garbage(sensor, burst_s):
    risks = with_fault("garbage", sensor, 20, 20 + burst_s)
    assert {risk.status for risk in between(risks, 21 + burst_s, END_S)} == {"ok"}
    assert burst_s < 1 or "ok" not in {risk.status for risk in between(risks, 20.6, 20 + burst_s)}


@pytest.mark.parametrize("sensor", ["heading", "curvature"])
def test_a_short_burst_from_a_slow_camera_leaves_no_trace(sensor):
    samples = weaving().copy()
    is_own = np.isin(samples["quantity"], faults.SENSORS[sensor])
    for start_s, values in {15: (0.09, -0.06, 0.08), 30: (-0.05, -0.09), 45: (0.04, 0.07, 0.1)}.items():
        for index, value in enumerate(values):
            samples["value"][is_own & ((samples["time_s"] - start_s) // 0.12 == index)] = value
    late = [risk for risk in between(answers(samples), 1, END_S) if risk.time_s % 15 > 1.4]
    assert {risk.status for risk in late} == {"ok"}


@pytest.mark.parametrize("factor", [0.5, 2])
def test_markings_that_share_a_wrong_scale_give_no_number(factor):
    samples = faults.inflict(faults.scaled(factor), "markings", weaving(), 10, 30)
    risks = answers(samples[np.isin(samples["quantity"], MARKINGS_ONLY)])
    assert {risk.p_departure for risk in between(risks, 13.2, 30)} == {None}
    assert {risk.status for risk in between(risks, 31, END_S)} == {"ok"}


@pytest.mark.parametrize("step_m", [1e-6, 0.01, 0.05])
def test_a_simulators_straight_road_is_not_a_stuck_curvature(step_m):
    """No noise, and markings at 10 Hz in steps, through a weave and a lane change."""
    times_s = np.arange(0, 40, 0.1)
    change = np.clip((times_s - 20) / 5, 0, 1)
    offset_m = 0.1 * np.sin(0.6 * times_s) + 3.5 * change**2 * (3 - 2 * change)
    in_lane_m = np.round(((offset_m + 1.75) % 3.5 - 1.75) / step_m) * step_m
    table = {
        "time_s": times_s,
        "speed_mps": 28.0,
        "left_line_m": 1.75 - in_lane_m,
        "right_line_m": -1.75 - in_lane_m,
        "curvature_1pm": 0.0,
        "yaw_rate_radps": np.gradient(np.gradient(offset_m, 0.1), 0.1) / 28,
        "gaze": "road",
    }
    assert not replay(pd.DataFrame(table)).reasons.str.contains("implausible|disagree").any()
