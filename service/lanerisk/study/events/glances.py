"""The glances away from the road, as far as the eye tracker saw them. Data loss is no glance."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.message import LONGEST_BLINK_S, Risk
from lanerisk.monitor.tuning import SHORTEST_LOOK_S

LONGEST_FLICKER_CYCLES = round(0.3 * STEPS_PER_S)
"""A glance goes on through a dropout this short, if the eyes are away on both sides of it."""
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


class GlanceLog:
    def __init__(self) -> None:
        self.glances: list[Glance] = []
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
        start = stop - len(regions)
        for seen, is_last in _seen_parts(regions):
            region = Counter(name for name in regions[seen] if name != "unknown").most_common(1)[0][0]
            cycles = range(start + seen.start, start + seen.stop)
            self.glances.append(Glance(cycles, region, has_ended and is_last))


def _seen_parts(regions: list[str]) -> list[tuple[slice, bool]]:
    """Each stretch between dropouts, and whether it reaches the end."""
    runs, end = [], 0
    for is_lost, group in groupby(regions, "unknown".__eq__):
        start, end = end, end + len(list(group))
        if not is_lost:
            runs.append(slice(start, end))
    if len(runs) > 1 and end - runs[-1].start <= CONFIRMING_CYCLES:
        end = runs.pop().start
    parts = runs[:1]
    for run in runs[1:]:
        is_flicker = run.start - parts[-1].stop <= LONGEST_FLICKER_CYCLES
        parts.append(slice(parts.pop().start, run.stop) if is_flicker else run)
    return [(part, end - part.stop <= LONGEST_FLICKER_CYCLES) for part in parts]
