"""The warning policy. It reads nothing but the Risk, and touches no clock."""

import math
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from lanerisk.message import Level, Risk, Side
from lanerisk.warning.departure_rules import Departure, LineCrossing, Rule, SpeedBand, Threshold, speed_band
from lanerisk.warning.gaze_rules import AttenD, Backstop, DownwardGlance, EuroNcap
from lanerisk.warning.tuning import RELEASE, SENSOR_NOTICE_S, USUAL_RELEASE

Chance = Annotated[float, Meta(gt=0, le=1)]
Seconds = Annotated[float, Meta(ge=0, le=60)]


class WarningConfig(Struct, frozen=True, forbid_unknown_fields=True):
    rule: Literal["lanerisk", "line_crossing", "attend", "eyes_off", "euro_ncap"] = "lanerisk"
    caution_departure_p: Chance = 0.46
    alert_departure_p: Chance = 0.46
    caution_p: Chance | None = None
    alert_p: Chance | None = None
    """Of a departure within 2 s while closing on the marking. Each replaces its threshold above."""
    glance_s: Seconds = 1.0
    """A driver who has looked away for this long is not watching."""
    looked_back_s: Seconds = 0.8
    """And still counts as not watching for this long after looking back."""
    release: Chance | None = None
    """A warning goes on while its cause stays above this share of the threshold."""
    hold_s: Seconds = 1.0
    cool_down_s: Seconds = 2.0
    crossing_s: Annotated[float, Meta(gt=0, le=60)] = 1.0
    """The limit of the rule `line_crossing`."""

    @property
    def caution(self) -> Threshold:
        return Threshold(self.caution_p or self.caution_departure_p, bool(self.caution_p))

    @property
    def alert(self) -> Threshold:
        return Threshold(self.alert_p or self.alert_departure_p, bool(self.alert_p))


class Decision(NamedTuple):
    level: Level = "none"
    side: Side | None = None
    cause: str | None = None


QUIET = Decision()


class Latch:
    """Hysteresis, a minimum hold and a cool-down."""

    def __init__(self, release: float, hold_s: float, cool_down_s: float) -> None:
        self.release, self._hold_s, self._cool_down_s = release, hold_s, cool_down_s
        self._is_on, self._since_s = False, -math.inf

    def update(self, time_s: float, urgency: float) -> bool:
        if self._is_on:
            flips = urgency < self.release and time_s - self._since_s >= self._hold_s
        else:
            flips = urgency >= 1 and time_s - self._since_s >= self._cool_down_s
        if flips:
            self._is_on, self._since_s = not self._is_on, time_s
        return self._is_on


def release_of(config: WarningConfig) -> float:
    is_ours = config.rule == "lanerisk" and not (config.caution_p or config.alert_p)
    return config.release or (RELEASE if is_ours else USUAL_RELEASE)


def new_latches(config: WarningConfig) -> tuple[Latch, Latch]:
    """For cautions, and for alerts."""
    release = release_of(config)
    return Latch(release, config.hold_s, config.cool_down_s / 2), Latch(
        release, config.hold_s, config.cool_down_s
    )


def may_warn(risk: Risk, band: SpeedBand, has_side: bool) -> bool:
    """Slowing down or a signalled lane change ends even a hold."""
    return band is not SpeedBand.SLOW and not (has_side and risk.status == "inactive")


def new_rule(config: WarningConfig) -> Rule:
    match config.rule:
        case "lanerisk":
            return Departure(config.caution, config.alert, config.glance_s, config.looked_back_s)
        case "line_crossing":
            return LineCrossing(config.crossing_s)
        case "attend":
            return AttenD()
        case "eyes_off":
            return DownwardGlance()
        case "euro_ncap":
            return EuroNcap()


class Warner:
    def __init__(self, config: WarningConfig, rule: Rule | None = None) -> None:
        self._rule = rule or new_rule(config)
        self._backstop = Backstop() if config.rule == "lanerisk" else None
        self._caution, self._alert = new_latches(config)
        self._overdue = Latch(1.0, config.hold_s, 0.0)
        self._cause = QUIET.cause
        self._side: Side | None = None
        self._band = SpeedBand.SLOW
        self._notice_until_s = -math.inf

    def decide(self, risk: Risk) -> Decision:
        self._band = speed_band(risk, self._band)
        urgency = self._rule.judge(risk, self._band)
        alarm = min(urgency.alert, urgency.alert_ceiling)
        if max(urgency.caution, alarm) >= 1:
            self._side = urgency.side
        if alarm >= 1:
            self._cause = urgency.cause
        caution = self._caution.update(risk.time_s, urgency.caution)
        alert = self._alert.update(risk.time_s, alarm)

        if self._backstop and self._is_overdue(risk, self._backstop.judge(risk, self._band).alert):
            return Decision("alert", self._side if caution or alert else None, "eyes_off")
        if (alert or caution) and may_warn(risk, self._band, self._side is not None):
            if alert:
                return Decision("alert", self._side, self._cause)
            return Decision("caution", self._side, "drift")
        if risk.time_s < self._notice_until_s and risk.eyes_off_s is None:
            return Decision("caution", None, "gaze_lost")
        return QUIET

    def _is_overdue(self, risk: Risk, urgency: float) -> bool:
        if urgency >= 1:
            self._notice_until_s = risk.time_s + SENSOR_NOTICE_S
        elif risk.eyes_off_s is not None:
            self._notice_until_s = -math.inf
        return self._overdue.update(risk.time_s, urgency) and self._band != SpeedBand.SLOW
