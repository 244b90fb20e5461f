"""The published message. docs/message.md describes each field."""

from typing import Literal

import msgspec

Status = Literal["ok", "degraded", "inactive", "unavailable"]
Level = Literal["none", "caution", "alert"]
Side = Literal["left", "right"]

LONGEST_BLINK_S = 0.35
"""The gaze is `eyes_closed` only once they have been closed for this long."""


class Path(msgspec.Struct, gc=False):
    """Percentiles of the future offset."""

    time_s: list[float]
    p05_m: list[float]
    p50_m: list[float]
    p95_m: list[float]


class Risk(msgspec.Struct, kw_only=True, gc=False):
    """One cycle's whole state. What is not known is None."""

    schema: int = 1
    seq: int
    time_s: float
    status: Status
    reasons: tuple[str, ...]
    p_departure: float | None = None
    p_left: float | None = None
    p_right: float | None = None
    p_error: float | None = None
    p_by_second: list[float] | None = None
    p_if_attentive: float | None = None
    warning: Level = "none"
    warning_side: Side | None = None
    warning_cause: str | None = None
    gaze: str | None = None
    eyes_off_s: float | None = None
    offset_m: float | None = None
    heading_rad: float | None = None
    speed_mps: float | None = None
    lane_width_m: float | None = None
    car_width_m: float
    braking: bool | None = None
    path: Path | None = None
