"""Rules that say how urgent a departure is: ours, and time to line crossing. Each warns from 1 up."""

import math
from collections import deque
from enum import Enum
from typing import NamedTuple, Protocol

from lanerisk.message import Risk, Side
from lanerisk.warning.tuning import (
    CONFIRMING_CYCLES,
    DRIVING_REGIONS,
    FAST_FROM_MPS,
    IMMINENT_MPS,
    IMMINENT_P,
    IMMINENT_S,
    LEAST_CLOSING_MPS,
    LIKELY_P,
    SHOULDER_CHECK,
    SOON_S,
    TOWN_FROM_MPS,
    WARNING_HORIZON_S,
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


class Threshold(NamedTuple):
    p: float
    is_on_closing: bool = False
    """Whether it is on `_closing_p`, as `caution_p` and `alert_p` are, and not on the departure's."""


class Departure:
    """Cautions when a departure is likely. Alerts if the driver is not watching, or has only just looked."""

    def __init__(self, caution: Threshold, alert: Threshold, glance_s: float, looked_back_s: float) -> None:
        self._caution, self._alert = caution, alert
        self._glance_s, self._looked_back_s = glance_s, looked_back_s
        self._last_s = self._away_until_s = -math.inf
        self._away_s = 0.0
        self._region: str | None = None
        self._regions: set[str | None] = set()
        self._recent_p = deque([0.0], CONFIRMING_CYCLES)

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        is_distracted = self._is_distracted(risk)
        self._recent_p.append(risk.p_by_second[:WARNING_HORIZON_S][-1] if risk.p_by_second else 0.0)
        if risk.p_departure is None or risk.p_by_second is None:
            return CALM
        side: Side = "left" if 2 * (risk.p_left or 0) > risk.p_departure else "right"
        closing_mps = (risk.speed_mps or 0) * (risk.heading_rad or 0) * (1 if side == "left" else -1)
        p, closing_p = min(self._recent_p), _closing_p(risk.p_by_second, closing_mps)
        caution = (closing_p if self._caution.is_on_closing else p) / self._caution.p
        alert = (closing_p if self._alert.is_on_closing else p) / self._alert.p
        if risk.eyes_off_s is None and not is_distracted:
            soon = IMMINENT_S / max(time_to_crossing_s(risk), 1e-3)
            return Urgency(
                caution, alert, side, "drift", min(soon, closing_mps / IMMINENT_MPS, p / IMMINENT_P)
            )
        return Urgency(caution, is_distracted * alert, side, "distracted_drift")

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


def _closing_p(p_by_second: list[float], closing_mps: float) -> float:
    """The probability of a departure soon, of which less counts unless the car is closing on the marking."""
    return max(p_by_second[:SOON_S][-1] - LIKELY_P * (closing_mps < LEAST_CLOSING_MPS), 0.0)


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
