"""The decoded channels of an MF4 file, as rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from lanerisk.inputs.logs.mf4 import open_mf4
from lanerisk.inputs.mapped.row_decoder import MarkerChanges, Rows, values_of
from lanerisk.inputs.mapped.timestamps import NS_PER_S, StampError, Timestamps
from lanerisk.inputs.merge import merge
from lanerisk.inputs.profile.column_profile import ColumnMap, title_of
from lanerisk.inputs.profile.columns import ABSENT, LARGEST_NUMBER, Column, column_of
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.text import decoded

_BLOCK_RECORDS = 100_000


def channel_units(recording: Recording) -> dict[str, str]:
    with open_mf4(Recording(recording.path)) as (mdf, _):
        return {
            name: mdf.get_channel_unit(None, *places[0]) for name, places in _channels(mdf).items() if places
        }


def holds_frames(names: Iterable[str]) -> bool:
    return any("CAN_DataFrame" in name for name in names)


def first_texts(recording: Recording, names: Sequence[str], count: int) -> list[list[str]]:
    with open_mf4(Recording(recording.path)) as (mdf, _):
        channels = _channels(mdf)
        signals = mdf.select([(None, *channels[name][0]) for name in names], record_count=count)
        return [_texts(signal.samples) if signal.samples.ndim == 1 else [] for signal in signals]


def read_rows(recording: Recording, column_map: ColumnMap) -> Iterator[Rows]:
    """Each channel comes at the times of its own group."""
    columns = [column_of(source) for source in column_map.sources]
    with open_mf4(recording) as (mdf, _):
        channels, timestamps = _channels(mdf), Timestamps(column_map.profile.time)
        stamp = title_of(column_map.profile.time.signal or "\0", channels)
        for name in column_map.titles:
            if len(channels[name]) > 1:
                raise recording.fault(f"{len(channels[name])} of its channels are called {name}. Keep one.")

        def read(name: str) -> Iterator[tuple[np.ndarray, Any]]:
            group, index = channels[name][0]
            clocks = [(None, *place) for place in channels.get(stamp or "", ()) if place[0] == group]
            for first in range(0, mdf.groups[group].channel_group.cycles_nr, _BLOCK_RECORDS):
                block = {"record_offset": first, "record_count": _BLOCK_RECORDS, "raw": True}
                signal, *clock = mdf.select([(None, group, index), *clocks[:1]], **block)
                if clock:
                    stamps_ns = [timestamps.nanoseconds(cell) for cell in _texts(clock[0].physical().samples)]
                else:
                    start_ns = round(mdf.header.start_time.timestamp() * 1e6) * 1000
                    stamps_ns = np.rint(signal.timestamps * NS_PER_S).astype(np.int64) + start_ns
                yield timestamps.on_car_clock_s(stamps_ns), signal

        def cells(place: int) -> Iterator[np.ndarray]:
            for times_s, signal in read(columns[place].name):
                if signal.samples.ndim > 1 or signal.samples.dtype.names:
                    raise recording.fault(f"{signal.name} is an array or a structure. Name a plain channel.")
                batch = np.empty(len(times_s), [("time_s", float), ("place", int), ("value", float)])
                batch["time_s"], batch["place"], batch["value"] = (
                    times_s,
                    place,
                    _values(columns[place], signal),
                )
                yield batch

        try:
            changes, none = MarkerChanges(), (np.empty(0), np.empty((0, len(columns))))
            for times_s, signal in read(column_map.marker) if column_map.marker else ():
                yield Rows(*none, changes.among(times_s, _texts(signal.physical().samples)))
            for batch in merge({str(place): cells(place) for place in range(len(columns))}, math.inf):
                is_first = np.diff(batch["time_s"], prepend=np.nan) != 0
                values = np.full((is_first.sum(), len(columns)), ABSENT)
                values[is_first.cumsum() - 1, batch["place"]] = batch["value"]
                yield Rows(batch["time_s"][is_first], values)
        except StampError as error:
            raise recording.fault(f"the time in {stamp} {error}") from None


def _channels(mdf: Any) -> dict[str, list[tuple[int, int]]]:
    """Where each name is. Masters and the channels of empty groups are left out."""
    return {
        name: [
            (group, index)
            for group, index in dict.fromkeys(places)
            if mdf.groups[group].channel_group.cycles_nr and index != mdf.masters_db.get(group)
        ]
        for name, places in mdf.channels_db.items()
    }


def _values(column: Column, signal: Any) -> np.ndarray:
    """A value that has a name can be listed by that, or by its raw number."""
    physical = signal.physical().samples
    if physical.dtype.kind in "biuf":
        values = physical.astype(float)
        values[~(np.abs(values) <= LARGEST_NUMBER)] = np.nan
    else:
        values = values_of(column, _texts(physical))
        if signal.samples.dtype.kind in "iuf":
            values = np.where(np.isin(signal.samples, [*column.listed]), signal.samples, values)
    return values if signal.invalidation_bits is None else np.where(signal.invalidation_bits, np.nan, values)


def _texts(samples: np.ndarray) -> list[str]:
    cells = [] if samples.dtype.names else samples.tolist()
    texts = {cell: str(decoded(cell) if isinstance(cell, bytes) else cell) for cell in dict.fromkeys(cells)}
    return [texts[cell] for cell in cells]
