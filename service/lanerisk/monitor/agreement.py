"""Notices sensors that contradict each other, as after a flipped sign or a wrong unit in a profile.

The belief would settle such a quarrel and look sure of itself. So this compares raw readings, in pairs
that physics makes equal. Slow trends are taken out of both, and with them the sensors' zeros.
"""

import math

import numpy as np

from lanerisk.model.compiled import Record, kernel
from lanerisk.model.dynamics import STEP_S

YAW_AND_STEERING, OFFSET_AND_HEADING, HEADING_AND_TURNING = range(3)
TREND_S, JITTER_S, MEMORY_S, LEAST_EVIDENCE_S = 2.0, 0.3, 40.0, 10.0
LEAST_CORRELATION = 0.75
WIDEST_RATIO = 3.0

AGREEMENT = np.dtype(
    [
        ("trends", float, (3, 2, 3)),  # [pair, side, stage of the filter]
        ("moments", float, (3, 3)),  # [pair]: a², ab, b²
        ("evidence_s", float, 3),
        ("disagrees", int, 3),
        ("travelled_m", float),
        ("turned_rad", float),
    ],
    align=True,
)


@kernel
def compare_sensors(
    agreement: Record,
    speed_mps: float,
    offset_m: float,
    heading_rad: float,
    curvature_1pm: float,
    yaw_rate_radps: float,
    steered_radps: float,
) -> bool:
    """Whether any pair disagrees. NaN stands for a reading that is not there."""
    turning_radps = steered_radps if math.isnan(yaw_rate_radps) else yaw_rate_radps
    agreement.travelled_m = _restarted(agreement.travelled_m) + STEP_S * speed_mps * heading_rad
    agreement.turned_rad = _restarted(agreement.turned_rad) + STEP_S * (
        turning_radps - speed_mps * curvature_1pm
    )
    return (
        _compare(agreement, YAW_AND_STEERING, yaw_rate_radps, steered_radps, 1.0)
        | _compare(agreement, OFFSET_AND_HEADING, offset_m, agreement.travelled_m, 1.0)
        | _compare(agreement, HEADING_AND_TURNING, heading_rad, agreement.turned_rad, 0.05)
    )


@kernel
def _restarted(integral: float) -> float:
    return 0.0 if math.isnan(integral) else integral


@kernel
def _compare(agreement: Record, pair: int, first: float, second: float, largest_step: float) -> bool:
    trends, moments = agreement.trends[pair], agreement.moments[pair]
    if not abs(first - trends[0, 0]) + 0 * second < largest_step:  # a gap, or a lane change
        for side, value in enumerate((first, second + 0 * first)):
            trends[side, 0] = trends[side, 1] = value + 0 * second
            trends[side, 2] = 0.0
        return agreement.disagrees[pair] == 1
    a, b = _band_pass(trends[0], first), _band_pass(trends[1], second)
    for index, product in enumerate((a * a, a * b, b * b)):
        moments[index] += STEP_S / MEMORY_S * (product - moments[index])
    agreement.evidence_s[pair] += STEP_S
    is_clear = moments[1] ** 2 > LEAST_CORRELATION**2 * moments[0] * moments[2]
    if is_clear and agreement.evidence_s[pair] > LEAST_EVIDENCE_S:
        ratio = math.copysign(math.sqrt(moments[0] / moments[2]), moments[1])
        agreement.disagrees[pair] = not 1 / WIDEST_RATIO < ratio < WIDEST_RATIO
    return agreement.disagrees[pair] == 1


@kernel
def _band_pass(stages: Record, value: float) -> float:
    """Two high-pass stages, because a zero error makes a ramp of an integral."""
    stages[0] += STEP_S / JITTER_S * (value - stages[0])
    stages[1] += STEP_S / TREND_S * (stages[0] - stages[1])
    stages[2] += STEP_S / TREND_S * (stages[0] - stages[1] - stages[2])
    return stages[0] - stages[1] - stages[2]
