"""Notices a sensor that goes on sending its last value. A live one trembles, so stillness gives it away."""

import math

import numpy as np

from lanerisk.jit.decorators import Record, kernel
from lanerisk.monitor.diagnostics.tuning import LEAST_REVERSALS, TREMBLE_MEMORY_S
from lanerisk.samples import Quantity

LONGEST_STILL_S = {
    Quantity.SPEED_MPS: 5.0,
    Quantity.LEFT_LINE_M: 1.5,
    Quantity.RIGHT_LINE_M: 1.5,
    Quantity.HEADING_RAD: 1.5,
    Quantity.STEERING_RAD: 5.0,
    Quantity.YAW_RATE_RADPS: 5.0,
}
"""At speed, no 100-Car marking stands still for over 1.2 s. The other signals can rightly do so for long."""


STILLNESS = np.dtype([(name, float) for name in ("longest_s", "value", "since_s", "step", "reversals")])


@kernel
def is_frozen(stillness: Record, time_s: float, value: float, is_driving: bool) -> bool:
    """Takes each valid sample."""
    step, still_s = value - stillness.value, time_s - stillness.since_s
    if step == 0 and is_driving:
        return still_s > stillness.longest_s and stillness.reversals > LEAST_REVERSALS
    stillness.reversals *= math.exp(-max(still_s, 0.0) / TREMBLE_MEMORY_S)
    is_flicker = abs(step + stillness.step) < 0.01 * abs(step)  # between two steps of a coarse sensor
    stillness.reversals += step * stillness.step < 0 and not is_flicker
    stillness.value, stillness.since_s, stillness.step = value, time_s, step
    return False
