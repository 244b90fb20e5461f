"""The stuck-at check: a reading that stays exactly the same while the others show that it should move."""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.estimation.measurements import (
    CURVATURE_SENSOR,
    HEADING_SENSOR,
    LEFT_LINE,
    RIGHT_LINE,
    SENSOR_COUNT,
    STEERING_SENSOR,
    YAW_RATE_SENSOR,
)
from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.monitor.diagnostics.motion import Motion, either
from lanerisk.monitor.diagnostics.tuning import (
    CAMERA_PERIOD_S,
    COARSEST_STEPS,
    HEADING_BIAS_MEMORY_S,
    HEADING_BIAS_SETTLED_S,
    LAG_S,
    RESOLUTIONS,
    STEADY_MPS2,
    STEP_ACCELERATION_PER_S2,
    STEP_RATE_PER_S,
)

CHECKS = np.array(
    [
        # The sensor; the change that the others must show, in m, m/s or m/s²; the time for twice as much.
        (LEFT_LINE, 0.2, 1.0),  # against the other marking
        (RIGHT_LINE, 0.2, 1.0),
        (LEFT_LINE, 0.15, 1.0),  # against the heading
        (RIGHT_LINE, 0.15, 1.0),
        (LEFT_LINE, 0.15, 15.0),  # against the car's turning
        (RIGHT_LINE, 0.15, 15.0),
        (HEADING_SENSOR, 0.1, 1.5),
        (CURVATURE_SENSOR, 0.25, 1.0),
        (STEERING_SENSOR, 0.12, 10.0),  # a driver can hold the wheel still against wind and camber
        (YAW_RATE_SENSOR, 0.12, 5.0),
    ]
)

STUCK = np.dtype(
    [
        ("readings", float, SENSOR_COUNT),
        ("still_s", float, SENSOR_COUNT),
        ("resolutions", float, SENSOR_COUNT),  # the smallest step so far, or 0
        ("steps", float, SENSOR_COUNT),  # the same in the units of the checks
        ("lowest", float, len(CHECKS)),  # of what the others have implied meanwhile
        ("highest", float, len(CHECKS)),
        ("offsets_m", float, 3),  # integrated from the left marking, the right one and the heading
        ("heading_bias_mps", float),
        ("heading_bias_s", float),
        ("sensors", int),  # a bit for each that is stuck
    ]
)


class Estimate(NamedTuple):
    value: float
    error: float
    """At most, from the resolution of the sensors that give it."""


@kernel
def note_reading(stuck: Record, sensor: int, reading: float) -> None:
    step, resolution = abs(reading - stuck.readings[sensor]), stuck.resolutions[sensor]
    if math.isnan(reading) or step == 0:
        stuck.still_s[sensor] += STEP_S * (step == 0)
        return
    if step > 0:  # not the first reading
        stuck.resolutions[sensor] = min(step, resolution) if resolution else step
    stuck.readings[sensor], stuck.still_s[sensor] = reading, 0.0
    stuck.sensors &= ~(1 << sensor)


@kernel
def check_stuck(stuck: Record, motion: Motion, speed_mps: float, steering_gain: float) -> None:
    scales = 1.0, 1.0, speed_mps, speed_mps**2, steering_gain * speed_mps**2, speed_mps
    for sensor in range(SENSOR_COUNT):
        stuck.steps[sensor] = min(stuck.resolutions[sensor], COARSEST_STEPS[sensor]) * scales[sensor]
    implied = _implied(stuck, motion)
    for check in range(len(CHECKS)):
        sensor, change, doubling_s = int(CHECKS[check, 0]), CHECKS[check, 1], CHECKS[check, 2]
        value, error = implied[check]
        if stuck.still_s[sensor] < LAG_S:
            stuck.lowest[check], stuck.highest[check] = math.inf, -math.inf
        elif not math.isnan(value + error):
            stuck.lowest[check] = min(stuck.lowest[check], value + error)
            stuck.highest[check] = max(stuck.highest[check], value - error)
            allowed = change * (1 + doubling_s / stuck.still_s[sensor]) + RESOLUTIONS * stuck.steps[sensor]
            stuck.sensors |= (stuck.highest[check] - stuck.lowest[check] > allowed) << sensor


@kernel
def _implied(stuck: Record, motion: Motion) -> tuple[Estimate, ...]:
    """For each check, what the other sensors show. Their own steps must not pass for motion."""
    steps = stuck.steps
    left_m, right_m, heading_m = _integrate_offsets(stuck, motion)
    marking_step_m = max(steps[LEFT_LINE], steps[RIGHT_LINE])
    moving_step_m = max(marking_step_m, CAMERA_PERIOD_S * abs(motion.markings_mps))
    lane = _first_known(
        _unless_still(stuck, HEADING_SENSOR, motion.heading_mps2, STEP_RATE_PER_S),
        Estimate(motion.markings_mps2, STEP_ACCELERATION_PER_S2 * moving_step_m),
    )
    bend = Estimate(either(motion.bend_mps2, 0.0), steps[CURVATURE_SENSOR] / 2)
    path = Estimate(lane.value + bend.value, lane.error + bend.error)
    car = _first_known(
        Estimate(motion.yaw_rate_mps2, steps[YAW_RATE_SENSOR] / 2),
        Estimate(motion.steering_mps2, steps[STEERING_SENSOR] / 2),
    )
    across = Estimate(car.value - bend.value, car.error + bend.error)
    return (
        Estimate(right_m, 0.0),
        Estimate(left_m, 0.0),
        Estimate(heading_m, 0.0),
        Estimate(heading_m, 0.0),
        across,
        across,
        Estimate(motion.markings_mps, STEP_RATE_PER_S * marking_step_m / 2),
        Estimate(
            car.value - lane.value if abs(lane.value) < STEADY_MPS2 else math.nan, car.error + lane.error
        ),
        _first_known(_unless_still(stuck, YAW_RATE_SENSOR, motion.yaw_rate_mps2, 0.5), path),
        path,
    )


@inlined
def _unless_still(stuck: Record, sensor: int, value: float, error_per_step: float) -> Estimate:
    """A sensor that may be stuck itself is no witness."""
    return Estimate(
        math.nan if stuck.still_s[sensor] > LAG_S else value, error_per_step * stuck.steps[sensor]
    )


@inlined
def _first_known(first: Estimate, second: Estimate) -> Estimate:
    return second if math.isnan(first.value) else first


@kernel
def _integrate_offsets(stuck: Record, motion: Motion) -> tuple[float, float, float]:
    error_mps = motion.heading_mps - motion.markings_mps - stuck.heading_bias_mps
    if not math.isnan(error_mps):
        stuck.heading_bias_s = min(stuck.heading_bias_s + STEP_S, HEADING_BIAS_MEMORY_S)
        stuck.heading_bias_mps += STEP_S / stuck.heading_bias_s * error_mps
    heading_mps = motion.heading_mps - stuck.heading_bias_mps
    is_settled = stuck.heading_bias_s > HEADING_BIAS_SETTLED_S
    for index, lateral_mps in enumerate((motion.left_mps, motion.right_mps, is_settled * heading_mps)):
        stuck.offsets_m[index] += STEP_S * either(lateral_mps, 0.0)
    return stuck.offsets_m[0], stuck.offsets_m[1], stuck.offsets_m[2]
