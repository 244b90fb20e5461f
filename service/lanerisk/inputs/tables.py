"""Signal tables: CSV with a time and a column for each quantity, as we or a spreadsheet saved it."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import TextIO

import numpy as np

from lanerisk.inputs import csv_reader
from lanerisk.inputs.csv_reader import Header, data_rows, plain_number
from lanerisk.inputs.merge import SET_BACK_S
from lanerisk.inputs.plain_csv import plain_cells
from lanerisk.inputs.profile.values import (
    COLUMNS,
    LATEST_TIME_S,
    MARKER,
    TIME,
    HeldMarker,
    Marker,
    allowed,
    format_value,
    is_state,
    parse_value,
)
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.text import did_you_mean, text_lines
from lanerisk.samples import SAMPLE, Quantity, Samples

BATCH_SAMPLES = 16_384


_BATCH_ROWS = 256
_JITTER_S = 0.005
_KNOWN = TIME, MARKER, *COLUMNS
_ROUNDED_TIME = re.compile(r"\d[.,]\d{0,8}E\+(09|1\d)")


def find_header(head: str) -> Header | None:
    """None unless this is the start of a signal table."""
    header = csv_reader.find_header(head, _KNOWN)
    return header if TIME in header.names else None


def quantities_of(header: Header) -> set[Quantity]:
    return {COLUMNS[name] for name in header.names if name in COLUMNS}


def read_table(
    recording: Recording, header: Header, on_marker: Callable[[Marker], None]
) -> Iterator[Samples]:
    _check_columns(recording, header)
    for batch in filter(len, _batches(recording, header, on_marker)):
        require_order(recording, batch["time_s"], TIME)
        yield batch


def require_order(recording: Recording, times_s: np.ndarray, column: str) -> None:
    steps_s = np.diff(times_s)
    if np.sum(steps_s < -_JITTER_S) > max(1, np.count_nonzero(steps_s) / 4):
        raise recording.fault(
            f"its rows are not in order of time. If {column} holds two clocks, or the differences between "
            "rows, give every row its time on one clock. Otherwise sort the rows, smallest first."
        )


def write_table(batches: Iterable[Samples], file: TextIO) -> None:
    file.write(",".join([TIME, *COLUMNS]) + "\n")
    for rows in table_rows(batches, repr, format_value, ""):
        file.writelines(",".join(row) + "\n" for row in rows)


def starts_row(samples: Samples) -> np.ndarray:
    """Samples of one time share a row wherever reading it back gives them in the same order."""
    return (np.diff(samples["time_s"], prepend=np.nan) != 0) | (np.diff(samples["quantity"], prepend=0) <= 0)


def table_rows[Cell](
    batches: Iterable[Samples],
    time_cell: Callable[[float], Cell],
    value_cell: Callable[[Quantity, float], Cell],
    empty: Cell,
) -> Iterator[list[list[Cell]]]:
    rows: list[list[Cell]] = []
    last, blank = np.empty(0, SAMPLE), [empty] * len(COLUMNS)
    for batch in filter(len, batches):
        starts = starts_row(np.concatenate([last, batch]))[len(last) :]  # a row may span two batches
        for (time_s, quantity, value), is_first in zip(batch.tolist(), starts.tolist(), strict=True):
            if is_first:
                if len(rows) >= _BATCH_ROWS:
                    yield rows
                    rows = []
                rows.append([time_cell(time_s), *blank])
            rows[-1][1 + quantity] = value_cell(quantity, value)
        last = batch[-1:].copy()
    yield rows


def _check_columns(recording: Recording, header: Header) -> None:
    if "p_departure" in header.names:
        raise recording.fault("this is a table of results. Give the log or signal table that it came from.")
    if not quantities_of(header) and MARKER not in header.names:
        raise recording.fault(f"no column is a known signal. Use {', '.join(COLUMNS)}.", header.line)
    for name in dict.fromkeys(header.names):
        if name in _KNOWN and header.names.count(name) > 1:
            raise recording.fault(f"there are two columns called {name}. Remove one.", header.line)
        if name and name not in _KNOWN:
            recording.remark(f"the column {name} is not used.{did_you_mean(name, _KNOWN)}")


def _batches(recording: Recording, header: Header, on_marker: Callable[[Marker], None]) -> Iterator[Samples]:
    """In bulk while the blocks are plain, and row by row from the first that is not."""
    blocks, lines_read = recording.line_blocks(), 0
    for block in blocks:
        body = block if lines_read else b"".join(block.splitlines(keepends=True)[header.line :])
        samples = _plain_samples(body, header) if body and not recording.on_last_line else None
        if samples is None:
            lines = chain.from_iterable(map(text_lines, chain([block], blocks)))
            rows = whole_rows(recording, lines, header, (TIME, *COLUMNS), lines_read)
            yield from (np.array(batch, SAMPLE) for batch in _samples(recording, rows, header, on_marker))
            return
        lines_read = (lines_read or header.line) + body.count(b"\n")
        yield from np.split(samples, range(BATCH_SAMPLES, len(samples), BATCH_SAMPLES))


def _plain_samples(lines: bytes, header: Header) -> Samples | None:
    """None if a row needs a closer look: it has a marker, a fault, or a time that may have been rounded."""
    if not (cells := plain_cells(lines, header)):
        return None
    quantities = np.array([COLUMNS.get(name, -1) for name in header.names])[cells.columns]
    times, values = cells.texts[cells.columns == header.names.index(TIME)], np.empty(len(quantities))
    has_marker = MARKER in header.names and header.names.index(MARKER) in cells.columns
    if has_marker or len(times) < cells.row_count or "E" in "".join(times):
        return None
    try:
        times_s = _numbers(times, lambda cell: _parse_time(cell, header))
        for quantity in quantities_of(header):
            own, parse = np.flatnonzero(quantities == quantity), _parser(quantity, header.delimiter)
            texts = cells.texts[own]
            values[own] = [*map(parse, texts)] if is_state(quantity) else _numbers(texts, parse)
    except ValueError:
        return None
    if not (np.abs(times_s) < LATEST_TIME_S).all():
        return None
    used = np.flatnonzero(quantities >= 0)
    used = used[np.argsort(cells.rows[used] * len(Quantity) + quantities[used], kind="stable")]
    samples = np.empty(len(used), SAMPLE)
    samples["time_s"], samples["quantity"] = times_s[cells.rows[used]], quantities[used]
    samples["value"] = values[used]
    return samples


def _numbers(texts: np.ndarray, parse: Callable[[str], float]) -> np.ndarray:
    """`parse` is only needed for a decimal comma, or a word for an invalid value."""
    try:
        numbers = texts.astype(float)
    except ValueError:
        return np.fromiter(map(parse, texts), float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _samples(
    recording: Recording,
    rows: Iterable[tuple[int, list[str]]],
    header: Header,
    on_marker: Callable[[Marker], None],
) -> Iterator[list[tuple[float, int, float]]]:
    """A batch also ends where the clock is set back, or the next markers would fall among its samples."""
    names = header.names
    columns = [
        (int(quantity), names.index(quantity.name.lower()), _parser(quantity, header.delimiter))
        for quantity in sorted(quantities_of(header))
    ]
    time_column = names.index(TIME)
    marker_column = names.index(MARKER) if MARKER in names else None
    samples: list[tuple[float, int, float]] = []
    text_above = ""
    for line, row in rows:
        quantity, cell = None, row[time_column].strip()
        try:
            time_s = _parse_time(cell, header)
            if len(samples) >= BATCH_SAMPLES or (len(samples) > 100 and time_s < samples[-1][0] - SET_BACK_S):
                yield samples
                samples = []
            for quantity, column, parse in columns:
                if cell := row[column].strip():
                    samples.append((time_s, quantity, parse(cell)))
        except ValueError:
            if recording.on_last_line and cell == row[-1].strip() and line > header.line + 1:
                recording.lose_lines(line)
                break
            raise recording.fault(_complaint(quantity, cell), line) from None
        if marker_column is not None:
            if text := row[marker_column].strip():
                # A row without samples is there for its marker.
                is_held = text == text_above and any(row[column].strip() for _, column, _ in columns)
                on_marker((HeldMarker if is_held else Marker)(time_s, text))
            text_above = text
    yield samples


def _parser(quantity: Quantity, delimiter: str) -> Callable[[str], float]:
    def parse(cell: str) -> float:
        return parse_value(quantity, plain_number(cell, delimiter))

    def parse_number(cell: str) -> float:
        """Nearly every cell is a plain number, and takes the short way."""
        try:
            number = float(cell if delimiter == "," else cell.replace(",", "."))
        except ValueError:
            return parse(cell)
        return number if math.isfinite(number) else math.nan

    return lru_cache(parse) if is_state(quantity) else parse_number


def whole_rows(
    recording: Recording, lines: Iterable[str], header: Header, measured: Collection[str], after: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row of data with its line number, at least as wide as the header."""
    width, is_ragged = len(header.names), False
    for line, row in data_rows(lines, header, recording.path, measured, after):
        is_short = len(row) < width
        if "\0" in "".join(row) or (recording.on_last_line and (recording.is_cut or is_short > is_ragged)):
            recording.lose_lines(line)
        else:
            is_ragged |= is_short
            yield line, row + [""] * (width - len(row)) if is_short else row


def _parse_time(cell: str, header: Header) -> float:
    time_s = float(cell if cell.replace(".", "", 1).isdecimal() else plain_number(cell, header.delimiter))
    if not abs(time_s) < LATEST_TIME_S or ("E" in cell and _ROUNDED_TIME.fullmatch(cell)):
        raise ValueError(cell)
    return time_s


def _complaint(quantity: int | None, cell: str) -> str:
    if quantity is not None:
        return f'{Quantity(quantity).name.lower()} cannot be "{cell}". Write {allowed(Quantity(quantity))}.'
    if _ROUNDED_TIME.fullmatch(cell):
        return f"the time {cell} has been rounded. Show all its digits in the spreadsheet, and save it again."
    if cell.strip("[()]").lower() in ("s", "sec", "seconds", "ms"):
        return "this is a row of units. Remove it, if each column is in the unit that its name says."
    if cell.replace(".", "", 1).isdecimal():
        return f"the time {cell} seems to be in milliseconds or a shorter unit. Give the clock in seconds."
    return f'{TIME} cannot be "{cell}". Give every row a time in seconds, such as 12.34.'
