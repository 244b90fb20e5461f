"""Each warning of a drive, and what followed it."""

from typing import Literal

from msgspec import Struct

from lanerisk.driver.dynamics import STEP_S
from lanerisk.message import Risk
from lanerisk.monitor.tuning import SHORTEST_LOOK_S

FOLLOWED_S = 5.0
"""How long after a warning has ended its outcome is judged."""
LONGEST_BLIND_S = 1.0
"""With the lane out of sight for longer, a departure could have been missed."""


class WarningOutcome(Struct, kw_only=True):
    """A row of warnings.csv. docs/many-drives.md describes each column."""

    drive: str
    period: int
    marker: str
    time_s: float
    duration_s: float = 0.0
    level: str
    cause: str | None
    side: str | None
    p_departure: float | None
    speed_mps: float | None
    gaze: str | None
    eyes_off_s: float | None
    eyes_returned_s: float | None = None
    braked_s: float | None = None
    outcome: Literal["departed", "signalled", "stayed_in_lane", "unknown"] = "unknown"
    departed_s: float | None = None
    least_margin_m: float | None = None


class _Follower:
    def __init__(self, row: WarningOutcome) -> None:
        self.row, self.is_sounding = row, True
        self._after_s = self._blind_s = 0.0

    def follow(self, risk: Risk) -> bool:
        """False once there is nothing more to see."""
        row, after_s = self.row, risk.time_s - self.row.time_s
        if not 0 <= after_s - self._after_s < 1.5 * STEP_S:
            return False  # a gap in the recording
        self._after_s = after_s
        self.is_sounding = self.is_sounding and risk.warning != "none"
        if self.is_sounding:
            row.duration_s = after_s + STEP_S
            row.level = "alert" if risk.warning == "alert" else row.level
        if row.eyes_off_s and row.eyes_returned_s is None and risk.gaze == "road":
            row.eyes_returned_s = max(after_s - SHORTEST_LOOK_S, 0.0)  # it took that long to confirm
        if row.braked_s is None and risk.braking:
            row.braked_s = after_s
        self._watch_lane(risk)
        is_over = after_s >= row.duration_s + FOLLOWED_S
        if is_over and row.outcome == "unknown" and self._blind_s <= LONGEST_BLIND_S:
            row.outcome = "stayed_in_lane"
        return not is_over

    def _watch_lane(self, risk: Risk) -> None:
        row = self.row
        if row.outcome == "unknown" and "signalled_lane_change" in risk.reasons:
            row.outcome = "signalled"
        if risk.offset_m is None or risk.lane_width_m is None:
            self._blind_s += STEP_S
            return
        margin_m = (risk.lane_width_m - risk.car_width_m) / 2 - abs(risk.offset_m)
        row.least_margin_m = margin_m if row.least_margin_m is None else min(margin_m, row.least_margin_m)
        if margin_m < 0 and row.outcome == "unknown":
            row.outcome, row.departed_s = "departed", self._after_s


class WarningLog:
    """A warning lasts until `warning` is none again, so a caution that grows into an alert is one."""

    def __init__(self, drive: str) -> None:
        self.rows: list[WarningOutcome] = []
        self._drive = drive
        self._followers: list[_Follower] = []

    def add(self, risks: list[Risk], period: int, marker: str) -> None:
        for risk in risks:
            if self._followers:
                self._followers = [follower for follower in self._followers if follower.follow(risk)]
            if risk.warning != "none" and not any(follower.is_sounding for follower in self._followers):
                self.rows.append(self._onset(risk, period, marker))
                self._followers.append(_Follower(self.rows[-1]))
                self._followers[-1].follow(risk)

    def _onset(self, risk: Risk, period: int, marker: str) -> WarningOutcome:
        return WarningOutcome(
            drive=self._drive,
            period=period,
            marker=marker,
            time_s=risk.time_s,
            level=risk.warning,
            cause=risk.warning_cause,
            side=risk.warning_side,
            p_departure=risk.p_departure,
            speed_mps=risk.speed_mps,
            gaze=risk.gaze,
            eyes_off_s=risk.eyes_off_s,
        )
