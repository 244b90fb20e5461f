"""A signal of a CAN database, as cantools has read it."""

import functools
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from itertools import groupby
from logging import ERROR, getLogger
from types import ModuleType
from typing import TYPE_CHECKING, Any

from lanerisk.inputs.frames import DATA_BYTES, EXTENDED, id_text

if TYPE_CHECKING:
    import cantools.database as cantools


class RefusedError(ValueError):
    """cantools cannot read the text."""


@dataclass(eq=False)
class Signal:
    message: str
    name: str
    key: int
    start: int
    length: int
    big_endian: bool
    signed: bool
    scale: float
    offset: float
    minimum: float
    maximum: float
    """Equal to `minimum` where the database gives no range."""
    unit: str
    floating: bool = False
    j1939: bool = False
    value_names: dict[int, str] = field(default_factory=dict)
    comment: str = ""
    message_comment: str = ""
    invalid_raw: int | None = None
    is_bounded: bool = False
    """Its scale holds only within its range."""
    bus: str = ""
    """The database's name for it, if the database has several."""
    pdu_id: int | None = None
    """The header ID of its PDU, if the frame is an AUTOSAR container. `start` counts from that PDU."""
    multiplexer: Signal | None = None
    """Its raw value must lie in one of `multiplexer_ranges` for this signal to be there."""
    multiplexer_ranges: list[tuple[int, int]] = field(default_factory=list)
    other_messages: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    """A profile may use these too: a DBC's abbreviations of long names, or the name of a container."""

    def __str__(self) -> str:
        return ".".join(filter(None, (self.bus, self.message, self.name)))

    def is_called(self, name: str) -> bool:
        """`Signal`, `MESSAGE.Signal` or `BUS.MESSAGE.Signal`. The message's ID can stand for its name."""
        messages = self.message, *self.other_messages, id_text(self.key)
        return any(
            name in (signal, f"{message}.{signal}", f"{self.bus}.{message}.{signal}")
            for signal in (self.name, *self.other_names)
            for message in messages
        )

    @property
    def first_bit(self) -> int:
        """Counted in the direction in which the signal runs."""
        return self.start ^ 7 if self.big_endian else self.start

    @property
    def multiplexers(self) -> list[Signal]:
        """The multiplexers that lead to this signal, outermost first."""
        return [*self.multiplexer.multiplexers, self.multiplexer] if self.multiplexer else []

    @property
    def encoding(self) -> tuple[object, ...]:
        """Equal for two signals that give the same values from the same bits."""
        layout = self.key, self.pdu_id, self.start, self.length, self.big_endian, self.signed, self.floating
        return *layout, self.scale, self.offset, self.unit, *self.value_names.items()


def parse(text: str, database_format: str) -> cantools.Database:
    library = _cantools_database()
    try:
        return library.load_string(text, database_format, strict=False, sort_signals=None)
    except library.UnsupportedDatabaseFormatError as error:
        cause = str(error.__cause__)[:300] or type(error.__cause__).__name__
        raise RefusedError(f'cantools says "{cause}"') from error


def signals_of(message: cantools.Message, **shared: Any) -> list[Signal]:
    """Those that a frame can carry, with the fields in `shared`. A multiplexer precedes what it selects."""
    key = message.frame_id | EXTENDED * message.is_extended_frame
    # J1939 databases write 0xFE, the null address, for "any sender".
    is_j1939 = shared.pop("j1939", False) or message.protocol == "j1939" or key & 0xFF == 0xFE
    shared |= {"key": key, "j1939": is_j1939 and message.is_extended_frame}
    if not message.is_container:
        return _selected_by(None, message, shared)
    shared["other_messages"] = (message.name,)
    return [
        signal
        for pdu in message.contained_messages or ()
        for signal in _selected_by(None, pdu, shared | {"pdu_id": pdu.header_id})
    ]


def _selected_by(
    multiplexer: Signal | None, message: cantools.Message, shared: dict[str, Any]
) -> list[Signal]:
    signals: dict[tuple[object, ...], Signal] = {}
    below = []
    for theirs in message.signals:
        if theirs.multiplexer_signal != (multiplexer and multiplexer.name):
            continue
        ours = _signal(theirs, message, shared)
        if ours.length > 64 or not 0 <= ours.first_bit <= 8 * DATA_BYTES - ours.length:
            continue
        # Outside DBC, a signal that is on several pages is listed once for each.
        signal = signals.setdefault((ours.name, *ours.encoding), ours)
        signal.multiplexer = multiplexer
        signal.multiplexer_ranges += _ranges(theirs.multiplexer_ids or ())
        if theirs.is_multiplexer and signal is ours:
            below += _selected_by(signal, message, shared)
    return [*signals.values(), *below]


def _signal(signal: cantools.Signal, message: cantools.Message, shared: dict[str, Any]) -> Signal:
    has_range = signal.minimum is not None and signal.maximum is not None
    return Signal(
        message=message.name,
        name=signal.name,
        start=signal.start,
        length=signal.length,
        big_endian=signal.byte_order == "big_endian",
        signed=signal.is_signed,
        scale=float(signal.scale),
        offset=float(signal.offset),
        minimum=float(signal.minimum or 0) * has_range,
        maximum=float(signal.maximum or 0) * has_range,
        unit=signal.unit or "",
        floating=signal.is_float,
        value_names={int(raw): str(name) for raw, name in (signal.choices or {}).items()},
        comment=signal.comment or "",
        message_comment=message.comment or "",
        invalid_raw=None if signal.raw_invalid is None else int(signal.raw_invalid),
        # AUTOSAR's SCALE_LINEAR_AND_TEXTTABLE keeps what lies beyond the linear part for error codes.
        is_bounded=has_range and message.autosar is not None and signal.choices is not None,
        **shared,
    )


def _ranges(numbers: Iterable[int]) -> list[tuple[int, int]]:
    runs = [list(run) for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])]
    return [(run[0][1], run[-1][1]) for run in runs]


@functools.cache
def _cantools_database() -> ModuleType:
    """Skips the package's `__init__`, whose tester loads python-can, asammdf and pandas: 0.3 s and 90 MB."""
    getLogger("cantools").setLevel(ERROR)  # it warns of messages that no profile uses
    if "cantools" in sys.modules or not (spec := find_spec("cantools")):
        return import_module("cantools.database")
    sys.modules["cantools"] = module_from_spec(spec)
    try:
        return import_module("cantools.database")
    finally:
        del sys.modules["cantools"]  # so that a later `import cantools` gets all of it
