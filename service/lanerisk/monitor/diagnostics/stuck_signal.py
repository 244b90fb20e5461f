"""The stuck-at check: a reading that stays exactly the same while the others show that it should move."""

import math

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
from lanerisk.jit.decorators import Record, kernel
from lanerisk.monitor.diagnostics.motion import Motion, either
from lanerisk.monitor.diagnostics.tuning import (
    HEADING_BIAS_MEMORY_S,
    HEADING_BIAS_SETTLED_S,
    LAG_S,
    RESOLUTIONS,
    STEADY_MPS2,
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
        ("lowest", float, len(CHECKS)),  # of what the others have implied meanwhile
        ("highest", float, len(CHECKS)),
        ("offsets_m", float, 3),  # integrated from the left marking, the right one and the heading
        ("heading_bias_mps", float),
        ("heading_bias_s", float),
        ("sensors", int),  # a bit for each that is stuck
    ]
)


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
    left_m, right_m, heading_m = _integrate_offsets(stuck, motion)
    lane_mps2 = either(motion.heading_mps2, motion.markings_mps2)
    path_mps2 = lane_mps2 + either(motion.bend_mps2, 0.0)
    car_mps2 = either(motion.yaw_rate_mps2, motion.steering_mps2)
    across_mps2 = car_mps2 - either(motion.bend_mps2, 0.0)
    implied = (
        right_m,
        left_m,
        heading_m,
        heading_m,
        across_mps2,
        across_mps2,
        motion.markings_mps,
        car_mps2 - lane_mps2 if abs(lane_mps2) < STEADY_MPS2 else math.nan,
        path_mps2 if stuck.still_s[YAW_RATE_SENSOR] > LAG_S else either(motion.yaw_rate_mps2, path_mps2),
        path_mps2,
    )
    scales = 1.0, 1.0, speed_mps, speed_mps**2, steering_gain * speed_mps**2, speed_mps
    for check in range(len(CHECKS)):
        sensor, change, doubling_s = int(CHECKS[check, 0]), CHECKS[check, 1], CHECKS[check, 2]
        if stuck.still_s[sensor] < LAG_S:
            stuck.lowest[check], stuck.highest[check] = math.inf, -math.inf
        elif not math.isnan(implied[check]):
            stuck.lowest[check] = min(stuck.lowest[check], implied[check])
            stuck.highest[check] = max(stuck.highest[check], implied[check])
            allowed = change * (1 + doubling_s / stuck.still_s[sensor])
            allowed += min(RESOLUTIONS * stuck.resolutions[sensor] * scales[sensor], 3 * change)
            stuck.sensors |= (stuck.highest[check] - stuck.lowest[check] > allowed) << sensor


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
