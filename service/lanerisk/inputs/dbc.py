"""Reads the signals of a DBC file.

Half of real cars' DBCs have a fault somewhere that stops a whole-file parser. Here each statement stands
alone, so a fault matters only to the signal that it is in.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.frames import DATA_BYTES, EXTENDED, key_by_size
from lanerisk.inputs.text import read_text

LARGEST_DBC_MB = 64

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_MESSAGE = re.compile(r"\s*BO_\s+(\d+)\s+(\w+)\s*:")
_SIGNAL_NAME = re.compile(r"\s*SG_\s+(\w+)")
_SIGNAL = re.compile(
    r"\s*SG_\s+(\w+)(?:\s+(?:m(\d+))?([Mm])?)?\s*:\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([-+])"
    rf'\s*\({_NUMBER},{_NUMBER}\)\s*\[{_NUMBER}\|{_NUMBER}\]\s*"([^"]*)"'
)
_ABOUT_SIGNAL = re.compile(r"^[ \t]*(VAL_|SIG_VALTYPE_|SG_MUL_VAL_)[ \t]+(\d+)[ \t]+(\w+)(.*)", re.MULTILINE)
_J1939 = re.compile(r'^BA_\s+"ProtocolType"\s+"J1939"', re.MULTILINE)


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
    unit: str
    floating: bool = False
    j1939: bool = False
    value_names: dict[int, str] = field(default_factory=dict)
    selector: "Signal | None" = None
    """The multiplexer, which must lie in one of the ranges of `pages` for this signal to be there."""
    pages: list[tuple[int, int]] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.message}.{self.name}"

    @property
    def first_bit(self) -> int:
        """Counted in the direction in which the signal runs."""
        return self.start ^ 7 if self.big_endian else self.start

    @property
    def selectors(self) -> list["Signal"]:
        """The multiplexers that lead to this signal, outermost first."""
        return [*self.selector.selectors, self.selector] if self.selector else []


class Dbc:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.signals: list[Signal] = []
        self._faults: dict[tuple[str, str], str] = {}
        text = read_text(path, LARGEST_DBC_MB)
        messages = self._read_messages(text)
        if not messages:
            raise InputError(f"{path} defines no CAN messages. Give a DBC file, saved as UTF-8 or ANSI text.")
        for keyword, number, name, rest in _ABOUT_SIGNAL.findall(text):
            if signal := messages[int(number)].get(name):
                _amend(signal, keyword, rest, messages[int(number)])
        is_j1939 = bool(_J1939.search(text))
        self._by_name: dict[str, list[Signal]] = defaultdict(list)
        for signal in self.signals:
            # J1939 databases write 0xFE, the null address, for "any sender".
            signal.j1939 = bool(signal.key & EXTENDED) and (is_j1939 or signal.key & 0xFF == 0xFE)
            if signal.pages and not signal.selector:
                self._faults[signal.message, signal.name] = f"{path}: {signal} has no multiplexer"
            self._by_name[signal.name].append(signal)

    def find(self, name: str) -> list[Signal]:
        """The signals called `MESSAGE.Signal`, or `Signal` in any message."""
        message, _, short_name = name.rpartition(".")
        for (faulty_message, faulty_name), fault in self._faults.items():
            if faulty_name == short_name and message in ("", faulty_message):
                raise InputError(f"{fault}. Mend its definition, or use another signal.")
        return [signal for signal in self._by_name.get(short_name, ()) if message in ("", signal.message)]

    def _read_messages(self, text: str) -> dict[int, dict[str, Signal]]:
        messages: dict[int, dict[str, Signal]] = defaultdict(dict)
        multiplexers: dict[int, Signal] = {}
        header = None
        for line_number, line in enumerate(text.split("\n"), 1):
            if line.lstrip().startswith("BO_ "):
                header = _MESSAGE.match(line)
            elif header and (named := _SIGNAL_NAME.match(line)):
                number, message = int(header[1]), header[2]
                parts = _SIGNAL.match(line)
                if parts and _fits(signal := _signal(message, number, parts)):
                    self.signals.append(signal)
                    messages[number][signal.name] = signal
                    if parts[3] and not signal.pages:
                        multiplexers[number] = signal
                else:
                    fault = f"{self.path}, line {line_number}: {named[1]} is not a well-formed signal"
                    self._faults[message, named[1]] = fault
        for number, multiplexer in multiplexers.items():
            for signal in messages[number].values():
                signal.selector = multiplexer if signal.pages else None
        return messages


def _signal(message: str, number: int, parts: re.Match[str]) -> Signal:
    name, page, _, start, length, order, sign, *numbers, unit = parts.groups()
    scale, offset, minimum, maximum = map(float, numbers)
    key = key_by_size(number)
    layout = int(start), int(length), order == "0", sign == "-"
    pages = [(int(page), int(page))] if page else []
    return Signal(message, name, key, *layout, scale, offset, minimum, maximum, unit, pages=pages)


def _fits(signal: Signal) -> bool:
    return 0 < signal.length <= 64 and signal.first_bit + signal.length <= 8 * DATA_BYTES


def _amend(signal: Signal, keyword: str, rest: str, siblings: dict[str, Signal]) -> None:
    if keyword == "VAL_":
        signal.value_names = {int(raw): name for raw, name in re.findall(r'(-?\d+)\s*"([^"]*)"', rest)}
    elif keyword == "SIG_VALTYPE_":
        signal.floating = rest.strip(" \t:;") in ("1", "2") and signal.length in (32, 64)
    else:
        name, _, ranges = rest.strip().partition(" ")
        selector = siblings.get(name)
        if selector and signal not in (selector, *selector.selectors):
            signal.selector = selector
            signal.pages = [(int(low), int(high)) for low, high in re.findall(r"(\d+)\s*-\s*(\d+)", ranges)]
