"""The table that `predict` reads, and writes again with its forecasts."""

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from lanerisk.driver.policy import FASTEST_MPS, SLOWEST_MPS
from lanerisk.errors import InputError
from lanerisk.forecast.predictor import COLUMNS, SITUATION
from lanerisk.forecast.types import Forecast
from lanerisk.inputs.csv_reader import plain_number, read_rows
from lanerisk.jit.decorators import Record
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


class Situations(NamedTuple):
    names: list[str]
    rows: list[list[str]]
    values: Record
    """Rows of SITUATION."""


def read_situations(path: Path) -> Situations:
    sheet = read_rows(path, COLUMNS, measured=COLUMNS)
    header, rows = sheet.header, sheet.rows
    names = header.names
    if wrong := [column for column in COLUMNS if names.count(column) != 1]:
        raise InputError(
            f"{path} needs exactly one column for each of: {', '.join(wrong)}. Check its header."
        )
    kept, values = [], []
    for line, cells in rows.items():
        kept.append([_plain(cell, header.delimiter) for cell in cells[: len(names)]])
        values.append(
            [_value(kept[-1][names.index(column)], column, f"{path}, line {line}") for column in COLUMNS]
        )
    if not kept:
        raise InputError(f"{path} has no rows under its header. Add one for each situation.")
    return Situations(
        [name if name in COLUMNS else own for name, own in zip(names, header.titles, strict=True)],
        kept,
        np.array(values).view(SITUATION)[:, 0],
    )


def write_forecasts(situations: Situations, forecasts: Record, file: TextIO) -> None:
    kept = _kept(situations)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*(guarded(situations.names[index]) for index in kept), *Forecast._fields])
    for cells, forecast in zip(situations.rows, forecasts.tolist(), strict=True):
        own = (cells[index] for index in kept)
        own = (cell if _NUMBER.fullmatch(cell) else guarded(cell) for cell in own)
        writer.writerow([*own, *(f"{p:.6g}" for p in forecast)])


def forecast_table(situations: Situations, forecasts: Record) -> Table:
    """The user's own columns stay text, so that an ID such as 007 stays as it is."""
    kept = [(index, situations.names[index]) for index in _kept(situations)]
    columns = [
        Column(name, float, unit_of(name)) if name in COLUMNS else Column(name, str) for _, name in kept
    ]
    described = {column.name: column for column in risk_columns()}
    rows = (
        [
            *(float(cells[index]) if name in COLUMNS else cells[index] or None for index, name in kept),
            *forecast,
        ]
        for cells, forecast in zip(situations.rows, forecasts.tolist(), strict=True)
    )
    return Table(
        "forecasts", [*columns, *map(described.__getitem__, Forecast._fields)], ([row] for row in rows)
    )


def _kept(situations: Situations) -> list[int]:
    """Forecasts from an earlier run are replaced."""
    return [index for index, name in enumerate(situations.names) if name and name not in Forecast._fields]


def _plain(cell: str, delimiter: str) -> str:
    return number if _NUMBER.fullmatch(number := plain_number(cell, delimiter)) else cell


def _value(cell: str, column: str, place: str) -> float:
    lowest, highest = _RANGES[column]
    value = float(cell) if _NUMBER.fullmatch(cell) else math.nan
    if not lowest <= value <= highest:
        raise InputError(
            f'{place}: {column} cannot be "{cell}". Write a number from {lowest:g} to {highest:g}.'
        )
    return value
