"""A table as ASAM MDF 4.10, through asammdf, which keeps the records in a temporary file meanwhile.

An unknown number is NaN. With the standard's invalidation bits, asammdf would drop it and interpolate, and so
show a calm probability where there was none.
"""

import math
import shutil
import struct
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, BinaryIO

import numpy as np

from lanerisk.outputs.columns import Column, Table

LIBRARY, START = "asammdf", rb"MDF {5}.{8}lanerisk"

_FRAGMENT_BYTES = 4_000_000
_EARLIEST_UNIX_S = 1e8
_CLOCK_SET_S = 1.0
_HISTORY_LINK_AT, _FIRST_LINK_AT = 96, 24
_HISTORY_BYTES = 400


def write(table: Table, file: BinaryIO) -> None:
    import asammdf
    from asammdf.blocks.v4_blocks import FileHistory

    # A list of numbers is no channel that a plotter draws, and each has its plain columns.
    places = [place for place, column in enumerate(table.columns) if column.type != list[float]]
    time_place = [column.name for column in table.columns].index("time_s")
    layout = [[place] for place in places if place != time_place] if table.is_sparse else [places]
    with asammdf.MDF(version="4.10") as mdf:
        mdf.configure(read_fragment_size=_FRAGMENT_BYTES, write_fragment_size=_FRAGMENT_BYTES)
        groups = [_Group(mdf, table.name, [table.columns[place] for place in own]) for own in layout]
        start_s = None
        for rows in table.batches:
            cells = list(zip(*rows, strict=True))
            times_s = np.array(cells[time_place])
            if start_s is None:
                start_s = _start_s(table.start_s, times_s[0])
            times_s = np.round(times_s - start_s, 6)
            for group, own in zip(groups, layout, strict=True):
                if table.is_sparse:
                    column = np.array(cells[own[0]], object)
                    is_sample = column != None  # noqa: E711
                    group.add(times_s[is_sample], [column[is_sample].tolist()])
                else:
                    group.add(times_s, [cells[place] for place in own])
        for group in groups:
            group.name_the_codes()
        mdf.header.start_time = datetime.fromtimestamp(start_s or 0, UTC)
        mdf.identification.program_identification = b"lanerisk"
        history = FileHistory()
        history.comment = _history(table.name)
        mdf.file_history.append(history)
        with NamedTemporaryFile(suffix=".mf4") as named:  # asammdf needs a name, and seeks
            mdf.save(named, compression=2, add_history_block=False)  # deflate, after transposing
            named.seek(0)
            shutil.copyfileobj(named, file)


def is_ours(path: Path, name: str) -> bool:
    """Any program that changes the file adds to its history, whose only entry must be ours."""
    with path.open("rb") as file:

        def link(at: int) -> int:
            file.seek(at)
            return struct.unpack("<q", file.read(8))[0]

        try:
            entry = link(_HISTORY_LINK_AT)
            is_alone = not link(entry + _FIRST_LINK_AT)
            file.seek(link(entry + _FIRST_LINK_AT + 8))
        except struct.error, ValueError, OverflowError:
            return False
        return is_alone and f"<TX>{name}</TX><tool_id>lanerisk<".encode() in file.read(_HISTORY_BYTES)


def _start_s(logs_start_s: float | None, first_s: float) -> float:
    """Viewers lay files side by side by the time since their starts, so the log's is best."""
    if logs_start_s is not None and abs(first_s - logs_start_s) < _EARLIEST_UNIX_S:
        return logs_start_s
    return math.floor(first_s) if first_s > _EARLIEST_UNIX_S else 0


def _history(name: str) -> str:
    return (
        f"<FHcomment><TX>{name}</TX><tool_id>lanerisk</tool_id><tool_vendor>lanerisk</tool_vendor>"
        f"<tool_version>{version('lanerisk')}</tool_version></FHcomment>"
    )


class _Group:
    """Channels that share their times. Text is stored as codes with names, which a plotter can draw."""

    def __init__(self, mdf: Any, name: str, columns: Sequence[Column]) -> None:
        self._mdf, self._name, self._columns = mdf, name, columns
        self._codes = [{word: code for code, word in enumerate(("", *one.words))} for one in columns]
        self._indices: list[int] = []
        self._last_s = math.inf

    def add(self, times_s: np.ndarray, cells: Sequence[Sequence[Any]]) -> None:
        """Where the clock is set back, a new channel group begins, since a group's time must rise."""
        if not len(times_s):
            return
        channels = list(map(_numbers, self._columns, cells, self._codes, strict=True))
        is_set_back = np.diff(times_s, prepend=self._last_s) < -_CLOCK_SET_S
        for first, end in pairwise(sorted({0, *np.flatnonzero(is_set_back), len(times_s)})):
            times, values = times_s[first:end], [channel[first:end] for channel in channels]
            if is_set_back[first]:
                self._begin(times, values)
            else:
                self._mdf.extend(self._indices[-1], [(one, None) for one in (times, *values)])
        self._last_s = times_s[-1]

    def name_the_codes(self) -> None:
        from asammdf.blocks.conversion_utils import from_dict

        for index in self._indices:
            channels = self._mdf.groups[index].channels[1:]
            for channel, column, codes in zip(channels, self._columns, self._codes, strict=True):
                if column.type in (str, list[str]):
                    names = {f"text_{code}": word for word, code in codes.items()}
                    channel.conversion = from_dict({f"val_{code}": code for code in codes.values()} | names)

    def _begin(self, times_s: np.ndarray, values: list[np.ndarray]) -> None:
        from asammdf import Signal

        signals = [
            Signal(samples, times_s, column.unit, column.name, comment=column.meaning)
            for column, samples in zip(self._columns, values, strict=True)
        ]
        self._indices.append(len(self._mdf.groups))
        self._mdf.append(signals, acq_name=self._name, comment=f"lanerisk {self._name}", common_timebase=True)


def _numbers(column: Column, cells: Sequence[Any], codes: dict[str, int]) -> np.ndarray:
    if column.type in (str, list[str]):
        words = (cell or "" for cell in cells) if column.type is str else map(";".join, cells)
        return np.array([codes.setdefault(word, len(codes)) for word in words], np.uint32)
    return np.array(cells, np.int64 if column.type is int else np.float64)
