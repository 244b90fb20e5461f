"""Names the ways in which a recording's times can be nonsense. A single step of the clock is none of them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from lanerisk.inputs.merge import SET_BACK_S, apart
from lanerisk.inputs.profile.values import is_state
from lanerisk.playback.on_change import TELLING_SAMPLES, is_on_change, is_sampled
from lanerisk.samples import SAMPLE, Gaze, Quantity, Samples

LATE_S = 0.3
"""A sample from further back is stale when it arrives."""
SLOWEST_PERIOD_S, FASTEST_CAR_HZ = 3.0, 1100
LONGEST_USUAL_GLANCE_S, LONGEST_GLANCE_S = 20.0, 90.0
LONGEST_QUIET_END_S = 120.0
LEAST_OVERLAP = 0.2
"""Of the shorter of two files that play side by side."""

_SHORT_UNIT = "Its times seem to be in milliseconds or another short unit. Give them in seconds."
_LONG_UNIT = "Its times seem to be in minutes or a longer unit. Give them in seconds."


class Clocks:
    """Of all the files of one drive."""

    def __init__(self) -> None:
        self.markers_s: dict[Path, list[float]] = {}
        """Of the tables that hold nothing else."""
        self._audits: list[_Audit] = []

    def watch(
        self,
        name: str,
        batches: Iterable[Samples],
        *,
        is_table: bool = False,
        has_ends: bool = False,
        restarts: int = 0,
    ) -> Iterator[Samples]:
        """`restarts` are the steps back to expect, where parts start their clocks afresh."""
        self._audits.append(_Audit(name, is_table, has_ends, restarts))
        return self._audits[-1].watch(batches)

    def faults(self) -> Iterator[str]:
        """In what has passed so far, each as the file's name, the cause, and a last sentence of remedy."""
        drive_s = _span_s(audit.series.get(Quantity.SPEED_MPS) for audit in self._audits)
        for audit in self._audits:
            is_joined = any(
                other.series and other.series.keys().isdisjoint(audit.series) for other in self._audits
            )
            if fault := audit.fault(drive_s, is_joined):
                yield f"{audit.name}: {fault}"
        for path, times_s in self.markers_s.items():
            if drive_s and times_s and (fault := _marker_fault(times_s, drive_s)):
                yield f"{path}: {fault}"

    def overlap_fault(self) -> str | None:
        """Each quantity of the other files against the car's speed, over all the parts that give them."""
        cars = [audit for audit in self._audits if Quantity.SPEED_MPS in audit.series]
        drive_s = _span_s(audit.series[Quantity.SPEED_MPS] for audit in cars)
        for quantity in Quantity:
            others = [one for one in self._audits if one not in cars and one.says_its_end(quantity)]
            if drive_s and (own_s := _span_s(audit.series[quantity] for audit in others)):
                shared_s = min(drive_s[1], own_s[1]) - max(drive_s[0], own_s[0])
                if shared_s < LEAST_OVERLAP * min(drive_s[1] - drive_s[0], own_s[1] - own_s[0]):
                    return apart({cars[0].name: drive_s, others[0].name: own_s})
        return None

    def remarks(self) -> Iterator[str]:
        """Coded glances do not say where the coding stopped."""
        drive_s = _span_s(audit.series.get(Quantity.SPEED_MPS) for audit in self._audits)
        gazes = [(gaze, audit) for audit in self._audits if (gaze := audit.series.get(Quantity.GAZE))]
        if drive_s and gazes:
            gaze, audit = max(gazes, key=lambda pair: pair[0].last_s)
            is_held = (
                audit.is_table and gaze.last_value >= Gaze.ROAD and is_on_change(Quantity.GAZE, gaze.first)
            )
            if is_held and (quiet_s := drive_s[1] - gaze.last_s) > LONGEST_QUIET_END_S:
                yield (
                    f"{audit.name}: its last gaze holds for {quiet_s:,.0f} s, to the end of the drive. "
                    "If the coding stopped earlier, end it with a row of unknown."
                )


