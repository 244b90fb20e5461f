"""The glances away from the road, as far as the eye tracker saw them. Data loss is no glance."""

import math
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S
from lanerisk.jit.decorators import Mask
from lanerisk.message import LONGEST_BLINK_S, Risk
from lanerisk.monitor.tuning import SHORTEST_LOOK_S
from lanerisk.samples import Gaze, Quantity
from lanerisk.study.signals import Signals

LONGEST_FLICKER_CYCLES = round(0.3 * STEPS_PER_S)
"""A glance goes on through a dropout this short, if the eyes are away on both sides of it."""
LAG_CYCLES = math.ceil(SHORTEST_LOOK_S * STEPS_PER_S)
"""The monitor names a look away, or back, this much later than it began."""
CONFIRMING_CYCLES = round(0.2 * STEPS_PER_S)
"""After a dropout, the monitor names the old region until it has confirmed a look back."""
BLINK_CYCLES = round((LONGEST_BLINK_S - SHORTEST_LOOK_S) * STEPS_PER_S)
"""Closed eyes are confirmed this much later than a look away, since they might be a blink."""


class Glance(NamedTuple):
    cycles: range
    """The monitor confirms a look away and a look back equally late, so these give the true length."""
    region: str
    """Where most of it went."""
    has_ended: bool
    """False if the tracker lost it, or the recording ended. It then lasted at least this long."""

    @property
    def duration_s(self) -> float:
        return len(self.cycles) / STEPS_PER_S


class _Spell(NamedTuple):
    """Cycles in which the monitor took the eyes to be away."""

    start: int
    regions: list[str]
    has_ended: bool


class GlanceLog:
    def __init__(self) -> None:
        self._spells: list[_Spell] = []
        self._regions: list[str] = []

    def add(self, risks: list[Risk], first: int) -> None:
        for cycle, risk in enumerate(risks, first):
            if risk.eyes_off_s:
                if not self._regions and risk.gaze == "eyes_closed":
                    self._regions = ["eyes_closed"] * min(BLINK_CYCLES, cycle)
                self._regions.append(risk.gaze or "unknown")
            elif self._regions:
                self.close(cycle, has_ended=risk.gaze == "road")

    def close(self, stop: int, *, has_ended: bool = False) -> None:
        regions, self._regions = self._regions, []
        self._spells += [_Spell(stop - len(regions), regions, has_ended)] if regions else []

    def glances(self, is_lost: Mask) -> list[Glance]:
        """The monitor names a region until it is stale, so `is_lost` says where a dropout really began."""
        found = []
        for start, regions, has_ended in self._spells:
            regions = _without_confirming(regions)
            lost = is_lost[start : start + len(regions)].tolist()
            regions = ["unknown" if is_gone else name for name, is_gone in zip(regions, lost, strict=True)]
            for seen, is_last in _seen_parts(regions):
                region = Counter(name for name in regions[seen] if name != "unknown").most_common(1)[0][0]
                found.append(
                    Glance(range(start + seen.start, start + seen.stop), region, has_ended and is_last)
                )
        return found


def lost_gaze(signals: Signals) -> Mask:
    """The cycles with the tracker unsure or silent, as late as the monitor confirms a look."""
    times_s, regions = signals.readings(Quantity.GAZE)
    if len(times_s) < 2:
        return np.zeros(len(signals.cycles), bool)
    lag_s = LAG_CYCLES * STEP_S + signals.vehicle.delay_s.get(Quantity.GAZE, 0)
    grid_s = signals.cycles * STEP_S + 1e-6 - lag_s
    latest = (np.searchsorted(times_s, grid_s) - 1).clip(min=0)
    is_lost = ~(regions[latest] > Gaze.UNKNOWN)
    if Quantity.GAZE not in signals.vehicle.sent_on_change:
        intervals_s = np.diff(times_s, append=np.inf)
        period_s = float(np.median(intervals_s[:-1]))
        is_lost |= (intervals_s[latest] > period_s + max(period_s, SHORTEST_LOOK_S)) & (
            grid_s - times_s[latest] >= period_s
        )
    return is_lost


def _without_confirming(regions: list[str]) -> list[str]:
    runs = _seen_runs(regions)
    is_confirming = len(runs) > 1 and len(regions) - runs[-1].start <= CONFIRMING_CYCLES
    return regions[: runs[-1].start] if is_confirming else regions


def _seen_runs(regions: list[str]) -> list[slice]:
    runs, end = [], 0
    for is_lost, run in groupby(regions, "unknown".__eq__):
        start, end = end, end + len(list(run))
        if not is_lost:
            runs.append(slice(start, end))
    return runs


def _seen_parts(regions: list[str]) -> list[tuple[slice, bool]]:
    """Each stretch between dropouts, and whether it reaches the end."""
    runs = _seen_runs(regions)
    parts = runs[:1]
    for run in runs[1:]:
        is_flicker = run.start - parts[-1].stop <= LONGEST_FLICKER_CYCLES
        parts.append(slice(parts.pop().start, run.stop) if is_flicker else run)
    return [
        (part, part is parts[-1] and len(regions) - part.stop <= LONGEST_FLICKER_CYCLES) for part in parts
    ]
