"""A stretch of a drive as SVG outlines. Across, the unit is a cycle; upwards, a centimetre or a percent."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.samples import Gaze
from lanerisk.study.events.account import Account
from lanerisk.study.report.trace import LEVELS, STATUSES, Trace

MOST_COLUMNS = 750
MOST_EXACT_CYCLES = 300 * STEPS_PER_S
"""In a longer chart single glances blur, so gaze and status are drawn as shares."""
BADGE_SHARE = 0.09
"""Of a chart's width, on a phone."""
TICK_STEPS_S = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400

Values = NDArray[np.floating] | NDArray[np.bool_]


class Chart(NamedTuple):
    shown: range
    ticks: range
    outlines: dict[str, str]

    def across(self, cycle: int) -> str:
        return f"{(cycle - self.shown.start) / len(self.shown):.2%}"

    def labels(self, cycles: Sequence[int]) -> Iterator[tuple[int, int, str]]:
        """Of the cycles that are shown: each one's index, itself, and the room up to the next."""
        for index, (cycle, following) in enumerate(pairwise([*cycles, self.shown.stop])):
            if cycle in self.shown:
                yield index, cycle, f"{(min(following, self.shown.stop) - cycle) / len(self.shown):.2%}"

    def stacked(self, cycles: Sequence[int]) -> list[tuple[int, int, int]]:
        """Of the cycles that are shown: each one's number from 1, itself, and a row with room for it."""
        placed: list[tuple[int, int, int]] = []
        for number, cycle in enumerate(cycles, 1):
            if cycle in self.shown:
                full = {row for _, other, row in placed if abs(other - cycle) < BADGE_SHARE * len(self.shown)}
                placed.append((number, cycle, min(set(range(len(cycles))) - full)))
        return placed


class _Columns:
    """Where cycles outnumber columns, each column keeps its extremes, so no peak is lost."""

    def __init__(self, cycles: int, most: int) -> None:
        self._starts = np.arange(0, cycles, math.ceil(cycles / most))
        self._edges = np.append(self._starts, cycles)

    def band(self, lower: Values, upper: Values) -> str:
        lowest, highest = np.fmin.reduceat(lower, self._starts), np.fmax.reduceat(upper, self._starts)
        return "".join(
            f"M{self._side(run, highest)} {self._side(run, lowest, -1)}Z" for run in _runs(highest >= lowest)
        )

    def line(self, values: Values) -> str:
        highest = np.fmax.reduceat(values, self._starts)
        return "".join(f"M{self._side(run, highest)}" for run in _runs(np.isfinite(highest)))

    def share(self, holds: Values) -> str:
        """Bars as high as the share of each column's cycles."""
        percents = np.ceil(100 * np.add.reduceat(holds, self._starts) / np.diff(self._edges)).astype(int)
        changes = np.flatnonzero(np.diff(percents, prepend=0))
        steps = "".join(f"H{self._starts[column]}V{percents[column]}" for column in changes)
        return steps and f"M0 0{steps}H{self._edges[-1]}V0Z"

    def ever(self, holds: Values, low: int = 0, high: int = 100) -> str:
        runs = _runs(np.logical_or.reduceat(holds, self._starts))
        return "".join(
            f"M{self._edges[run.start]} {low}V{high}H{self._edges[run.stop]}V{low}Z" for run in runs
        )

    def _side(self, run: slice, values: Values, direction: int = 1) -> str:
        heights = np.append(values[run], values[run.stop - 1])
        return _points(self._edges[run.start : run.stop + 1][::direction], heights[::direction])


def chart(
    trace: Trace,
    account: Account,
    shown: range,
    most_ticks: int = 10,
    forecast_at: int | None = None,
) -> Chart:
    cycles, columns = trace.cycles[shown.start : shown.stop], _Columns(len(shown), MOST_COLUMNS)
    strips = _Columns(len(shown), len(shown)) if len(shown) <= MOST_EXACT_CYCLES else columns
    offset_m, marking_m, half_car_m = cycles["offset_m"], cycles["lane_width_m"] / 2, trace.car_width_m / 2
    left_m, right_m = offset_m + half_car_m, offset_m - half_car_m
    is_departure, is_crossing = np.zeros((2, len(shown)), bool)
    for crossing in account.crossings:
        during = slice(
            *(max(cycle - shown.start, 0) for cycle in (crossing.cycles.start, crossing.cycles.stop))
        )
        is_crossing[during], is_departure[during] = True, crossing.kind == "departed"
    over_left, over_right = (
        np.where((side_m > marking_m) & is_departure, 1, np.nan) for side_m in (left_m, -right_m)
    )
    outlines = {
        "lane-known": columns.ever(np.isfinite(offset_m), -300, 300),
        "lane": columns.band(-marking_m, marking_m),
        "markings": columns.line(marking_m) + columns.line(-marking_m),
        "car": columns.band(right_m, left_m),
        "offset": columns.band(offset_m, offset_m),
        "over": columns.band(over_left * marking_m, over_left * left_m)
        + columns.band(over_right * right_m, over_right * -marking_m),
        "lane-seen": strips.share(account.lane["is_seen"][shown.start : shown.stop]),
        "crossing": strips.ever(is_crossing),
        "departure": strips.ever(is_departure),
        "forecast": columns.ever(np.isfinite(cycles["p_departure"])),
        "risk-area": columns.band(0 * cycles["p_departure"], cycles["p_departure"]),
        "risk": columns.line(cycles["p_departure"]),
        "attentive": columns.line(cycles["p_if_attentive"]),
        "gaze-known": strips.share(cycles["gaze"] != Gaze.UNKNOWN),
        "away": strips.share(cycles["gaze"] > Gaze.ROAD),
    }
    outlines |= {level: strips.ever(cycles["warning"] == code) for code, level in enumerate(LEVELS) if code}
    # Each is drawn over the one before, which stacks them.
    outlines |= {status: strips.share(cycles["status"] >= code) for code, status in enumerate(STATUSES)}
    if forecast_at is not None:
        ahead = forecast_at - shown.start + np.array([0, *trace.path_times_s]) * STEPS_PER_S
        low_m, median_m, high_m = trace.path_m(forecast_at)
        upper, lower = _points(ahead, high_m + half_car_m), _points(ahead[::-1], low_m[::-1] - half_car_m)
        outlines |= {"fan": f"M{upper} {lower}Z", "median": f"M{_points(ahead, median_m)}"}
    return Chart(shown, _ticks(shown, most_ticks), outlines)


def _ticks(shown: range, most: int) -> range:
    step = STEPS_PER_S * next(step_s for step_s in TICK_STEPS_S if step_s * STEPS_PER_S * most >= len(shown))
    return range(math.ceil(shown.start / step) * step, shown.stop, step)


def _runs(holds: NDArray[np.bool_]) -> list[slice]:
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def _points(across: NDArray[np.number], values: Values) -> str:
    hundredths = 100 * values
    turns = np.ones(len(values), bool)
    turns[1:-1] = np.diff(hundredths[:-1].round(1)).astype(bool) | np.diff(hundredths[1:].round(1)).astype(
        bool
    )
    return " ".join(
        map("{:.0f} {:.1f}".format, across[turns].tolist(), hundredths[turns].tolist(), strict=True)
    )
