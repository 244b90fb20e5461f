"""What a cycle found, as bits, and the status and reasons that they stand for."""

import functools
from enum import IntEnum

from lanerisk.message import Status
from lanerisk.monitor.diagnostics.timeout import CONDITION_BITS, Condition
from lanerisk.samples import Quantity


class StatusFlag(IntEnum):
    """In lower case, each name is its reason code. The bits above these hold each signal's Condition."""

    NO_SPEED = 1 << 0
    NO_MARKINGS = 1 << 1
    FILTER_RESET = 1 << 2
    SENSORS_DISAGREE = 1 << 3
    LOW_SPEED = 1 << 4
    SIGNALLED_LANE_CHANGE = 1 << 5
    LANE_CENTRING = 1 << 6
    LANE_WIDTH_ASSUMED = 1 << 7


FIRST_CONDITION_BIT = len(StatusFlag)
NO_LANE = StatusFlag.NO_MARKINGS | StatusFlag.FILTER_RESET | StatusFlag.SENSORS_DISAGREE
UNAVAILABLE = StatusFlag.NO_SPEED | NO_LANE
INACTIVE = StatusFlag.LOW_SPEED | StatusFlag.SIGNALLED_LANE_CHANGE | StatusFlag.LANE_CENTRING
NO_FORECAST = UNAVAILABLE | INACTIVE
CONTRADICTED = StatusFlag.SENSORS_DISAGREE | sum(
    Condition.IMPLAUSIBLE << (FIRST_CONDITION_BIT + CONDITION_BITS * quantity) for quantity in Quantity
)

_UNITS = "_mps", "_radps", "_rad", "_m", "_1pm", "_active"


@functools.lru_cache(maxsize=1024)
def explain(flags: int) -> tuple[Status, tuple[str, ...]]:
    reasons = [finding.name.lower() for finding in StatusFlag if flags & finding]
    for quantity in Quantity:
        bits = flags >> (FIRST_CONDITION_BIT + CONDITION_BITS * quantity)
        condition = Condition(bits % (1 << CONDITION_BITS))
        # A car need not send everything, but an answer without gaze is a lesser one.
        if condition > Condition.MISSING or (condition is Condition.MISSING and quantity is Quantity.GAZE):
            name = functools.reduce(str.removesuffix, _UNITS, quantity.name.lower())
            reasons.append(f"{name}_{condition.name.lower()}")
    if flags & UNAVAILABLE:
        return "unavailable", tuple(reasons)
    if flags & INACTIVE:
        return "inactive", tuple(reasons)
    return "degraded" if reasons else "ok", tuple(reasons)
