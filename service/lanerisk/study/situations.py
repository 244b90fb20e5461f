"""The table that `predict` reads, and writes again with its forecasts."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from lanerisk.driver.policy import FASTEST_MPS, SLOWEST_MPS
from lanerisk.errors import InputError
from lanerisk.forecast.predictor import COLUMNS, SITUATION
from lanerisk.forecast.types import Forecast
from lanerisk.inputs.csv_reader import HEAD_CHARACTERS, Header, find_header, plain_number, rows_of, table_text
from lanerisk.inputs.plain_csv import plain_cells
from lanerisk.jit.decorators import Floats, Mask, Record
from lanerisk.outputs.columns import Column, Table, risk_columns, unit_of
from lanerisk.outputs.spreadsheet import guarded

_RANGES = {
    "speed_mps": (SLOWEST_MPS, FASTEST_MPS),
    "curvature_1pm": (-0.1, 0.1),
    "offset_m": (-10, 10),
    "heading_rad": (-0.5, 0.5),
    "steering_rad": (-15, 15),
    "believed_offset_m": (-10, 10),
    "believed_heading_rad": (-0.5, 0.5),
    "eyes_off_s": (0, 3600),
    "lane_width_m": (1, 20),
}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_BATCH_ROWS = 4096


class Situations(NamedTuple):
    names: list[str]
    columns: list[Sequence[str]]
    values: Record
    """Rows of SITUATION."""


def read_situations(path: Path) -> Situations:
    text = table_text(path)
    header = find_header(text[:HEAD_CHARACTERS], COLUMNS)
    names = header.names
    if wrong := [column for column in COLUMNS if names.count(column) != 1]:
        raise InputError(
            f"{path} needs exactly one column for each of: {', '.join(wrong)}. Check its header."
        )
    titles = [name if name in COLUMNS else own for name, own in zip(names, header.titles, strict=True)]
    if columns := _plain_columns(text, header):
        values, is_wrong = _values(columns, names)
        if not is_wrong.any():
            return Situations(titles, columns, values)

    if not (rows := rows_of(text, header, path, COLUMNS)):
        raise InputError(f"{path} has no rows under its header. Add one for each situation.")
    cells = islice(zip(*rows.values(), strict=False), len(names))
    columns = [_with_points(column, header.delimiter) for column in cells]
    values, is_wrong = _values(columns, names)
    if is_wrong.any():
        row, place = np.argwhere(is_wrong)[0]
        name = COLUMNS[place]
        lowest, highest = _RANGES[name]
        raise InputError(
            f'{path}, line {list(rows)[row]}: {name} cannot be "{columns[names.index(name)][row]}". '
            f"Write a number from {lowest:g} to {highest:g}."
        )
    return Situations(titles, columns, values)


def _plain_columns(text: str, header: Header) -> list[Sequence[str]] | None:
    body = "".join(text.split("\n", header.line)[header.line :]).rstrip("\n")
    if not body or not (cells := plain_cells(f"{body}\n".encode(), header)):
        return None
    grid = np.full((len(header.names), cells.row_count), "", object)
    grid[cells.columns, cells.rows] = cells.texts
    columns = grid.tolist()
    return columns if header.delimiter == "," else [_with_points(one, header.delimiter) for one in columns]


def _values(columns: list[Sequence[str]], names: list[str]) -> tuple[Record, Mask]:
    """Rows of SITUATION, and which of their fields are out of range."""
    numbers = np.column_stack([_numbers(columns[names.index(name)]) for name in COLUMNS])
    lowest, highest = np.transpose([_RANGES[name] for name in COLUMNS])
    return numbers.view(SITUATION)[:, 0], ~((lowest <= numbers) & (numbers <= highest))


def write_forecasts(situations: Situations, forecasts: Record, file: TextIO) -> None:
    names, kept = situations.names, _kept(situations)
    file.write(",".join([*(_quoted(guarded(names[index])) for index in kept), *Forecast._fields]) + "\n")
    own = [
        situations.columns[index] if names[index] in COLUMNS else _as_text(situations.columns[index])
        for index in kept
    ]
    line = ",".join(["%s"] * len(own) + ["%.6g"] * len(Forecast._fields)) + "\n"
    for first in range(0, len(forecasts), _BATCH_ROWS):
        rows = slice(first, first + _BATCH_ROWS)
        cells = (
            *(column[rows] for column in own),
            *(forecasts[name][rows].tolist() for name in Forecast._fields),
        )
        file.write("".join(map(line.__mod__, zip(*cells, strict=True))))


def _as_text(cells: Sequence[str]) -> Sequence[str]:
    """A user's own column, in which nothing may run as a formula."""
    is_text = np.isnan(_numbers(cells)).tolist()
    return [_quoted(guarded(cell)) if text else cell for cell, text in zip(cells, is_text, strict=True)]


def forecast_table(situations: Situations, forecasts: Record) -> Table:
    """The user's own columns stay text, so that an ID such as 007 stays as it is."""
    kept = [(situations.names[index], situations.columns[index]) for index in _kept(situations)]
    columns = [
        Column(name, float, unit_of(name)) if name in COLUMNS else Column(name, str) for name, _ in kept
    ]
    described = {column.name: column for column in risk_columns()}
    own = (map(float, cells) if name in COLUMNS else (cell or None for cell in cells) for name, cells in kept)
    rows = zip(*own, *(forecasts[name].tolist() for name in Forecast._fields), strict=True)
    return Table(
        "forecasts", [*columns, *map(described.__getitem__, Forecast._fields)], ([[*row]] for row in rows)
    )


def _kept(situations: Situations) -> list[int]:
    """Forecasts from an earlier run are replaced."""
    return [index for index, name in enumerate(situations.names) if name and name not in Forecast._fields]


def _with_points(cells: Sequence[str], delimiter: str) -> Sequence[str]:
    """Numbers get a decimal point and an ASCII minus, and other cells stay as they are."""
    if _look_like_numbers(cells):
        return cells
    return [number if _NUMBER.fullmatch(number := plain_number(cell, delimiter)) else cell for cell in cells]


def _numbers(cells: Sequence[str]) -> Floats:
    """NaN for a cell that is not a number."""
    with suppress(ValueError):
        if _look_like_numbers(cells):
            return np.fromiter(map(float, cells), float, len(cells))
    return np.array([float(cell) if _NUMBER.fullmatch(cell) else math.nan for cell in cells])


def _look_like_numbers(cells: Sequence[str]) -> bool:
    return not "".join(cells).encode().translate(None, b"0123456789+-.eE")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\r\n]', text) else text
