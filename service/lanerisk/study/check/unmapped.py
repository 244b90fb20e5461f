"""A table or an MF4 file of signals that no profile reads yet: its titles, its values and its clock."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lanerisk.inputs import tables
from lanerisk.inputs.csv_reader import Header, header_of, plain_number
from lanerisk.inputs.logs.formats import is_log
from lanerisk.inputs.mapped import mf4_channels
from lanerisk.inputs.mapped.files import is_mf4
from lanerisk.inputs.mapped.text_table import cut_columns
from lanerisk.inputs.mapped.timestamps import NS_PER_S, StampError, Timestamps
from lanerisk.inputs.profile.schema import Time
from lanerisk.inputs.profile.units import unit_in_title
from lanerisk.inputs.profile.values import COLUMNS, MARKER
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.text import did_you_mean
from lanerisk.study.check.names import has, words

MOST_ROWS = 500_000
_FIRST_ROWS, _LINES_SEARCHED = 500, 100
_START, _END = "start|begin|onset", "end|stop|offset"
_TIME = rf"\w*time|\w*stamps?|clock|zeit\w*|utc|^t( \w+)?$|^ts$|^(sec|secs|seconds|ms|millis)$|{_START}"
_UNIT_WORDS = {
    "ns": "ns|nanos\\w*",
    "us": "us|usec|micros\\w*",
    "ms": "ms|msec|millis\\w*",
    "s": "s|secs?|seconds",
}


class Unmapped(NamedTuple):
    path: Path
    units: dict[str, str]
    """By title, without the time's."""
    time: dict[str, str]
    time_doubt: str
    cells: Callable[[Sequence[str], int], list[list[str]]]
    """Of these columns, in about so many rows from the first."""

    def first_cells(self, titles: Sequence[str]) -> dict[str, list[str]]:
        return dict(zip(titles, self.cells(titles, 4 * _FIRST_ROWS), strict=True))


def find_unmapped(paths: Sequence[Path]) -> Iterator[Unmapped]:
    for recording in map(Recording, paths):
        head = recording.head()
        if is_mf4(head):
            units = mf4_channels.channel_units(recording)
            if units and not mf4_channels.holds_frames(units):
                yield Unmapped(recording.path, units, {}, "", _channel_reader(recording))
        elif not (is_log(recording.path) or "\0" in head or _is_signal_table(head)):
            yield from _table(recording.path, head)


def numbers_of(cells: Sequence[str]) -> np.ndarray:
    """NaN for each cell that is no number."""
    known = dict.fromkeys(cells, np.nan)
    for cell in known:
        with suppress(ValueError):
            known[cell] = float(plain_number(cell, ";"))
    return np.array([known[cell] for cell in cells])


def _is_signal_table(head: str) -> bool:
    """Not a simulator's, whose `Heading (rad)` reads as ours by chance while most of its signals do not."""
    if not (header := tables.find_header(head)):
        return False
    read = {MARKER, *COLUMNS}.intersection(header.names)
    missed = [name for name in {*header.names} - read if did_you_mean(name, COLUMNS.keys() - read)]
    return len(read) >= max(1, len(missed)) or any(title in COLUMNS for title in header.titles)


def _channel_reader(recording: Recording) -> Callable[[Sequence[str], int], list[list[str]]]:
    return lambda titles, rows: mf4_channels.first_texts(recording, titles, rows)


def _table(path: Path, head: str) -> Iterator[Unmapped]:
    lines = (header_of(line, number) for number, line in enumerate(head.split("\n")[:_LINES_SEARCHED], 1))
    headers = [one for one in lines if len(one.titles) > 1 and any(has(_TIME, words(t)) for t in one.titles)]
    if not headers:
        return
    header = max(headers, key=lambda one: sum(bool(re.match(r"[^\W\d]", title)) for title in one.titles))
    titles = [title for title in header.titles if title and header.titles.count(title) == 1]
    stamps = [title for title in titles if has(_TIME, words(title)) and not has(_END, words(title))]
    clocks = [
        (*clock, -place, title)
        for place, title in enumerate(stamps)
        if (clock := _clock(title, _cells(path, header, [title], _FIRST_ROWS)[0], header.delimiter))
    ]
    if not clocks:
        return
    _, unit, doubt, _, signal = max(clocks, key=lambda clock: (clock[0], clock[3]))
    time = {"signal": signal, "unit": unit}
    if has(_START, words(signal)):
        rest = re.sub(_START, "", words(signal)).split()
        ends = [title for title in titles if has(_END, words(title))]
        time |= (
            {"end": max(ends, key=lambda end: re.sub(_END, "", words(end)).split() == rest)} if ends else {}
        )
    units = {title: unit_in_title(title) for title in titles if title not in (signal, time.get("end"))}
    yield Unmapped(
        path, units, time, doubt, lambda names, rows: _cells(path, header, [signal, *names], rows)[1:]
    )


def _cells(path: Path, header: Header, titles: Sequence[str], rows: int) -> list[list[str]]:
    columns: list[list[str]] = [[] for _ in titles]
    for _, batch in cut_columns(Recording(path), header, [*map(header.titles.index, titles)]):
        for column, cells in zip(columns, batch, strict=True):
            column += map(str.strip, islice(cells, rows - len(column)))
        if len(columns[0]) >= rows:
            break
    return columns


def _clock(title: str, cells: list[str], delimiter: str) -> tuple[int, str, str] | None:
    """How sure the column's unit is, that unit, and the doubt. None if it is no clock."""
    named = next(
        (unit for unit, word in _UNIT_WORDS.items() if has(word, words(title.replace("µ", "u")))), None
    )
    found = []
    for unit in ("filetime", "iso", "s", "ms", "us", "ns"):
        timestamps, stamps_ns = Timestamps(Time(unit=unit)), []
        for cell in cells:
            with suppress(StampError):
                stamps_ns.append(timestamps.nanoseconds(cell, delimiter))
        steps_s = np.diff(stamps_ns) / NS_PER_S
        if len(stamps_ns) <= len(cells) / 2 or (len(steps_s) and not (steps_s > 0).any()):
            continue
        step_s = float(np.median(steps_s[steps_s > 0])) if len(steps_s) else 1.0
        is_glance = has(_START, words(title))
        if 1e9 < np.median(stamps_ns) / NS_PER_S < 2.6e9 and step_s > 1e-5:  # a date from 2001 to 2052
            found.append((3, unit, ""))
        elif unit == named:
            found.append((2, unit, ""))
        elif not named and ((0.1 < step_s <= 100) if is_glance else (0.00051 < step_s <= 0.51)):
            found.append(
                (1, unit, f"Nothing says the unit. With this one, a row comes every {step_s:.3g} s.")
            )
    return max(found, key=lambda clock: clock[0], default=None)
