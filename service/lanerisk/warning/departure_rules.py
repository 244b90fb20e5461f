"""Rules that say how urgent a departure is: ours, and time to line crossing. Each warns from 1 up."""

import math
from enum import Enum
from typing import NamedTuple, Protocol

from lanerisk.message import Risk, Side
from lanerisk.warning.tuning import (
    DRIVING_REGIONS,
    FAST_FROM_MPS,
    IMMINENT_MPS,
    IMMINENT_S,
    LEAST_CLOSING_MPS,
    LIKELY_P,
    SHOULDER_CHECK,
    SOON_S,
    TOWN_FROM_MPS,
)


class SpeedBand(Enum):
    SLOW = "under 20 km/h"
    TOWN = "from 20 km/h"
    FAST = "from 50 km/h, and until the service calls it a low speed"


def speed_band(risk: Risk, before: SpeedBand) -> SpeedBand:
    if risk.speed_mps is None:  # a lost speed signal does not switch the gaze alerts off
        return before
    if risk.speed_mps >= FAST_FROM_MPS or (before is SpeedBand.FAST and "low_speed" not in risk.reasons):
        return SpeedBand.FAST
    return SpeedBand.TOWN if risk.speed_mps >= TOWN_FROM_MPS else SpeedBand.SLOW


class Urgency(NamedTuple):
    caution: float = 0.0
    alert: float = 0.0
    side: Side | None = None
    cause: str = "eyes_off"
    """Of the alert."""
    alert_ceiling: float = math.inf
    """A limit on `alert` that no threshold moves. Each urgency goes inversely with its threshold."""


CALM = Urgency()


class Rule(Protocol):
    def judge(self, risk: Risk, band: SpeedBand) -> Urgency: ...


class Departure:
    """Cautions when a departure is near. Alerts if the driver is not watching, or has only just looked."""

    def __init__(self, caution_p: float, alert_p: float, glance_s: float, looked_back_s: float) -> None:
        self._caution_p, self._alert_p = caution_p, alert_p
        self._glance_s, self._looked_back_s = glance_s, looked_back_s
        self._last_s = self._away_until_s = -math.inf
        self._away_s = 0.0
        self._region: str | None = None
        self._regions: set[str | None] = set()

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        is_distracted = self._is_distracted(risk)
        if risk.p_departure is None or risk.p_by_second is None:
            return CALM
        is_left = 2 * (risk.p_left or 0) > risk.p_departure
        closing_mps = (risk.speed_mps or 0) * (risk.heading_rad or 0) * (1 if is_left else -1)
        p_soon = risk.p_by_second[:SOON_S][-1]
        # Many drivers keep close to a line. Unless the car is closing on it, only a likely departure counts.
        if closing_mps < LEAST_CLOSING_MPS:
            p_soon = max(p_soon - LIKELY_P, 0.0)
        side: Side = "left" if is_left else "right"
        caution = p_soon / self._caution_p
        if risk.eyes_off_s is None and not is_distracted:
            imminence = min(IMMINENT_S / max(time_to_crossing_s(risk), 1e-3), closing_mps / IMMINENT_MPS)
            return Urgency(caution, p_soon / self._alert_p, side, "drift", imminence)
        return Urgency(caution, is_distracted * p_soon / self._alert_p, side, "distracted_drift")

    def _is_distracted(self, risk: Risk) -> bool:
        if risk.time_s - self._away_until_s > self._looked_back_s:
            self._away_s = 0.0
            self._regions.clear()
        if risk.eyes_off_s:  # glances that only a short look separates add up
            self._region = self._region if risk.gaze == "unknown" else risk.gaze
            self._regions.add(self._region)
            self._away_s += step_s(self._last_s, risk) / (2 if self._region in DRIVING_REGIONS else 1)
            self._away_until_s = risk.time_s
        self._last_s = risk.time_s
        is_reacting = risk.braking and risk.eyes_off_s == 0
        return self._away_s >= self._glance_s and not is_reacting and self._regions != SHOULDER_CHECK


def step_s(last_s: float, risk: Risk) -> float:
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
    def __init__(self, limit_s: float = 1.0) -> None:
        self._limit_s = limit_s

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        if risk.p_departure is None:
            return CALM
        urgency = self._limit_s / max(time_to_crossing_s(risk), 1e-3)
        return Urgency(0.0, urgency, "left" if (risk.heading_rad or 0) > 0 else "right", "line_crossing")
