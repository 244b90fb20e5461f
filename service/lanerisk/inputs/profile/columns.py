"""A named column as a signal, so that tables, MF4 channels, JSON keys and LSL channels share CAN's rules."""

import math
import re
import unicodedata
from collections.abc import Sequence

from lanerisk.inputs.csv_reader import plain_number
from lanerisk.inputs.profile.formula import Formula, constant
from lanerisk.inputs.profile.rules import RuleBuilder, SignalSource
from lanerisk.inputs.profile.schema import Condition
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.profile.values import INVALID_WORDS
from lanerisk.samples import Gaze

# Every cell becomes a float. Each distinct text gets a code that lies beyond all numbers.
LARGEST_NUMBER = 1e200
BLANK = 1e250
ABSENT = math.inf
"""The row has no such cell, as when a JSON message leaves out a key."""
MOST_TEXTS = 1000
"""In one column. The rest share a code."""

_TRUTH = {"true": 1.0, "false": 0.0}


class Column(Signal):
    def __init__(self, name: str, unit: str) -> None:
        super().__init__("", name, 0, 0, 64, False, False, 1.0, 0.0, 0.0, 0.0, unit, floating=True)
        self.listed: set[float] = set()
        """The values that the profile names."""
        self.is_number = False
        """Whether the profile computes with it."""
        self.texts = {BLANK: "", -BLANK: "..."}
        self._codes = {"": BLANK}

    def value_of(self, cell: str, delimiter: str = ",") -> float:
        """Texts are equal whatever their case, spaces, hyphens and underscores."""
        try:
            number = float(plain_number(cell.strip(), delimiter).replace("_", " "))
        except ValueError:
            word = re.sub(r"[-\s_]", "", unicodedata.normalize("NFKC", cell).casefold())
            if word in INVALID_WORDS or word in _TRUTH:
                return _TRUTH.get(word, math.nan)
            if word not in self._codes and len(self._codes) < MOST_TEXTS + len(self.listed):
                self._codes[word] = BLANK * (len(self._codes) + 1)
                self.texts[self._codes[word]] = cell.strip()
            return self._codes.get(word, -BLANK)
        return number if abs(number) <= LARGEST_NUMBER else math.nan


class ColumnRuleBuilder(RuleBuilder):
    unit_giver, example = "its source", "Column"

    def _raws(self, value: int | str, source: SignalSource, key: str) -> Sequence[float]:
        raw = column_of(source).value_of(str(value))
        column_of(source).listed.add(raw)
        return [raw]

    def _scaled(self, source: SignalSource) -> Formula:
        column_of(source).is_number = True
        raw = self._raw(source)
        return raw.within(-LARGEST_NUMBER, LARGEST_NUMBER).choose(raw, math.nan)

    def _evident_states(self) -> dict[str, Condition]:
        if "on" in self._kind.codes:
            return {"on": [1, "on", "yes"], "off": [0, "off", "no"]}
        return {state: [state] for state in self._kind.codes}

    def _otherwise(self, code: int, tested: list[SignalSource]) -> Formula:
        """A zone that the profile does not name is never the road. Nothing, or 0, is no zone."""
        value = constant(code)
        for source in tested if self._table.name == "gaze" and code == Gaze.ROAD else ():
            if listed := column_of(source).listed:
                value = self._one_of(source, [0, BLANK, *listed]).choose(value, Gaze.UNKNOWN)
        return value


def column_of(source: SignalSource) -> Column:
    assert isinstance(source.signal, Column)
    return source.signal
