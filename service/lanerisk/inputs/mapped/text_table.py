"""A tracker's or a simulator's table: the few columns that a profile reads, out of hundreds."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat

import numpy as np

from lanerisk.inputs.csv_reader import Header
from lanerisk.inputs.mapped.row_decoder import MarkerChanges, Rows, values_of
from lanerisk.inputs.mapped.timestamps import StampError, Timestamps
from lanerisk.inputs.profile.column_profile import ColumnMap, title_of
from lanerisk.inputs.profile.columns import column_of
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import whole_rows
from lanerisk.inputs.text import text_lines

BATCH_ROWS = 4096

_UNIT_OF_TIME = re.compile(r"[(\[]?([mnuµ]?s|sec|seconds)[)\]]?", re.IGNORECASE)
_Cells = tuple[Sequence[int], list[Sequence[str]]]
"""Line numbers, and the cells of those lines, column by column."""


def read_rows(recording: Recording, header: Header, column_map: ColumnMap) -> Iterator[Rows]:
    time, columns = column_map.profile.time, [column_of(source) for source in column_map.sources]
    clocks = [title_of(name, header.titles) or name for name in (time.signal, time.end) if name]
    titles = [*clocks, *column_map.titles]
    for title in titles:
        if header.titles.count(title) > 1:
            raise recording.fault(f"there are two columns called {title}. Remove one.", header.line)
    timestamps, markers = Timestamps(time), MarkerChanges()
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
                elif any(column[row].strip() for column in cells) and not _UNIT_OF_TIME.fullmatch(cell):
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


def cut_columns(recording: Recording, header: Header, places: list[int]) -> Iterator[_Cells]:
    """The first place is the time's. From the first irregular block on, the general CSV reader takes over."""
    blocks, done = recording.line_blocks(), 0
    for block in blocks:
        if done < header.line:
            *above, block = block.split(b"\n", header.line - done)
            done += len(above)
        if not block:
            continue
        if recording.on_last_line or not (cells := _cut_regular(block, header, places)):
            rest = (line for later in chain([block], blocks) for line in text_lines(later))
            text, measured = chain(repeat("", done), rest), [header.names[places[0]]]
            rows = whole_rows(recording, text, header._replace(line=done), measured)
            while batch := [(line, *(row[at] for at in places)) for line, row in islice(rows, BATCH_ROWS)]:
                lines, *columns = zip(*batch, strict=True)
                yield lines, list(columns)
            return
        yield range(done + 1, done + 1 + len(cells[0])), cells
        done += len(cells[0])


def _cut_regular(block: bytes, header: Header, places: list[int]) -> list[Sequence[str]] | None:
    """None unless every line has the header's width and a time that begins with a digit."""
    text, width = np.frombuffer(block, np.uint8), len(header.titles)
    is_line_end = text == ord("\n")
    ends = np.flatnonzero(is_line_end | (text == ord(header.delimiter)))
    count = int(np.count_nonzero(is_line_end))
    if len(ends) != count * width or not is_line_end[ends[width - 1 :: width]].all() or b"\0" in block:
        return None
    wanted = (np.arange(count) * width + np.array(places)[:, None]).ravel()
    starts = np.where(wanted > 0, ends[wanted - 1] + 1, 0)
    pieces = [block[start:end] for start, end in zip(starts.tolist(), ends[wanted].tolist(), strict=True)]
    joined = text_lines(b"\n".join(pieces).replace(b"\r", b"")).read()
    cells = joined.split("\n")
    if '"' in joined:
        cells = [cell.strip().removeprefix('"').removesuffix('"').replace('""', '"') for cell in cells]
    if not all(cell.lstrip(" -")[:1].isdecimal() for cell in cells[:count]):
        return None
    return [cells[first : first + count] for first in range(0, len(cells), count)]
