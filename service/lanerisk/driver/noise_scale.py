"""Tracks how noisy this driver on this road is, against the model's driver at the same speed."""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.parameters import Level
from lanerisk.jit.decorators import Record, inlined, kernel

LOWEST_NOISE_SCALE, HIGHEST_NOISE_SCALE = 0.3, 4.0
LARGEST_SQUARE = 36.0
"""One swerve counts for no more than six standard deviations."""
FIRST_GUESS_STEPS = 50
"""The model's own noise counts for this much driving, so a new driver's takes over within seconds."""
JITTER_S, BEND_S = 0.2, 3.0
"""Turning that is quicker is sensor noise, and turning that is slower is the road's."""

ACTIVITY = np.dtype(
    (np.record, [(name, float) for name in ("steps", "sway", "turning", "quick_rad", "slow_rad")])
)
"""`sway` and `turning` are recent mean squares, in units of the model's own."""


class NoiseScaleLaw(NamedTuple):
    spread: float
    sway_memory_s: float
    turning_memory_s: float
    sway_weight: float
    turning_weight: float
    driver_spread: float
    usual_error: float


def law_of(noise_scale: Level) -> NoiseScaleLaw:
    return NoiseScaleLaw(*(float(getattr(noise_scale, name)) for name in NoiseScaleLaw._fields))


STEADY = law_of(Level())


@kernel
def noise_scale_now(activity: Record, law: NoiseScaleLaw) -> float:
    logarithm = law.sway_weight * math.log(activity.sway) + law.turning_weight * math.log(activity.turning)
    return min(max(math.exp(logarithm / 2), LOWEST_NOISE_SCALE), HIGHEST_NOISE_SCALE)


@kernel
def start_activity(activity: Record) -> None:
    activity.sway = activity.turning = 1.0
    interrupt_activity(activity)


@inlined
def interrupt_activity(activity: Record) -> None:
    activity.slow_rad = math.nan


@kernel
def note_activity(
    activity: Record,
    law: NoiseScaleLaw,
    heading_square: float,
    turning_rad: float,
    usual_squares: tuple[float, float],
    is_watching: bool,
) -> None:
    """`turning_rad` is the steering angle, or the yaw rate in its units; NaN where there is neither.

    Stillness counts only with the eyes on the road: a sleeper does not steer either.
    """
    if math.isnan(activity.slow_rad + turning_rad):
        activity.quick_rad = activity.slow_rad = turning_rad
    activity.quick_rad += STEP_S / JITTER_S * (turning_rad - activity.quick_rad)
    activity.slow_rad += STEP_S / BEND_S * (activity.quick_rad - activity.slow_rad)
    sway = heading_square / usual_squares[0]
    turning = (activity.quick_rad - activity.slow_rad) ** 2 / usual_squares[1]
    turning = sway if math.isnan(turning) else turning
    activity.steps += 1
    activity.sway = _followed(activity.sway, sway, activity.steps, law.sway_memory_s, is_watching)
    activity.turning = _followed(activity.turning, turning, activity.steps, law.turning_memory_s, is_watching)


@inlined
def _followed(mean: float, square: float, steps: float, memory_s: float, may_fall: bool) -> float:
    gain = max(STEP_S / memory_s, 1 / (steps + FIRST_GUESS_STEPS))
    change = gain * (min(max(square, 0.01), LARGEST_SQUARE) - mean)
    return mean + change if may_fall or change > 0 else mean
