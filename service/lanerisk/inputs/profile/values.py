"""How samples and markers are written as text, in signal tables and on the sample socket."""

import math
from typing import NamedTuple

from lanerisk.inputs.profile.schema import TABLES
from lanerisk.samples import Quantity

TIME = "time_s"
MARKER = "marker"
INVALID = "invalid"
"""In a DataFrame, whose NaN is an empty cell, this column names the signals that are invalid."""
COLUMNS = {quantity.name.lower(): quantity for quantity in Quantity}
LATEST_TIME_S = 1e11
"""A time beyond it is not in seconds."""

_CODES = {kind.quantities[0]: kind.codes for kind in TABLES.values() if kind.codes}
_NAMES = {
    quantity: {code: str(code) if "on" in codes else name for name, code in codes.items()}
    for quantity, codes in _CODES.items()
}
STATE_WORDS = {quantity: (*codes,) for quantity, codes in _CODES.items() if "on" not in codes}
"""In the order of their codes, for the states that are more than a switch."""
_SWITCH_WORDS = {"off": 0, "false": 0, "no": 0, "on": 1, "true": 1, "yes": 1}
INVALID_WORDS = {"nan", "na", "n/a", "#n/a", "null"}
LONGEST_REPEAT_S = 2.0
"""A marker that comes again this soon is the same one: a sender that repeats it, or a double tap."""


class Marker(NamedTuple):
    """An experimenter's note. It begins a period that lasts until the next marker."""

    time_s: float
    text: str

    def repeats(self, last: Marker) -> bool:
        is_soon = abs(self.time_s - last.time_s) <= LONGEST_REPEAT_S
        return self.text == last.text and (is_soon or isinstance(self, HeldMarker))


class HeldMarker(Marker):
    """In a column that fills every row: it says which period goes on, and is not sent again."""


def is_state(quantity: Quantity) -> bool:
    return quantity in _CODES


def parse_value(quantity: Quantity, text: str) -> float:
    """Raises ValueError for what is not `allowed`."""
    word = text.lower()
    if word in INVALID_WORDS:
        return math.nan
    codes = _CODES.get(quantity)
    if codes is None:
        value = float(word.replace("−", "-"))
        return value if math.isfinite(value) else math.nan
    code = (_SWITCH_WORDS if "on" in codes else codes).get(word.replace(" ", "_").replace("-", "_"))
    if code is not None:
        return code
    if "on" in codes and float(word) in (0, 1):
        return float(word)
    raise ValueError(text)


def format_value(quantity: Quantity, value: float) -> str:
    return repr(value) if quantity not in _NAMES or math.isnan(value) else _NAMES[quantity][int(value)]


def allowed(quantity: Quantity) -> str:
    values = ", ".join(_NAMES[quantity].values()) if quantity in _NAMES else "a plain number such as 1.25"
    return f"{values}, or nan for an invalid value"
