"""A CAN database in any format that cantools reads: DBC, ARXML, KCD or SYM."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from lanerisk.errors import InputError
from lanerisk.inputs.frames import id_text
from lanerisk.inputs.profile.arxml import read_frames
from lanerisk.inputs.profile.dbc import read_messages
from lanerisk.inputs.profile.signals import RefusedError, Signal, parse, signals_of
from lanerisk.inputs.text import read_text

LARGEST_DATABASE_MB = 256

_SIGNATURES = {
    "arxml": r"(?s)\A\s*<.*?<(\w+:)?AUTOSAR\b|\A\s*<AUTOSAR\b",
    "kcd": r"(?s)\A\s*<.*?\bNetworkDefinition\b",
    "sym": r"(?m)^FormatVersion=",
    "dbc": "",
}
# cantools reads only version 6 of SYM, which spells three things differently from version 5.
_SYM_5_TO_6 = {r"^FormatVersion=[56]\.0.*": "FormatVersion=6.0 //", "^DLC=": "Len=", "^enum +": "Enum="}


class _Part(Protocol):
    """What cantools parses in one go, when it is first needed."""

    @property
    def signals(self) -> list[Signal]: ...

    def mentions(self, word: str) -> bool:
        """False only if no signal, message, ID or bus in it is called so."""

    def fault(self, name: str) -> str | None:
        """Why the signal of this name cannot be read, if it cannot."""


class _WholeFile(NamedTuple):
    signals: list[Signal]

    def mentions(self, word: str) -> bool:
        return True

    def fault(self, name: str) -> None:
        return None


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = read_text(path, LARGEST_DATABASE_MB)
        kind = next(name for name, signature in _SIGNATURES.items() if re.search(signature, text[:10_000]))
        try:
            self._parts = _parts(text, kind)
        except RefusedError as error:
            raise InputError(
                f"{path} cannot be read as {kind.upper()}: {error}. Mend it, or export it as a DBC."
            ) from error
        if not self._parts:
            raise InputError(f"{path} defines no CAN messages. Give a DBC, ARXML, KCD or SYM file that does.")

    @functools.cached_property
    def signals(self) -> list[Signal]:
        """All that can be read."""
        if signals := [signal for part in self._parts for signal in part.signals]:
            return signals
        fault = self._parts[0].fault("the first") or "none is well-formed"
        raise InputError(f"{self.path} has no signal that can be read: {fault}. Mend it, or export it again.")

    def find(self, name: str) -> list[Signal]:
        """The signals called so. One that a gateway repeats unchanged on another bus counts once."""
        words, found = name.split("."), []
        for part in self._parts:
            if all(map(part.mentions, words)):
                if fault := part.fault(words[-1]):
                    raise InputError(f"{self.path}, {fault}. Mend its definition, or use another signal.")
                found += [signal for signal in part.signals if signal.is_called(name)]
        # A long name's abbreviation can be another signal's whole name.
        found = [signal for signal in found if signal.name == words[-1]] or found
        return list({(*signal.encoding, *signal.multiplexer_ranges): signal for signal in found}.values())

    def messages_at(self, key: int) -> list[str]:
        """The names of the messages that have this ID."""
        parts = [part for part in self._parts if part.mentions(id_text(key))]
        return [signal.message for part in parts for signal in part.signals if signal.key == key]


def _parts(text: str, kind: str) -> Sequence[_Part]:
    if kind == "dbc":
        return read_messages(text)
    if kind == "arxml" and (frames := read_frames(text)):
        return frames
    if kind == "sym":
        for old, new in _SYM_5_TO_6.items():
            text = re.sub(old, new, text, flags=re.MULTILINE)
    messages = parse(f"{text.lstrip()}\n", kind).messages
    has_buses = len({message.bus_name for message in messages}) > 1
    signals = [
        signal
        for message in messages
        for signal in signals_of(message, bus=message.bus_name if has_buses else "")
    ]
    return [_WholeFile(signals)] if signals else []
