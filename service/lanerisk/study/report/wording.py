"""Numbers and codes as the report prints them. What is not known is a dash."""

import json
import math
import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import jinja2

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.hmi import PAGE

NOT_KNOWN = "–"
UNIX_TIMES_S = 1e9, 4e9
"""Other clocks count from the start of the log or of the computer."""

_WORDS = json.loads((PAGE / "words.json").read_text(encoding="utf-8")) | {
    "reasons": {
        "no_speed": "no speed signal",
        "no_markings": "lane markings not seen",
        "filter_reset": "estimate restarting",
        "sensors_disagree": "sensors disagree",
        "low_speed": "low speed",
        "signalled_lane_change": "signalled lane change",
        "lane_centring": "lane centring on",
        "lane_width_assumed": "one marking, lane width assumed",
        "gaze_missing": "no eye tracker",
        "gaze_stale": "eye tracker silent",
        "gaze_invalid": "eyes not found",
    },
    "causes": {
        "drift": "drifting",
        "distracted_drift": "drifting while not watching",
        "eyes_off": "eyes off the road",
        "line_crossing": "about to cross the marking",
        "gaze_lost": "eye tracker lost",
    },
    "outcomes": {
        "departed": "left the lane",
        "signalled": "signalled",
        "changed_lane": "changed lane with no turn signal seen",
        "crossed": "crossed a marking",
        "stayed_in_lane": "stayed in lane",
        "unknown": "not known",
    },
}


def spelt(code: str | None, kind: str) -> str:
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
    if minutes >= 48 * 60:
        return f"{minutes // (24 * 60):,}\xa0days"
    return (
        f"{minutes // 60}\xa0h {minutes % 60}\xa0min" if minutes >= 60 else f"{minutes}\xa0min {seconds}\xa0s"
    )


def lead(lead_s: float) -> str:
    """Of a warning over its crossing."""
    if abs(lead_s) < 0.05:
        return "as it crossed"
    return f"{measure(abs(lead_s), 's')} {'before' if lead_s > 0 else 'after'}"


def gap(length_s: float) -> str:
    return f"{duration(length_s)} gap" if length_s > 0 else f"clock set back {duration(-length_s)}"


def without_folders(text: str, files: Iterable[Path]) -> str:
    """A report is passed on, and a folder's name can be a person's."""
    parents = (folder for file in files for folder in (*file.parents, *file.resolve().parents))
    longest_first = sorted({f"{folder}{os.sep}" for folder in parents if folder.name}, key=len, reverse=True)
    return re.sub(rf"(?<![\w.])({'|'.join(map(re.escape, longest_first))})", "", text)


def seconds(cycles: int) -> float:
    return cycles / STEPS_PER_S


def clock(cycle: int) -> str:
    minutes, seconds = divmod(cycle // STEPS_PER_S, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def date(time_s: float) -> str | None:
    is_unix = UNIX_TIMES_S[0] < time_s < UNIX_TIMES_S[1]
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M} UTC" if is_unix else None


FILTERS = {
    function.__name__: function
    for function in (spelt, measure, percent, chance, duration, lead, gap, seconds, clock, date)
}


def environment(*packages: str) -> jinja2.Environment:
    """For the report's templates, and those of other packages that build on them."""
    found = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*map(jinja2.PackageLoader, [*packages, __package__])]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= FILTERS
    return found
