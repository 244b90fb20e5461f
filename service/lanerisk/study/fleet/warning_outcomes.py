"""Each warning of a drive, and what followed it, as a row."""

from msgspec import Struct

from lanerisk.study.events.warnings import Outcome, WarningEvent
from lanerisk.study.fleet.periods import Period


class WarningOutcome(Struct, kw_only=True):
    """A row of warnings.csv. docs/many-drives.md describes each column."""

    drive: str
    period: int
    marker: str
    time_s: float
    duration_s: float
    level: str
    cause: str | None
    side: str | None
    p_departure: float | None
    speed_mps: float | None
    gaze: str | None
    eyes_off_s: float | None
    eyes_returned_s: float | None
    braked_s: float | None
    outcome: Outcome
    departed_s: float | None
    least_margin_m: float | None
    lead_s: float | None
    alert_lead_s: float | None


def outcome_row(warning: WarningEvent, period: Period) -> WarningOutcome:
    onset, sequel = warning.onset, warning.sequel
    return WarningOutcome(
        drive=period.drive,
        period=period.period,
        marker=period.marker,
        time_s=onset.time_s,
        duration_s=warning.duration_s,
        level=warning.level,
        cause=onset.warning_cause,
        side=onset.warning_side,
        p_departure=onset.p_departure,
        speed_mps=onset.speed_mps,
        gaze=onset.gaze,
        eyes_off_s=onset.eyes_off_s,
        eyes_returned_s=warning.eyes_returned_s,
        braked_s=warning.braked_s,
        outcome=sequel.outcome,
        departed_s=max(warning.lead_s or 0.0, 0.0) if sequel.outcome == "departed" else None,
        least_margin_m=sequel.least_margin_m,
        lead_s=warning.lead_s,
        alert_lead_s=warning.alert_lead_s,
    )