class _Series:
    """The times of one quantity."""

    def __init__(self) -> None:
        self.first: Samples = np.empty(0, SAMPLE)
        self.count = self.stalls = self.reversals = self.steps_back = 0
        self.lowest_s, self.highest_s, self.last_s = math.inf, -math.inf, math.nan
        self.travel_s = self.lasted_s = self.last_value = 0.0

    def add(self, own: Samples) -> None:
        times_s = own["time_s"]
        steps_s = np.diff(times_s, prepend=self.last_s if self.count else times_s[0])
        self.first = np.concatenate([self.first, own[: TELLING_SAMPLES - len(self.first)]])
        self.count, self.last_s, self.last_value = self.count + len(own), times_s[-1], own["value"][-1]
        self.stalls += int(np.count_nonzero(steps_s == 0))
        self.reversals += int(np.count_nonzero(steps_s < 0))
        self.steps_back += int(np.count_nonzero(steps_s < -LATE_S))
        self.travel_s += np.abs(steps_s).sum()
        self.lasted_s += steps_s[np.abs(steps_s) <= SET_BACK_S].sum()
        self.lowest_s, self.highest_s = min(self.lowest_s, times_s.min()), max(self.highest_s, times_s.max())

    @property
    def period_s(self) -> float:
        return _usual_step_s(self.first["time_s"])


