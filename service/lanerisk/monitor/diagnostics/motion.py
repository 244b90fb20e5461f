"""The car's lateral motion as each sensor alone tells it, for the diagnostics to compare.

The Kalman filter would settle a quarrel between sensors and look sure of itself, so nothing here uses it.
Each raw reading goes through the same state-variable filter, which gives its derivatives with the same lag.
"""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.estimation.measurements import (
    CURVATURE_SENSOR,
    HEADING_SENSOR,
    LARGEST_STEP,
    LEFT_LINE,
    RIGHT_LINE,
    STEERING_SENSOR,
    YAW_RATE_SENSOR,
)
from lanerisk.jit.decorators import Floats, Record, inlined, kernel
from lanerisk.monitor.diagnostics.tuning import (
    ERRATIC_JUMPS,
    JUMP_MEMORY_S,
    LARGEST_SPEED_STEP_MPS,
    LONE_JUMPS,
    MEDIAN_CYCLES,
    SETTLING_S,
    STAGE_S,
    STEADY_JUMPS,
)

LARGEST_STEPS = *LARGEST_STEP, LARGEST_SPEED_STEP_MPS

SMOOTHED = np.dtype(
    [
        ("readings", float, MEDIAN_CYCLES),  # the latest first
        ("median", float),
        ("stages", float, 3),
        ("settled_s", float),
        ("jumps", float),  # a fading count
        ("is_erratic", bool),
    ],
    align=True,
)


class Motion(NamedTuple):
    """Left is positive, and NaN is not known."""

    left_mps: float
    """Speeds across the lane, by each marking, by both, and by the heading."""
    right_mps: float
    markings_mps: float
    heading_mps: float
    markings_mps2: float
    """Accelerations across the lane."""
    heading_mps2: float
    bend_mps2: float
    """What following the road takes, by the curvature."""
    steering_mps2: float
    """Accelerations of the car, which are the sums of the two kinds above."""
    yaw_rate_mps2: float


@kernel
def smooth_reading(smoothed: Record, sensor: int, reading: float) -> None:
    """Also the rate-of-change check: a sensor that keeps jumping is erratic."""
    readings, stages, step = smoothed.readings, smoothed.stages, reading - smoothed.readings[0]
    kept = 1.0 if math.isnan(step) else 1 - STEP_S / JUMP_MEMORY_S
    jumps = kept * smoothed.jumps + (abs(step) > LARGEST_STEPS[sensor])
    smoothed.jumps = min(jumps, ERRATIC_JUMPS)
    smoothed.is_erratic = jumps >= (STEADY_JUMPS if smoothed.is_erratic else ERRATIC_JUMPS)
    restarts = math.isnan(step) or smoothed.is_erratic
    for age in range(MEDIAN_CYCLES - 1, -1, -1):
        readings[age] = reading if restarts or age == 0 else readings[age - 1]
    if restarts:
        stages[0] = stages[1] = stages[2] = smoothed.median = reading
        smoothed.settled_s = 0.0
        return
    smoothed.settled_s += STEP_S
    before = _median(readings)
    step, smoothed.median = before - smoothed.median, before
    if abs(step) > LARGEST_STEPS[sensor] and jumps > LONE_JUMPS:  # garbage, which the checks must not learn
        smoothed.settled_s = 0.0
    for stage in range(3):  # a jump moves every stage at once, so it leaves the derivatives alone
        after = stages[stage] + step * (abs(step) > LARGEST_STEPS[sensor])
        stages[stage], before = after + STEP_S / STAGE_S * (before - after), after


@inlined
def _median(values: Floats) -> float:
    median = -math.inf
    for value in values:
        smaller = 0
        for other in values:
            smaller += other < value
        median = max(median, value) if smaller <= MEDIAN_CYCLES // 2 else median
    return median


@kernel
def _derivatives(smoothed: Record, is_used: bool, scale: float) -> tuple[float, float, float]:
    first, second, third = smoothed.stages[0], smoothed.stages[1], smoothed.stages[2]
    scale = scale if is_used and smoothed.settled_s >= SETTLING_S else math.nan
    return (
        scale * third,
        scale * (second - third) / STAGE_S,
        scale * (first - 2 * second + third) / STAGE_S**2,
    )


@inlined
def either(first: float, second: float) -> float:
    return second if math.isnan(first) else first


@kernel
def lateral_motion(smoothed: Record, unused: int, speed_mps: float, steering_gain: float) -> Motion:
    """`unused` has a bit for each sensor to leave out."""

    def of(sensor: int, scale: float) -> tuple[float, float, float]:
        return _derivatives(smoothed[sensor], not unused >> sensor & 1, scale)

    left, right, heading = of(LEFT_LINE, -1.0), of(RIGHT_LINE, -1.0), of(HEADING_SENSOR, speed_mps)
    return Motion(
        left[1],
        right[1],
        (either(left[1], right[1]) + either(right[1], left[1])) / 2,
        heading[0],
        (either(left[2], right[2]) + either(right[2], left[2])) / 2,
        heading[1],
        of(CURVATURE_SENSOR, speed_mps**2)[0],
        of(STEERING_SENSOR, steering_gain * speed_mps**2)[0],
        of(YAW_RATE_SENSOR, speed_mps)[0],
    )
