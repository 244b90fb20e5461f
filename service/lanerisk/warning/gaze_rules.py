"""Rules that go by the gaze alone: our backstop, and those in today's cars. Each alerts from 1 up."""

import math
from collections import deque
from collections.abc import Container

from lanerisk.message import LONGEST_BLINK_S, Risk
from lanerisk.warning.departure_rules import CALM, SpeedBand, Urgency, step_s
from lanerisk.warning.tuning import (
    ATTEND_GRACE_REGIONS,
    ATTEND_GRACE_S,
    DOWNWARD_REGIONS,
    LONGEST_GLANCE_S,
    LONGEST_STRAY_S,
    LONGEST_TOWN_GLANCE_S,
    NCAP_AFRESH_S,
    NCAP_CLOSED_S,
    NCAP_GLANCE_S,
    NCAP_TOTAL_S,
    NCAP_WINDOW_S,
)


class DwellTimer:
    """How long the gaze has been in some regions without a break. A dropout is no break.

    Nor is a stray to another region off the road, if the gaze is back within `longest_stray_s`.
    """

    def __init__(
        self, regions: Container[str | None], shown_after_s: float = 0.0, longest_stray_s: float = 0.0
    ) -> None:
        self._regions, self._shown_after_s, self._longest_stray_s = regions, shown_after_s, longest_stray_s
        self._since_s: float | None = None
        self._until_s = -math.inf
        self._was_away = self._has_strayed = False

    def update(self, risk: Risk) -> float:
        if risk.gaze in self._regions or (risk.gaze == "unknown" and not self._has_strayed):
            self._until_s = risk.time_s
        self._has_strayed = self._until_s < risk.time_s
        if not risk.eyes_off_s or risk.time_s - self._until_s > self._longest_stray_s:
            self._since_s = None
        elif self._since_s is None and risk.gaze in self._regions:
            self._since_s = risk.time_s - (self._shown_after_s if self._was_away else risk.eyes_off_s)
        self._was_away = bool(risk.eyes_off_s)
        return 0.0 if self._since_s is None else self._until_s - self._since_s + 1e-6


class TimeSharing:
    """The time off the road within a window, counted afresh after a long enough look at it."""

    def __init__(self) -> None:
        self._away: deque[tuple[float, float]] = deque()
        self._total_s = self._on_road_s = 0.0
        self._last_s = -math.inf

    def update(self, risk: Risk, band: SpeedBand) -> float:
        """0 while the eyes are on the road."""
        passed_s, self._last_s = step_s(self._last_s, risk), risk.time_s
        self._on_road_s = 0.0 if risk.eyes_off_s else self._on_road_s + passed_s * (risk.eyes_off_s == 0)
        if self._on_road_s > NCAP_AFRESH_S - 1e-6 or band is SpeedBand.SLOW:
            self._away.clear()
            self._total_s = 0.0
        if not risk.eyes_off_s:
            return 0.0
        self._away.append((risk.time_s, passed_s))
        self._total_s += passed_s
        while self._away[0][0] <= risk.time_s - NCAP_WINDOW_S:
            self._total_s -= self._away.popleft()[1]
        return self._total_s


def _glance_limit_s(band: SpeedBand) -> float:
    if band is SpeedBand.FAST:
        return LONGEST_GLANCE_S
    return LONGEST_TOWN_GLANCE_S if band is SpeedBand.TOWN else math.inf


class DownwardGlance:
    """EU 2023/2590: one long glance downwards, which is not through a window or at a mirror."""

    def __init__(self, limit_s: float = LONGEST_GLANCE_S) -> None:
        self._scale, self._downward = limit_s / LONGEST_GLANCE_S, DwellTimer(DOWNWARD_REGIONS)

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        return Urgency(0.0, self._downward.update(risk) / _glance_limit_s(band) / self._scale)


class EuroNcap:
    """One long glance, short ones that add up, or closed eyes."""

    def __init__(self, scale: float = 1.0) -> None:
        self._scale, self._sharing = scale, TimeSharing()
        self._closed = DwellTimer(["eyes_closed"], LONGEST_BLINK_S, LONGEST_STRAY_S)

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        shared_s, closed_s = self._sharing.update(risk, band), self._closed.update(risk)
        if not risk.eyes_off_s or band is SpeedBand.SLOW:
            return CALM
        glance = risk.eyes_off_s / self._longest_glance_s(band)
        return Urgency(0.0, max(glance, shared_s / NCAP_TOTAL_S, closed_s / NCAP_CLOSED_S) / self._scale)

    def _longest_glance_s(self, band: SpeedBand) -> float:
        return NCAP_GLANCE_S


class Backstop(EuroNcap):
    """Ours: the same, with the EU's limits for one glance, wherever it goes."""

    def _longest_glance_s(self, band: SpeedBand) -> float:
        return _glance_limit_s(band)


class AttenD:
    """A 2 s buffer that drains off the road and refills on it. Mirrors and the cluster get 1 s of grace."""

    def __init__(self, buffer_s: float = 2.0) -> None:
        self._buffer_s = buffer_s
        self._drained_s, self._last_s = 0.0, -math.inf

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        passed_s, self._last_s = step_s(self._last_s, risk), risk.time_s
        if not risk.eyes_off_s:
            self._drained_s = max(self._drained_s - passed_s, 0.0)
        elif risk.eyes_off_s > ATTEND_GRACE_S or risk.gaze not in ATTEND_GRACE_REGIONS:
            self._drained_s = min(self._drained_s + passed_s, self._buffer_s)
        return Urgency(0.0, self._drained_s / self._buffer_s) if band is SpeedBand.FAST else CALM
