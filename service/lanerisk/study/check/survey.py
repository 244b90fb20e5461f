"""Counts what arrives of each quantity, and keeps the part of the drive that physics can be tested on."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from lanerisk.inputs.profile.values import is_state
from lanerisk.jit.decorators import Floats
from lanerisk.monitor.diagnostics.timeout import stale_after_s
from lanerisk.monitor.tuning import LEAST_QUALITY
from lanerisk.samples import SAMPLE, Gaze, Quantity, Samples
from lanerisk.study.check.motion import LONGEST_S, MARKINGS, SLOWEST_MPS

MOST_KEPT = 3_000_000


class Tally:
    def __init__(self) -> None:
        self.count = self.invalid = 0
        self.lowest, self.highest, self.last_s = math.inf, -math.inf, math.nan
        self.states: Counter[float] = Counter()
        self._intervals_s: Counter[float] = Counter()

    def add(self, quantity: Quantity, times_s: Floats, values: Floats) -> None:
        least = Gaze.ROAD if quantity == Quantity.GAZE else -math.inf
        valid = values[values >= (LEAST_QUALITY if quantity in MARKINGS.values() else least)]
        self.count, self.invalid = self.count + len(values), self.invalid + len(values) - len(valid)
        self.lowest = float(valid.min(initial=self.lowest))
        self.highest = float(valid.max(initial=self.highest))
        self.states.update(valid.tolist() if is_state(quantity) else ())
        self.note_times(times_s)

    def note_times(self, times_s: Floats) -> None:
        intervals_s = np.diff(times_s, prepend=self.last_s)
        lengths_s, counts = np.unique(intervals_s[intervals_s >= 0].round(4), return_counts=True)
        self._intervals_s.update(dict(zip(lengths_s.tolist(), counts.tolist(), strict=True)))
        self.last_s = times_s[-1]

    def timing(self, end_s: float) -> tuple[float | None, Counter[float]]:
        """The rate between gaps, and the gaps: silences in which the signal would go stale."""
        lengths_s = sorted(self._intervals_s)
        reached = np.cumsum([self._intervals_s[length_s] for length_s in lengths_s])
        period_s = lengths_s[np.searchsorted(reached, reached[-1] / 2)] if lengths_s else math.inf
        stale_s = stale_after_s(period_s)
        steady = Counter({length_s: n for length_s, n in self._intervals_s.items() if length_s <= stale_s})
        gaps = self._intervals_s - steady
        gaps.update([end_s - self.last_s] if end_s - self.last_s > stale_s else [])
        steady_s = sum(length_s * count for length_s, count in steady.items())
        return steady.total() / steady_s if steady_s else None, gaps


class Survey:
    def __init__(self, batches: Iterable[Samples]) -> None:
        self.tallies: dict[Quantity, Tally] = defaultdict(Tally)
        self.duration_s, self.end_s = 0.0, math.nan
        kept, kept_s, room = [np.empty(0, SAMPLE)], 0.0, MOST_KEPT
        for batch in filter(len, batches):
            for quantity in map(Quantity, np.unique(batch["quantity"])):
                own = batch[batch["quantity"] == quantity]
                self.tallies[quantity].add(quantity, own["time_s"], own["value"])
            steps_s = np.diff(batch["time_s"], prepend=self.end_s)
            lasted_s = float(steps_s[np.abs(steps_s) < 60].sum())
            self.duration_s, self.end_s = self.duration_s + lasted_s, float(batch["time_s"][-1])
            speeds = np.abs(batch["value"][batch["quantity"] == Quantity.SPEED_MPS])
            is_parked = len(speeds) > 0 and not (speeds >= SLOWEST_MPS).any()
            if not is_parked and kept_s < LONGEST_S and room > 0:
                kept.append(batch)
                kept_s, room = kept_s + lasted_s, room - len(batch)
        self.samples: Samples = np.concatenate(kept)
        self.tallies = dict(sorted(self.tallies.items()))
