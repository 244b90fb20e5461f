"""The measures of a stretch of a drive: the whole, a marked period or a trial."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from operator import attrgetter
from statistics import fmean
from typing import Any, get_args

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.message import Risk, Status
from lanerisk.samples import Gaze
from lanerisk.study.events.account import Account
from lanerisk.study.events.glances import Glance
from lanerisk.study.events.warnings import WarningEvent
from lanerisk.study.fleet.gaze import LONG_GLANCE_S, REGIONS, dated_back, regions_by_cycle
from lanerisk.study.fleet.reversals import find_reversals
from lanerisk.warning.departure_rules import time_to_crossing_s

_STATUSES = {status: code for code, status in enumerate(get_args(Status))}
_COPIED = "time_s", "p_departure", "p_if_attentive", "speed_mps", "offset_m"
CYCLE = np.dtype([*((name, float) for name in (*_COPIED, "tlc_s")), ("status", np.int8), ("gaze", np.int8)])


class Period(Struct, kw_only=True):
    """A row of drives.csv. docs/many-drives.md describes each column."""

    drive: str
    period: int = 0
    marker: str = ""
    start_s: float | None = None
    duration_s: float | None = None
    ok_s: float | None = None
    degraded_s: float | None = None
    inactive_s: float | None = None
    unavailable_s: float | None = None
    p_mean: float | None = None
    p_max: float | None = None
    p_if_attentive_mean: float | None = None
    speed_mean_mps: float | None = None
    offset_mean_m: float | None = None
    lane_position_sd_m: float | None = None
    gaze_known_s: float | None = None
    eyes_off_share: float | None = None
    glances: int | None = None
    long_glances: int | None = None
    glance_mean_s: float | None = None
    glance_max_s: float | None = None
    warnings: int | None = None
    alerts: int | None = None
    remarks: str = ""
    unfinished_glances: int | None = None
    unfinished_glance_max_s: float | None = None
    total_eyes_off_s: float | None = None
    glances_per_min: float | None = None
    long_glance_share: float | None = None
    lane_seen_s: float | None = None
    lane_keeping_s: float | None = None
    lane_exceedances: int | None = None
    lane_exceedances_per_min: float | None = None
    lane_changes: int | None = None
    other_crossings: int | None = None
    tlc_min_s: float | None = None
    steering_known_s: float | None = None
    steering_reversals_per_min: float | None = None
    warnings_per_min: float | None = None
    eyes_returned_mean_s: float | None = None
    braked_mean_s: float | None = None


def cycles_of(risks: list[Risk]) -> NDArray[np.void]:
    """A CYCLE for each. None becomes NaN."""
    copied = attrgetter(*_COPIED)
    rows = [
        (*copied(risk), time_to_crossing_s(risk), _STATUSES[risk.status], REGIONS[risk.gaze or "unknown"])
        for risk in risks
    ]
    return np.array(rows, CYCLE)


class Meter:
    """Measures any stretch of one drive. Events are found in the whole, so a marker cuts none in two."""

    def __init__(self, cycles: NDArray[np.void], account: Account) -> None:
        self.cycles, self._account = cycles, account
        self.regions = regions_by_cycle(cycles["gaze"], account.glances)
        self._glances = [*map(dated_back, account.glances)]
        steering_rad = account.lane["steering_rad"].astype(float)
        steering_rad[[gap.cycle for gap in account.gaps]] = np.nan
        self._has_steering, self._reverses = np.isfinite(steering_rad), find_reversals(steering_rad)

    def glances(self, cycles: range) -> Sequence[Glance]:
        """Those that ended in the stretch."""
        return among(self._glances, cycles, lambda glance: glance.cycles[-1])

    def warnings(self, cycles: range) -> Sequence[WarningEvent]:
        """Those that began in it."""
        return among(self._account.warnings, cycles, attrgetter("start"))

    def measure(self, cycles: range, row: Period) -> Period:
        """Fills the row, and returns it."""
        part = slice(cycles.start, cycles.stop)
        own = self.cycles[part]
        row.start_s, row.duration_s = float(own["time_s"][0]) if cycles else None, len(own) / STEPS_PER_S
        row.ok_s, row.degraded_s, row.inactive_s, row.unavailable_s = (
            _seconds(own["status"] == code) for code in _STATUSES.values()
        )
        answered = own[np.isfinite(own["p_departure"])]
        row.p_mean, row.p_max = _of(np.mean, answered["p_departure"]), _of(np.max, answered["p_departure"])
        row.p_if_attentive_mean = _of(np.mean, answered["p_if_attentive"])
        row.speed_mean_mps = _of(np.mean, answered["speed_mps"])
        row.steering_known_s = _seconds(self._has_steering[part])
        row.steering_reversals_per_min = per_minute(int(self._reverses[part].sum()), row.steering_known_s)
        self._measure_gaze(cycles, row)
        self._measure_lane(cycles, row)
        self._measure_warnings(cycles, row)
        return row

    def _measure_gaze(self, cycles: range, row: Period) -> None:
        regions = self.regions[cycles.start : cycles.stop]
        row.gaze_known_s = _seconds(regions != Gaze.UNKNOWN)
        if not row.gaze_known_s:  # no glance seen is not the same as none made
            return
        row.total_eyes_off_s = _seconds(regions > Gaze.ROAD)
        row.eyes_off_share = row.total_eyes_off_s / row.gaze_known_s
        ended_s = [glance.duration_s for glance in self.glances(cycles) if glance.has_ended]
        row.glances, row.long_glances = len(ended_s), sum(length_s > LONG_GLANCE_S for length_s in ended_s)
        row.glances_per_min = per_minute(row.glances, row.gaze_known_s)
        row.long_glance_share = row.long_glances / row.glances if ended_s else None
        row.glance_mean_s, row.glance_max_s = _of(fmean, ended_s), _of(max, ended_s)
        unfinished_s = [glance.duration_s for glance in self.glances(cycles) if not glance.has_ended]
        row.unfinished_glances, row.unfinished_glance_max_s = len(unfinished_s), _of(max, unfinished_s)

    def _measure_lane(self, cycles: range, row: Period) -> None:
        own, lane = (table[cycles.start : cycles.stop] for table in (self.cycles, self._account.lane))
        is_keeping = lane["is_keeping"] & lane["is_seen"]
        row.lane_seen_s, row.lane_keeping_s = _seconds(lane["is_seen"]), _seconds(is_keeping)
        crossings = among(self._account.crossings, cycles, lambda crossing: crossing.cycles.start)
        departures = sum(crossing.kind == "departed" for crossing in crossings)
        if row.lane_seen_s:
            row.lane_changes = int(lane["changes_lane"].sum())
            others = [crossing for crossing in crossings if not crossing.lane_changes % 2]
            row.other_crossings = sum(crossing.kind != "departed" for crossing in others)
        if row.lane_keeping_s or departures:
            row.lane_exceedances = departures
            row.lane_exceedances_per_min = per_minute(departures, row.lane_keeping_s)
        kept = own[is_keeping & np.isfinite(own["p_departure"])]
        row.offset_mean_m = _of(np.mean, kept["offset_m"])
        row.lane_position_sd_m = float(kept["offset_m"].std(ddof=1)) if len(kept) > 1 else None
        row.tlc_min_s = 0.0 if departures else _of(np.min, kept["tlc_s"][np.isfinite(kept["tlc_s"])])

    def _measure_warnings(self, cycles: range, row: Period) -> None:
        warnings = self.warnings(cycles)
        row.warnings, row.alerts = len(warnings), sum(warning.level == "alert" for warning in warnings)
        if warnings or row.p_mean is not None:
            row.warnings_per_min = per_minute(row.warnings, len(cycles) / STEPS_PER_S)
        returned_s = [one.eyes_returned_s for one in warnings if one.eyes_returned_s is not None]
        braked_s = [one.braked_s for one in warnings if one.braked_s]  # at 0 the foot was already down
        row.eyes_returned_mean_s, row.braked_mean_s = _of(fmean, returned_s), _of(fmean, braked_s)


def among[Event](events: Sequence[Event], cycles: range, cycle_of: Callable[[Event], int]) -> Sequence[Event]:
    """The events must be in order."""
    first, stop = (bisect_left(events, cycle, key=cycle_of) for cycle in (cycles.start, cycles.stop))
    return events[first:stop]


def per_minute(count: int, time_s: float) -> float | None:
    return 60 * count / time_s if time_s else None


def _seconds(mask: NDArray[np.bool_]) -> float:
    return int(np.count_nonzero(mask)) / STEPS_PER_S


def _of(statistic: Callable[[Any], Any], values: Any) -> float | None:
    return float(statistic(values)) if len(values) else None
