"""Places an experimenter's markers among a replay's cycles."""

import heapq
import math
from bisect import bisect_left
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from lanerisk.inputs.profile.values import Marker
from lanerisk.message import Risk


class Span(NamedTuple):
    marker: str
    cycles: range


class MarkerLog:
    def __init__(self) -> None:
        self._ahead: list[Marker] = []
        self._last = Marker(-math.inf, "")
        self._starts: list[tuple[int, str]] = []
        self._cycles, self._reached_s = 0, -math.inf

    def note(self, marker: Marker) -> None:
        """Before the batch that reaches its time."""
        heapq.heappush(self._ahead, marker)

    def add(self, risks: list[Risk]) -> None:
        if not risks:
            return
        if risks[0].time_s < self._reached_s:  # the rows after the last cycle must not come round again
            self._ahead = sorted(one for one in self._ahead if not one.repeats(self._last))
        while self._ahead and self._ahead[0].time_s <= risks[-1].time_s:
            marker = heapq.heappop(self._ahead)
            if not marker.repeats(self._last):
                index = bisect_left(risks, marker.time_s, key=attrgetter("time_s"))
                self._starts.append((self._cycles + index, marker.text))
            self._last = marker
        self._cycles, self._reached_s = self._cycles + len(risks), risks[-1].time_s

    def trials(self) -> list[Span]:
        """From each marker to the next."""
        bounds = pairwise([*self._starts, (self._cycles, "")])
        return [Span(text, range(start, stop)) for (start, text), (stop, _) in bounds]

    def periods(self) -> list[Span]:
        """From each marker to the next different one."""
        groups = ([*group] for _, group in groupby(self.trials(), attrgetter("marker")))
        return [Span(one[0].marker, range(one[0].cycles.start, one[-1].cycles.stop)) for one in groups]

    def missed(self) -> list[str]:
        """Those that no cycle followed."""
        empty = [span.marker for span in self.periods() if not span.cycles]
        return empty + [marker.text for marker in self._ahead if marker.text != self._last.text]
