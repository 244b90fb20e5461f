"""Rules that say how urgent a moment is: ours, and those in today's cars. Each warns from 1 up."""

import math
from collections import deque
from typing import NamedTuple, Protocol

from lanerisk.monitor.risk import Risk, Side

LONGEST_GLANCE_S = 3.5
"""EU 2023/2590, above 50 km/h."""
SOON_S = 2
"""Warnings go by the probability within this time, which is about what a correction takes."""
LEAST_CLOSING_MPS = 0.08
LIKELY_P = 0.5
DRIVING_REGIONS = "mirror", "cluster"
"""Looking there is part of driving."""


class Urgency(NamedTuple):
    caution: float = 0.0
    alert: float = 0.0
    side: Side | None = None


CALM = Urgency()


class Rule(Protocol):
    caution_cause: str
    alert_cause: str

    def judge(self, risk: Risk) -> Urgency: ...


class Departure:
    """Cautions when a departure is near. Alerts if the driver is not watching, or has only just looked."""

    caution_cause, alert_cause = "drift", "distracted_drift"

    def __init__(self, caution_p: float, alert_p: float, glance_s: float, looked_back_s: float) -> None:
        self._caution_p, self._alert_p = caution_p, alert_p
        self._glance_s, self._looked_back_s = glance_s, looked_back_s
        self._last_s = self._away_until_s = -math.inf
        self._away_s = 0.0

    def judge(self, risk: Risk) -> Urgency:
        is_distracted = self._is_distracted(risk)
        if risk.p_departure is None or risk.p_by_second is None:
            return CALM
        is_left = 2 * (risk.p_left or 0) > risk.p_departure
        closing_mps = (risk.speed_mps or 0) * (risk.heading_rad or 0) * (1 if is_left else -1)
        p_soon = risk.p_by_second[:SOON_S][-1]
        # Many drivers keep close to a line. Unless the car is closing on it, only a likely departure counts.
        if closing_mps < LEAST_CLOSING_MPS:
            p_soon = max(p_soon - LIKELY_P, 0.0)
        return Urgency(
            p_soon / self._caution_p, is_distracted * p_soon / self._alert_p, "left" if is_left else "right"
        )

    def _is_distracted(self, risk: Risk) -> bool:
        if risk.time_s - self._away_until_s > self._looked_back_s:
            self._away_s = 0.0
        if risk.eyes_off_s:  # glances that only a short look separates add up
            self._away_s += _step_s(self._last_s, risk) / (2 if risk.gaze in DRIVING_REGIONS else 1)
            self._away_until_s = risk.time_s
        self._last_s = risk.time_s
        is_reacting = risk.braking and risk.eyes_off_s == 0
        return self._away_s >= self._glance_s and not is_reacting


def _step_s(last_s: float, risk: Risk) -> float:
    """Cycles that were missed say nothing of the gaze."""
    return min(risk.time_s - last_s, 0.1)


def time_to_crossing_s(risk: Risk) -> float:
    """The distance to the marking ahead over the lateral speed."""
    if risk.offset_m is None or risk.lane_width_m is None or not risk.heading_rad or not risk.speed_mps:
        return math.inf
    lateral_mps = risk.speed_mps * risk.heading_rad
    room_m = (risk.lane_width_m - risk.car_width_m) / 2 - math.copysign(1, lateral_mps) * risk.offset_m
    return max(room_m, 0) / abs(lateral_mps)


class LineCrossing:
    caution_cause = alert_cause = "line_crossing"

    def __init__(self, limit_s: float = 1.0) -> None:
        self._limit_s = limit_s

    def judge(self, risk: Risk) -> Urgency:
        if risk.p_departure is None:
            return CALM
        urgency = self._limit_s / max(time_to_crossing_s(risk), 1e-3)
        return Urgency(0.0, urgency, "left" if (risk.heading_rad or 0) > 0 else "right")


class LongGlance:
    caution_cause = alert_cause = "eyes_off"

    def __init__(self, limit_s: float = LONGEST_GLANCE_S) -> None:
        self._limit_s = limit_s

    def judge(self, risk: Risk) -> Urgency:
        return Urgency(0.0, (risk.eyes_off_s or 0) / self._limit_s)


class EuroNcap:
    """One glance of 3 s, or 10 s off the road within 30 s."""

    caution_cause = alert_cause = "eyes_off"

    def __init__(self, scale: float = 1.0) -> None:
        self._scale = scale
        self._away: deque[tuple[float, float]] = deque()
        self._away_s, self._last_s = 0.0, -math.inf

    def judge(self, risk: Risk) -> Urgency:
        step_s, self._last_s = _step_s(self._last_s, risk), risk.time_s
        if not risk.eyes_off_s:
            return CALM
        self._away.append((risk.time_s, step_s))
        self._away_s += step_s
        while self._away[0][0] <= risk.time_s - 30:
            self._away_s -= self._away.popleft()[1]
        return Urgency(0.0, max(risk.eyes_off_s / 3, self._away_s / 10) / self._scale)


class AttenD:
    """A 2 s buffer that drains off the road and refills on it. Mirrors and the cluster get 1 s of grace."""

    caution_cause = alert_cause = "eyes_off"

    def __init__(self, buffer_s: float = 2.0) -> None:
        self._buffer_s = buffer_s
        self._drained_s, self._last_s = 0.0, -math.inf

    def judge(self, risk: Risk) -> Urgency:
        step_s, self._last_s = _step_s(self._last_s, risk), risk.time_s
        if not risk.eyes_off_s:
            self._drained_s = max(self._drained_s - step_s, 0.0)
        elif risk.eyes_off_s > 1 or risk.gaze not in DRIVING_REGIONS:
            self._drained_s = min(self._drained_s + step_s, self._buffer_s)
        return Urgency(0.0, self._drained_s / self._buffer_s)