class _Audit:
    """Watches the samples of one table, or of a drive's logs, in bounded memory."""

    def __init__(self, name: str, is_table: bool, has_ends: bool, restarts: int) -> None:
        self.name, self.is_table, self._has_ends, self._restarts = name, is_table, has_ends, restarts
        self.series: dict[int, _Series] = defaultdict(_Series)
        self._steps_back = self._sets_back = 0
        self._first_steps_s: list[tuple[float, float]] = []
        self._last_s = math.nan

    def watch(self, batches: Iterable[Samples]) -> Iterator[Samples]:
        for batch in batches:
            quantities = batch["quantity"].copy()
            for quantity in np.flatnonzero(np.bincount(quantities)).tolist():
                self.series[quantity].add(batch.compress(quantities == quantity))
            times_s = np.r_[self._last_s, batch["time_s"]]
            steps_s, self._last_s = np.diff(times_s), times_s[-1]
            back = np.flatnonzero(steps_s < -LATE_S)
            self._steps_back += len(back)
            self._sets_back += int(np.count_nonzero(steps_s[back] < -SET_BACK_S))
            self._first_steps_s += [
                (times_s[at], times_s[at + 1]) for at in back[: 100 - len(self._first_steps_s)]
            ]
            yield batch

    def says_its_end(self, quantity: Quantity) -> bool:
        """A state that is given on change holds on after its last row."""
        own = self.series.get(quantity)
        if own and is_state(quantity) and not is_sampled(own.first):
            return self._has_ends and quantity == Quantity.GAZE
        return own is not None and own.count >= 10

    def fault(self, drive_s: tuple[float, float] | None, is_joined: bool) -> str | None:
        """`drive_s` is the span of the car's speed, if any file gives it."""
        if not self.series:
            return None
        densest = self.series[max(sorted(self.series), key=lambda quantity: self.series[quantity].count)]
        fault = self._standing(densest) or self._going_back(densest) or self._wrong_unit(densest, drive_s)
        if not fault and is_joined and self._sets_back > self._restarts:
            from_s, to_s = max(self._first_steps_s, key=lambda step: step[0] - step[1])
            return (
                f"its clock steps back from {from_s:.2f} s to {to_s:.2f} s, and after that the other files "
                "cannot be lined up with it. Split the files there, or give this one alone."
            )
        return fault

    def _standing(self, own: _Series) -> str | None:
        moves, span_s = own.count - own.stalls, own.highest_s - own.lowest_s
        if own.count < 10 or own.stalls + own.reversals < 0.25 * own.count:
            return None
        if moves <= 2 or own.travel_s > 4 * span_s:
            if -LATE_S < own.lowest_s < 1 and np.median(own.first["time_s"]) < 1.5:
                return (
                    "its clock does not advance: its times are differences, as from candump -td. "
                    "Record with candump -l, or add them up."
                )
            if moves <= 2 and own.count > 20:
                return f"its clock stands at {own.last_s:.3f} s. Save the times with all their digits."
        elif own.stalls > 0.6 * own.count and LATE_S < own.period_s <= SLOWEST_PERIOD_S:
            return f"its clock moves only in steps of {own.period_s:g} s. Save the times with their decimals."
        return None

    def _going_back(self, own: _Series) -> str | None:
        if self._steps_back - self._restarts < 2:
            return None
        froms_s, tos_s = np.transpose(self._first_steps_s)
        from_s, to_s, by_s = np.median(froms_s), np.median(tos_s), np.median(froms_s - tos_s)
        is_alike = np.abs(froms_s - from_s) + np.abs(tos_s - to_s) < 0.05 * by_s + LATE_S
        if own.steps_back - self._restarts >= 2 and is_alike.mean() > 0.75:
            return (
                f"its clock wraps from {from_s:.2f} s back to {to_s:.2f} s, {own.steps_back:,} times. "
                "Record with a clock that runs on, or split the file where it goes back."
            )
        # Buses that are buffered apart cross a single step a few times, and the odd frame comes late.
        least = min(10, max(2, own.count / 4))
        crossings = self._steps_back - own.steps_back
        if crossings >= max(least, own.lasted_s / 2) or self._sets_back - self._restarts >= max(
            least, own.lasted_s / 60
        ):
            return (
                f"it holds two clocks, {by_s:,.1f} s apart: time goes back {self._steps_back:,} times. "
                "Record every bus on one clock, or sort the file if it is only out of order."
            )
        return None

    def _wrong_unit(self, own: _Series, drive_s: tuple[float, float] | None) -> str | None:
        periods_s = [
            one.period_s
            for quantity, one in self.series.items()
            if one.count >= 10
            and (not is_state(Quantity(quantity)) or (quantity == Quantity.GAZE and is_sampled(one.first)))
        ]
        period_s = min(periods_s, default=0)
        drive_lasts_s = drive_s[1] - drive_s[0] if drive_s else math.nan
        outlasts = own.highest_s - own.lowest_s > 5 * drive_lasts_s
        if period_s > SLOWEST_PERIOD_S or (period_s > 0.9 and outlasts):
            return f"by its clock, a sample comes only every {period_s:,.6g} s. {_SHORT_UNIT}"
        if self.is_table and own.count >= 100 and own.lasted_s > 0:
            rate_hz = (own.count - own.stalls) / own.lasted_s
            is_brief = own.lasted_s < 3 or drive_lasts_s > 30 * own.lasted_s
            is_car = Quantity.SPEED_MPS in self.series  # an eye tracker may well be faster
            if (is_car and rate_hz > FASTEST_CAR_HZ) or (is_brief and rate_hz > 250):
                return f"by its clock, {rate_hz:,.0f} rows come each second. {_LONG_UNIT}"
        gaze = self.series.get(Quantity.GAZE)
        if gaze and not any(periods_s) and is_on_change(Quantity.GAZE, gaze.first):
            glances_s = np.diff(gaze.first["time_s"])[gaze.first["value"][:-1] > Gaze.ROAD]
            longest_s = LONGEST_USUAL_GLANCE_S if len(glances_s) > 2 else LONGEST_GLANCE_S
            if len(glances_s) and (usual_s := np.median(glances_s)) > longest_s:
                return f"by its clock, a glance away usually lasts {usual_s:,.0f} s. {_SHORT_UNIT}"
        return None


def _span_s(series: Iterable[_Series | None]) -> tuple[float, float] | None:
    ends_s = [end_s for one in series if one for end_s in (one.lowest_s, one.highest_s)]
    return (min(ends_s), max(ends_s)) if ends_s else None


def _marker_fault(times_s: Sequence[float], drive_s: tuple[float, float]) -> str | None:
    """The markers of a whole session may go with one short part of it."""
    (start_s, end_s), first_s, last_s = drive_s, min(times_s), max(times_s)
    spans = f"its markers span {first_s:.1f} to {last_s:.1f} s, and the drive {start_s:.1f} to {end_s:.1f} s."
    if last_s > end_s and _usual_step_s(np.sort(times_s)) >= max(1000, end_s - start_s):
        return f"{spans} {_SHORT_UNIT}"
    if first_s > end_s or last_s < start_s - 86_400:
        return f"{spans} Put both on one clock, in seconds."
    return None


def _usual_step_s(times_s: np.ndarray) -> float:
    steps_s = np.diff(times_s)
    return float(np.median(steps_s[steps_s > 0])) if (steps_s > 0).any() else 0.0
