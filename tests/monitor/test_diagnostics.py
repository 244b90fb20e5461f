"""Sensors that lie: each is found out and left out, or there is no number."""

import functools

import numpy as np
import pytest

from bench import faults
from drives import MARKINGS_ONLY, Story, answers, between, column, known, simulated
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
    assert np.abs(difference).mean() < 0.03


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
