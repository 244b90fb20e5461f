"""Numbers and codes as the report prints them. What is not known is a dash."""

import json
import math
from datetime import UTC, datetime

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.hmi import PAGE

NOT_KNOWN = "–"
UNIX_TIMES_S = 1e9, 4e9
"""Other clocks count from the start of the log or of the computer."""

_WORDS = json.loads((PAGE / "words.json").read_text(encoding="utf-8"))


def spelt(code: str | None, kind: str) -> str:
    """In the display's words."""
    return _WORDS[kind].get(code, code.replace("_", " ")) if code else NOT_KNOWN


def measure(value: float | None, unit: str, decimals: int = 1) -> str:
    return NOT_KNOWN if value is None or math.isnan(value) else f"{value:.{decimals}f}\xa0{unit}"


def percent(share: float | None) -> str:
    if share is None:
        return NOT_KNOWN
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def chance(value: float | None) -> str:
    """An estimate is never a certainty."""
    return percent(None if value is None else min(max(value, 0.001), 0.999))


def duration(length_s: float) -> str:
    minutes, seconds = divmod(round(length_s), 60)
    if not minutes:
        return measure(length_s, "s", 2 if 0 < length_s < 0.1 else 1)
    return (
        f"{minutes // 60}\xa0h {minutes % 60}\xa0min" if minutes >= 60 else f"{minutes}\xa0min {seconds}\xa0s"
    )


def clock(cycle: int) -> str:
    minutes, seconds = divmod(cycle // STEPS_PER_S, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def date(time_s: float) -> str | None:
    is_unix = UNIX_TIMES_S[0] < time_s < UNIX_TIMES_S[1]
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M} UTC" if is_unix else None


FILTERS = {
    function.__name__: function for function in (spelt, measure, percent, chance, duration, clock, date)
}
