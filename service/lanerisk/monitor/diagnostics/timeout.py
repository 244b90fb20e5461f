"""Whether each signal is there, fresh and valid."""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.monitor.diagnostics.tuning import (
    LONGEST_PERIOD_S,
    REMEMBERED_INTERVALS,
    SHORTEST_STALE_S,
    STALE_PERIODS,
)
from lanerisk.samples import Quantity

CLOCK_TOLERANCE_S = 1e-6
LONG_AGO_S = -1e15


class Condition(IntEnum):
    GOOD = 0
    MISSING = 1
    STALE = 2
    INVALID = 3
    IMPLAUSIBLE = 4


CONDITION_BITS = 3

SIGNAL = np.dtype(
    [
        ("value", float),  # the last usable one
        ("reading", float),  # the last one
        ("lowest", float),
        ("highest", float),
        ("delay_s", float),
        ("arrived_s", float),
        ("usable_s", float),
        ("intervals_s", float, REMEMBERED_INTERVALS),
        ("arrivals", int),
        ("invalid", bool),
        ("implausible", bool),  # the diagnostics have left it out
        ("sent_on_change", bool),
    ],
    align=True,
)


def keep_expecting(signals: Record, earlier: Record) -> None:
    """After a fresh start, what the car has sent before is stale until it comes again."""
    was_sent = (earlier["arrived_s"] > -math.inf) & ~earlier["sent_on_change"]
    signals["arrived_s"][was_sent] = LONG_AGO_S


@kernel
def note_arrival(signal: Record, time_s: float, valid: bool, quantity: int) -> None:
    interval_s = time_s - signal.arrived_s
    if 1e-3 < interval_s < math.inf:  # a repeated frame says nothing of the period
        signal.intervals_s[signal.arrivals % REMEMBERED_INTERVALS] = min(
            interval_s, longest_period_s(quantity)
        )
        signal.arrivals += 1
    signal.arrived_s, signal.invalid = max(signal.arrived_s, time_s), not valid


@inlined
def note_value(signal: Record, time_s: float, value: float) -> None:
    signal.value, signal.usable_s = value, time_s


@inlined
def longest_period_s(quantity: int) -> float:
    return LONGEST_PERIOD_S if quantity < Quantity.TURN_SIGNAL.value else math.inf


@inlined
def stale_after_s(period_s: Any) -> Any:
    """The one definition of staleness. The period is the median of a signal's last intervals."""
    return np.maximum(SHORTEST_STALE_S, STALE_PERIODS * period_s) + CLOCK_TOLERANCE_S


@kernel
def _is_stale(signal: Record, age_s: float) -> bool:
    if age_s <= SHORTEST_STALE_S:
        return False
    outlasted = 0
    for interval_s in signal.intervals_s:
        outlasted += age_s > stale_after_s(interval_s)
    return outlasted > REMEMBERED_INTERVALS // 2


@kernel
def is_usable(signal: Record, now_s: float) -> bool:
    """Whether `value` may still be relied on."""
    if signal.implausible:
        return False
    if signal.sent_on_change and signal.usable_s == signal.arrived_s > -math.inf:
        return True
    return not _is_stale(signal, now_s - signal.usable_s)


@inlined
def current(signal: Record, now_s: float) -> float:
    return signal.value if is_usable(signal, now_s) else math.nan


@kernel
def condition(signal: Record, now_s: float) -> Condition:
    if signal.arrived_s == -math.inf:
        return Condition.MISSING
    if not signal.sent_on_change and _is_stale(signal, now_s - signal.arrived_s):
        return Condition.STALE
    if signal.implausible and not signal.invalid:
        return Condition.IMPLAUSIBLE
    return Condition.GOOD if is_usable(signal, now_s) and not signal.invalid else Condition.INVALID
