"""What a cycle found, as bits, and the status and reasons that they stand for."""

import functools
from enum import IntEnum

from lanerisk.monitor.health import CONDITION_BITS, Condition
from lanerisk.monitor.risk import Status
from lanerisk.samples import Quantity


class Finding(IntEnum):
    """In lower case, each name is its reason code. The bits above these hold each signal's Condition."""

    NO_SPEED = 1 << 0
    NO_MARKINGS = 1 << 1
    FILTER_RESET = 1 << 2
    SENSORS_DISAGREE = 1 << 3
    LOW_SPEED = 1 << 4
    SIGNALLED_LANE_CHANGE = 1 << 5
    LANE_CENTRING = 1 << 6
    LANE_WIDTH_ASSUMED = 1 << 7


FIRST_CONDITION_BIT = len(Finding)
NO_LANE = Finding.NO_MARKINGS | Finding.FILTER_RESET | Finding.SENSORS_DISAGREE
UNAVAILABLE = Finding.NO_SPEED | NO_LANE
INACTIVE = Finding.LOW_SPEED | Finding.SIGNALLED_LANE_CHANGE | Finding.LANE_CENTRING
NO_FORECAST = UNAVAILABLE | INACTIVE
CONTRADICTED = Finding.SENSORS_DISAGREE | sum(
    Condition.IMPLAUSIBLE << (FIRST_CONDITION_BIT + CONDITION_BITS * quantity) for quantity in Quantity
)

_UNITS = "_mps", "_radps", "_rad", "_m", "_1pm", "_active"


@functools.lru_cache(maxsize=1024)
def explain(findings: int) -> tuple[Status, tuple[str, ...]]:
    reasons = [finding.name.lower() for finding in Finding if findings & finding]
    for quantity in Quantity:
        bits = findings >> (FIRST_CONDITION_BIT + CONDITION_BITS * quantity)
        condition = Condition(bits % (1 << CONDITION_BITS))
        # A car need not send everything, but an answer without gaze is a lesser one.
        if condition > Condition.MISSING or (condition is Condition.MISSING and quantity is Quantity.GAZE):
            name = functools.reduce(str.removesuffix, _UNITS, quantity.name.lower())
            reasons.append(f"{name}_{condition.name.lower()}")
    if findings & UNAVAILABLE:
        return "unavailable", tuple(reasons)
    if findings & INACTIVE:
        return "inactive", tuple(reasons)
    return "degraded" if reasons else "ok", tuple(reasons)
