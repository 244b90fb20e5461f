"""Results and signal tables as pandas DataFrames, and back."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from lanerisk.inputs.profile.values import COLUMNS, INVALID, MARKER, STATE_WORDS, TIME, Marker, is_state
from lanerisk.inputs.tables import starts_row
from lanerisk.outputs.columns import Column, Table
from lanerisk.samples import Quantity, Samples

_BATCH_ROWS = 16_384


def result_frame(table: Table) -> pd.DataFrame:
    """Each batch becomes arrays at once, so that no Python object is kept for a number."""
    pieces: list[list[np.ndarray]] = [[_array(column, ())] for column in table.columns]
    for rows in filter(None, table.batches):
        for own, column, cells in zip(pieces, table.columns, zip(*rows, strict=True), strict=True):
            own.append(_array(column, cells))
    columns = zip(table.columns, map(np.concatenate, pieces), strict=True)
    return pd.DataFrame({column.name: _typed(column, cells) for column, cells in columns}, copy=False)


def _array(column: Column, cells: Sequence[Any]) -> np.ndarray:
    if column.type == list[str]:
        cells = [*map(";".join, cells)]
    return np.array(cells, column.type) if column.type in (float, int) else np.fromiter(cells, object)


def _typed(column: Column, cells: np.ndarray) -> Any:
    if column.words:  # all of them, so that `== "alert"` works on a calm drive, and frames concatenate
        return pd.Categorical(cells, [*column.words, *sorted({*cells} - {*column.words, None})])
    if column.type in (bool, str, list[str]):
        return pd.array(cells, "boolean" if column.type is bool else "string")
    return cells


def signal_frame(samples: Samples, markers: Sequence[Marker]) -> pd.DataFrame:
    times_s, quantities, values = samples["time_s"], samples["quantity"], samples["value"]
    starts = starts_row(samples)
    rows, cells = starts.cumsum() - 1, np.full((len(Quantity), starts.sum()), np.nan)
    cells[quantities, rows] = values
    signals = {name: _signal(quantity, cells[quantity]) for name, quantity in COLUMNS.items()}
    frame = pd.DataFrame({TIME: times_s[starts], **signals}, copy=False)

    invalid, names = defaultdict(list), [*COLUMNS]
    for row, quantity in zip(rows[np.isnan(values)], quantities[np.isnan(values)], strict=True):
        invalid[row].append(names[quantity])
    if invalid:
        frame[INVALID] = pd.Series({row: ";".join(own) for row, own in invalid.items()}, dtype="string")
    if markers:  # each in a row of its own, ahead of the first sample that is later
        notes = pd.DataFrame(markers, columns=[TIME, MARKER]).astype({MARKER: "string"})
        notes.index = np.maximum.accumulate(frame[TIME].to_numpy()).searchsorted(notes[TIME], "right") - 0.5
        frame = pd.concat([frame, notes]).sort_index(kind="stable", ignore_index=True)
    return frame


def _signal(quantity: Quantity, values: np.ndarray) -> Any:
    if words := STATE_WORDS.get(quantity):
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), words)
    return pd.arrays.BooleanArray(values == 1, np.isnan(values)) if is_state(quantity) else values


def table_text(frame: pd.DataFrame) -> str:
    """As CSV, so that a DataFrame is read, mapped and joined by the same code as a file."""
    frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame)
    pieces = (_rows(frame.iloc[first : first + _BATCH_ROWS]) for first in range(0, len(frame), _BATCH_ROWS))
    return "".join(map(_csv, chain([[[str(name) for name in frame if name != INVALID]]], pieces)))


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _rows(frame: pd.DataFrame) -> Iterable[Iterable[Any]]:
    columns = [(str(name), _cells(column)) for name, column in frame.items() if name != INVALID]
    if INVALID in frame:
        for name, cells in columns:
            cells[frame[INVALID].astype("string").str.contains(name, regex=False, na=False)] = "nan"
    return zip(*(cells.tolist() for _, cells in columns), strict=True)


def _cells(column: pd.Series) -> np.ndarray:
    cells, is_given = np.full(len(column), "", object), column.notna().to_numpy()
    given = column[is_given].tolist()
    if given and column.dtype.kind == "f":  # JSON prints numbers ten times faster than `to_csv`
        given = msgspec.json.encode(given).decode()[1:-1].split(",")
    cells[is_given] = np.fromiter(given, object)
    return cells
