"""What a vehicle profile may say. docs/profiles.md explains each key."""

import math
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from lanerisk.samples import Gaze, Quantity, TurnSignal


class Test(Struct, forbid_unknown_fields=True):
    """Holds when a signal has one of some raw or named values, or its scaled value lies in a range."""

    signal: str | None = None
    values: list[bool | int | str] = []
    min: float = -math.inf
    max: float = math.inf


Condition = Test | list[bool | int | str | Test]
"""Holds when all of its tests do. Bare values are one test of the table's own signal."""


class Origin(Struct, forbid_unknown_fields=True):
    """Where signals come from. Said at the top of a file, it holds for every table in it."""

    dbc: str | list[str] = []
    bus: str | int | None = None
    j1939: bool | None = None
    source_address: Annotated[int, Meta(ge=0, le=253)] | None = None


class Preamble(Origin):
    checked: str = ""


class Entry(Origin):
    signal: str | None = None
    valid: Condition = []
    not_available: list[int | str] = []
    counter: str | None = None
    delay_s: Annotated[float, Meta(ge=0, le=1)] = 0.0
    sent_on_change: bool = False
    clock_only: bool = False


class Measurement(Entry):
    plus: str | list[str] = []
    negative_when: Condition = []
    unit: str | None = None
    scale: Annotated[float, Meta(ge=-1e9, le=1e9)] = 1.0
    offset: Annotated[float, Meta(ge=-1e9, le=1e9)] = 0.0
    levels: list[float] = []


class State(Entry):
    when: dict[str, Condition] = {}
    otherwise: str | None = None
    flashing: bool = False
    optional: list[str] = []


class Time(Struct, forbid_unknown_fields=True):
    """Its presence makes a profile one of named columns, and not of CAN signals."""

    signal: str | None = None
    unit: Literal["s", "ms", "us", "ns", "filetime", "iso"] = "s"
    end: str | None = None
    offset_s: Annotated[float, Meta(ge=-8e9, le=8e9)] = 0.0
    drift_ppm: Annotated[float, Meta(ge=-50_000, le=50_000)] = 0.0


class MarkerColumn(Struct, forbid_unknown_fields=True):
    signal: str


class Car(Struct, forbid_unknown_fields=True):
    width_m: Annotated[float, Meta(ge=0.5, le=3)] = 1.8
    wheelbase_m: Annotated[float, Meta(ge=1, le=10)] | None = None
    steering_ratio: Annotated[float, Meta(ge=1, le=50)] | None = None


class Kind(NamedTuple):
    """What one table of a profile gives: a measurement has a dimension, and a state has codes."""

    quantities: tuple[Quantity, ...]
    dimension: str = ""
    codes: dict[str, int] = {}  # noqa: RUF012


_SWITCH = {"off": 0, "on": 1}
_LINES = (Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M)

TABLES = {
    "speed": Kind((Quantity.SPEED_MPS,), "speed"),
    "steering": Kind((Quantity.STEERING_RAD,), "angle"),
    "yaw_rate": Kind((Quantity.YAW_RATE_RADPS,), "angular rate"),
    "left_line": Kind((Quantity.LEFT_LINE_M,), "length"),
    "right_line": Kind((Quantity.RIGHT_LINE_M,), "length"),
    "lane_offset": Kind(_LINES, "length"),
    "lane_width": Kind((), "length"),
    "left_quality": Kind((Quantity.LEFT_QUALITY,), "share"),
    "right_quality": Kind((Quantity.RIGHT_QUALITY,), "share"),
    "heading": Kind((Quantity.HEADING_RAD,), "angle"),
    "curvature": Kind((Quantity.CURVATURE_1PM,), "curvature"),
    "gaze": Kind((Quantity.GAZE,), codes={code.name.lower(): code for code in Gaze}),
    "turn_signal": Kind((Quantity.TURN_SIGNAL,), codes={code.name.lower(): code for code in TurnSignal}),
    "assist_active": Kind((Quantity.ASSIST_ACTIVE,), codes=_SWITCH),
    "braking": Kind((Quantity.BRAKING,), codes=_SWITCH),
}


def listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names
