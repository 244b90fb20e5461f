"""The measures of a whole drive, or of a period that an experimenter marked."""

import math
from collections import Counter
from itertools import compress

from msgspec import Struct

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.message import Risk
from lanerisk.study.events.glances import Glance

LONG_GLANCE_S = 2.0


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


class Moments:
    """Of a series that is not kept."""

    def __init__(self) -> None:
        self.count, self._sum, self._squares, self._largest = 0, 0.0, 0.0, -math.inf

    def add(self, values: list[float | None]) -> None:
        if known := [value for value in values if value is not None]:
            self.count += len(known)
            self._sum += sum(known)
            self._squares += math.hypot(*known) ** 2
            self._largest = max(self._largest, *known)

    @property
    def mean(self) -> float | None:
        return self._sum / self.count if self.count else None

    @property
    def largest(self) -> float | None:
        return self._largest if self.count else None

    @property
    def deviation(self) -> float | None:
        if self.count < 2:
            return None
        return math.sqrt(max(self._squares - self._sum**2 / self.count, 0) / (self.count - 1))


class PeriodMeter:
    def __init__(self, drive: str, number: int = 0, marker: str = "") -> None:
        self.row = Period(drive=drive, period=number, marker=marker)
        self._statuses: Counter[str] = Counter()
        self._p, self._p_if_attentive, self._speed = Moments(), Moments(), Moments()
        self._offsets_m: list[float | None] = []
        self._eyes_off, self._glance, self._unfinished = Moments(), Moments(), Moments()
        self._long_glances = 0

    def add(self, risks: list[Risk]) -> None:
        if risks and self.row.start_s is None:
            self.row.start_s = risks[0].time_s
        self._statuses.update([risk.status for risk in risks])
        keeping_lane = [risk for risk in risks if risk.p_departure is not None]
        self._p.add([risk.p_departure for risk in keeping_lane])
        self._p_if_attentive.add([risk.p_if_attentive for risk in keeping_lane])
        self._speed.add([risk.speed_mps for risk in keeping_lane])
        self._offsets_m += [None if risk.p_departure is None else risk.offset_m for risk in risks]
        self._eyes_off.add([risk.gaze != "road" for risk in risks if risk.gaze not in (None, "unknown")])

    def add_glance(self, glance: Glance) -> None:
        (self._glance if glance.has_ended else self._unfinished).add([glance.duration_s])
        self._long_glances += glance.has_ended and glance.duration_s > LONG_GLANCE_S

    def finish(self, is_keeping: list[bool]) -> Period:
        row = self.row
        row.duration_s = self._statuses.total() / STEPS_PER_S
        row.ok_s, row.degraded_s, row.inactive_s, row.unavailable_s = (
            self._statuses[status] / STEPS_PER_S for status in ("ok", "degraded", "inactive", "unavailable")
        )
        row.p_mean, row.p_max = self._p.mean, self._p.largest
        row.p_if_attentive_mean, row.speed_mean_mps = self._p_if_attentive.mean, self._speed.mean
        position = Moments()
        position.add([*compress(self._offsets_m, is_keeping)])
        row.offset_mean_m, row.lane_position_sd_m = position.mean, position.deviation
        row.gaze_known_s, row.eyes_off_share = self._eyes_off.count / STEPS_PER_S, self._eyes_off.mean
        if self._eyes_off.count:  # without gaze, no glance seen is not the same as none made
            row.glances, row.long_glances = self._glance.count, self._long_glances
            row.glance_mean_s, row.glance_max_s = self._glance.mean, self._glance.largest
            row.unfinished_glances, row.unfinished_glance_max_s = (
                self._unfinished.count,
                self._unfinished.largest,
            )
        return row
