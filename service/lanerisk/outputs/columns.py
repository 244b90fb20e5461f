"""The columns of the results, described once for every file format and for the DataFrame."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, get_args

from lanerisk.inputs.profile.values import STATE_WORDS
from lanerisk.message import Level, Risk, Side, Status
from lanerisk.samples import Quantity

LONGEST_HORIZON_S = 20
CAUSES = "drift", "distracted_drift", "eyes_off", "gaze_lost", "line_crossing"
_UNITS = {"s": "s", "m": "m", "mps": "m/s", "rad": "rad", "radps": "rad/s", "1pm": "1/m"}

type Row = list[Any]


class Column(NamedTuple):
    name: str
    type: Any
    """float, int, bool, str, list[str] or list[float]."""
    unit: str = ""
    meaning: str = ""
    words: tuple[str, ...] = ()
    """The usual values of a text. A policy of the user's may give others."""


class Table(NamedTuple):
    name: str
    columns: Sequence[Column]
    batches: Iterable[list[Row]]
    """None is a value that is not known."""
    is_sparse: bool = False
    """Then None is no sample, and NaN an invalid one."""
    start_s: float | None = None
    """The start of the measurement, where the log states one."""


_FIELDS = (
    Column("schema", int, "", "Version of the message"),
    Column("seq", int, "", "Counter of cycles"),
    Column("time_s", float, "s", "The cycle's time, on the log's clock"),
    Column("status", str, "", "Whether there is a forecast, and from all the signals", get_args(Status)),
    Column("reasons", list[str], "", "Why the status is not ok, the gravest first"),
    Column("p_departure", float, "", "Probability of a lane departure within the horizon"),
    Column("p_left", float, "", "Probability of a departure to the left"),
    Column("p_right", float, "", "Probability of a departure to the right"),
    Column("p_error", float, "", "Monte-Carlo standard error of p_departure"),
    Column("p_by_second", list[float], "", "Probability of a departure within 1, 2, ... seconds"),
    Column("p_if_attentive", float, "", "p_departure if the driver watched the road from now on"),
    Column("warning", str, "", "Level of the warning", get_args(Level)),
    Column("warning_side", str, "", "Side of the warning", get_args(Side)),
    Column("warning_cause", str, "", "Cause of the warning", CAUSES),
    Column("gaze", str, "", "Where the driver looks", STATE_WORDS[Quantity.GAZE]),
    Column("eyes_off_s", float, "s", "Length of the present glance away from the road"),
    Column("offset_m", float, "m", "Offset from the lane's centre; left is positive"),
    Column("heading_rad", float, "rad", "Heading relative to the lane; left is positive"),
    Column("speed_mps", float, "m/s", "Speed"),
    Column("lane_width_m", float, "m", "Width of the lane"),
    Column("car_width_m", float, "m", "Width of the car"),
    Column("braking", bool, "", "Whether the driver brakes"),
)
_fields_of = attrgetter(*(column.name for column in _FIELDS))


def unit_of(name: str) -> str:
    """Names end in their unit."""
    return _UNITS.get(name.rpartition("_")[2], "")


def risk_columns(horizon_s: float = LONGEST_HORIZON_S) -> list[Column]:
    """The message's fields without `path`, and then `p_by_second` again, a column for each whole second."""
    return [
        *_FIELDS,
        *(
            Column(f"p_within_{second}s", float, "", f"Probability of a departure within {second} s")
            for second in range(1, int(horizon_s) + 1)
        ),
    ]


def risk_table(batches: Iterable[Sequence[Risk]], horizon_s: float) -> Table:
    seconds = int(horizon_s)

    def rows() -> Iterator[list[Row]]:
        unknown = [None] * seconds
        for risks in batches:
            yield [[*_fields_of(risk), *(risk.p_by_second or unknown)[:seconds]] for risk in risks]

    return Table("risk", risk_columns(horizon_s), rows())
