"""A tracker's or a simulator's table: the few columns that a profile reads, out of hundreds."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np

from lanerisk.inputs.csv_reader import Header
from lanerisk.inputs.mapped.row_decoder import MarkerChanges, Rows, values_of
from lanerisk.inputs.mapped.timestamps import StampError, Timestamps
from lanerisk.inputs.profile.column_profile import ColumnMap, title_of
from lanerisk.inputs.profile.columns import column_of
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import whole_rows
from lanerisk.inputs.text import decoded, text_lines

BATCH_ROWS = 4096

_LINE_END = ord("\n")
_Cells = tuple[Sequence[int], list[Sequence[str]]]
"""Line numbers, and the cells of those lines, column by column."""


def read_rows(recording: Recording, header: Header, column_map: ColumnMap) -> Iterator[Rows]:
    time, columns = column_map.profile.time, [column_of(source) for source in column_map.sources]
    clocks = [title_of(name, header.titles) or name for name in (time.signal, time.end) if name]
    titles = [*clocks, *column_map.titles]
    for title in titles:
        if header.titles.count(title) > 1:
            raise recording.fault(f"there are two columns called {title}. Remove one.", header.line)
    timestamps, markers = Timestamps(time), MarkerChanges(is_list=not columns)
    for lines, cells in cut_columns(recording, header, [*map(header.titles.index, titles)]):
        starts_ns, ends_ns, kept = [], [], []
        for row, cell in enumerate(map(str.strip, cells[0])):
            try:
                start_ns = timestamps.nanoseconds(cell, header.delimiter)
                if time.end:
                    end = cells[1][row].strip()
                    ends_ns.append(timestamps.nanoseconds(end, header.delimiter) if end else start_ns)
                    if ends_ns[-1] < start_ns:
                        raise StampError(f"{cell} lies after its end, {end}. Mend that row.")
            except StampError as error:
                if cell == "0":
                    recording.remark("rows whose FILETIME is 0 are left out.")
                elif not _is_idle([column[row].strip() for column in cells], lines[row] == header.line + 1):
                    raise recording.fault(f"the time {error}", lines[row]) from None
            else:
                starts_ns.append(start_ns)
                kept.append(row)
        if len(kept) < len(lines):
            cells = [[column[row] for row in kept] for column in cells]
        times_s, values = timestamps.on_car_clock_s(starts_ns), np.empty((len(kept), len(columns)))
        for place, column in enumerate(columns):
            values[:, place] = values_of(column, cells[len(clocks) + place], header.delimiter)
        yield Rows(
            times_s,
            values,
            markers.among(times_s, cells[-1]) if column_map.marker else (),
            timestamps.on_car_clock_s(ends_ns) if time.end else None,
        )


def _is_idle(cells: list[str], is_first: bool) -> bool:
    """A row with nothing for us, or the units under the titles."""
    return not any(cells) or (is_first and not any(re.match(r"-?[.,]?\d+([^/\d]|$)", cell) for cell in cells))


def cut_columns(recording: Recording, header: Header, places: list[int]) -> Iterator[_Cells]:
    """The first place is the time's. An irregular block of lines goes to the general CSV reader."""
    blocks, done = recording.line_blocks(), 0
    for block in blocks:
        if done < header.line:
            *above, block = block.split(b"\n", header.line - done)
            done += len(above)
        if not block:
            continue
        if not recording.on_last_line and (cells := _cut_regular(block, header, places)):
            yield range(done + 1, done + 1 + len(cells[0])), cells
            done += len(cells[0])
            continue
        # A quote that is left open may run on into the next block.
        rest = chain([block], blocks if block.count(b'"') % 2 else ())
        text = (line for later in rest for line in text_lines(later))
        rows = whole_rows(recording, text, header, [header.names[places[0]]], after=done)
        while batch := [(line, *(row[at] for at in places)) for line, row in islice(rows, BATCH_ROWS)]:
            lines, *columns = zip(*batch, strict=True)
            yield lines, list(columns)
        done += block.count(b"\n")


def _cut_regular(block: bytes, header: Header, places: list[int]) -> list[Sequence[str]] | None:
    """None unless each line is a row no wider than the header, with a time that begins with a digit."""
    text = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero((text == _LINE_END) | (text == ord(header.delimiter)))
    if b'"' in block:
        ends = _unquoted(text, ends, ord(header.delimiter))
    if not len(ends):
        return None
    lasts = np.flatnonzero(text[ends] == _LINE_END)
    firsts = np.r_[0, lasts[:-1] + 1]
    last_lengths = ends[lasts] - ends[lasts - 1] - 1 - (text[ends[lasts] - 1] == ord("\r"))
    if b"\0" in block or (lasts - firsts + (last_lengths != 0) > len(header.titles)).any():
        return None
    wanted = firsts + np.array(places)[:, None]
    stops = ends[np.minimum(wanted, lasts)]
    starts = np.where(wanted > lasts, stops, np.where(wanted > 0, ends[np.minimum(wanted, lasts) - 1] + 1, 0))
    pieces = [
        block[start:stop] for start, stop in zip(starts.ravel().tolist(), stops.ravel().tolist(), strict=True)
    ]
    joined = str(decoded(b"\n".join(pieces).replace(b"\r", b"")))
    cells, count = joined.split("\n"), len(lasts)
    if '"' in joined:
        cells = [cell.strip().removeprefix('"').removesuffix('"').replace('""', '"') for cell in cells]
    if len(cells) != len(pieces) or not all(cell.lstrip(" -")[:1].isdecimal() for cell in cells[:count]):
        return None
    return [cells[first : first + count] for first in range(0, len(cells), count)]


def _unquoted(text: np.ndarray, ends: np.ndarray, delimiter: int) -> np.ndarray:
    """The ends of cells without those between quotes. Empty unless each quote pairs up within its cell."""
    quotes = np.flatnonzero(text == ord('"'))
    if len(quotes) % 2 or not np.isin(text[quotes[::2] - 1], [delimiter, *b'\n "']).all():
        return ends[:0]
    firsts, stops = ends.searchsorted(quotes).reshape(-1, 2).T
    spans = zip(firsts[firsts < stops].tolist(), stops[firsts < stops].tolist(), strict=True)
    inside = [place for first, stop in spans for place in range(first, stop)]
    return ends[:0] if (text[ends[inside]] == _LINE_END).any() else np.delete(ends, inside)
