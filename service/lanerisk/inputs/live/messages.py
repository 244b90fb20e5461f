"""Turns one source's messages into samples: by our own names, and by each profile that has a [time] table."""

import json
import logging
import math
import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from lanerisk.errors import InputError
from lanerisk.inputs.csv_reader import column_name
from lanerisk.inputs.live.receivers import Message
from lanerisk.inputs.mapped.row_decoder import MarkerChanges, RowDecoder
from lanerisk.inputs.mapped.timestamps import StampError, Timestamps
from lanerisk.inputs.profile.column_profile import ColumnMap, ColumnProfile, title_of
from lanerisk.inputs.profile.columns import ABSENT
from lanerisk.inputs.profile.values import (
    COLUMNS,
    LATEST_TIME_S,
    MARKER,
    TIME,
    HeldMarker,
    allowed,
    parse_value,
)
from lanerisk.inputs.text import did_you_mean
from lanerisk.samples import Quantity

MOST_KEYS = 5000
"""Of one source. Further ones are ignored."""
_MOST_NAMED = 12

log = logging.getLogger(__name__)


class Content(NamedTuple):
    values: list[tuple[Quantity, float]]
    marker: str | None
    stamp_s: float | None
    """By the sender's clock, if that is in use."""


class MessageReader:
    def __init__(self, address: str, profiles: Sequence[ColumnProfile], *, uses_stamps: bool) -> None:
        self._address, self._uses_stamps = address, uses_stamps
        self._mappers = [_Mapper(profile) for profile in profiles if not profile.time.end]
        self._keys: dict[str, str] = {}
        """All that have come, with their units."""
        self._ours: dict[str, str] = {}
        """The keys that no profile reads and that are a signal table's columns, with those columns."""
        self._said: set[str] = set()

    def read(self, message: Message, units: Mapping[str, str]) -> Content | None:
        """None if it holds nothing that is known. Raises ValueError if it is malformed."""
        # Not msgspec's parser, which refuses the bare NaN that ZeroMQ's send_json writes.
        content = json.loads(message) if isinstance(message, bytes) else message
        if not isinstance(content, Mapping):
            raise ValueError("it is not a JSON object.")
        cells = dict(_flat(content))
        if not cells.keys() <= self._keys.keys() and len(self._keys) < MOST_KEYS:
            self._learn({key: units.get(key, "") for key in cells if key not in self._keys})
        ours = {name: cells[key] for key, name in self._ours.items() if key in cells}
        is_known, marker, stamp = bool(ours), ours.pop(MARKER, None), ours.pop(TIME, None)
        values = {COLUMNS[name]: _value(name, cell) for name, cell in ours.items()}
        stamp_s = _seconds(stamp) if self._uses_stamps and stamp is not None else None
        for mapper in self._mappers:
            if mapper.column_map and not cells.keys().isdisjoint(mapper.column_map.titles):
                stamp_s = mapper.stamp_s(cells, stamp_s) if self._uses_stamps else None
                is_known, marker = True, mapper.marker(cells) or marker
                values |= mapper.values(cells, stamp_s)
                for remark in mapper.decoder.remarks(with_counts=False):
                    self.say_once(remark)
        return Content(sorted(values.items()), _plain(marker), stamp_s) if is_known else None

    def say_once(self, remark: str) -> None:
        if remark not in self._said and len(self._said) < MOST_KEYS:
            self._said.add(remark)
            log.warning("%s: %s", self._address, remark)

    def _learn(self, new: dict[str, str]) -> None:
        self._keys |= new
        mapped: set[str | None] = set()
        for mapper in self._mappers:
            try:
                mapper.fit_to(self._keys, new)
            except InputError as error:
                self.say_once(str(error))
            mapped |= {*mapper.column_map.titles, mapper.time_key} if mapper.column_map else set()
        known = {TIME, MARKER, *COLUMNS}
        self._ours = {
            key: name for key in self._keys if key not in mapped and (name := column_name(key)) in known
        }
        if unused := [key for key in new if key not in mapped and key not in self._ours]:
            names = ", ".join(repr(key[:40]) for key in unused[:_MOST_NAMED])
            more = f" and {len(unused) - _MOST_NAMED} more" * (len(unused) > _MOST_NAMED)
            hints = (did_you_mean(key[:40], COLUMNS) for key in islice(unused, _MOST_NAMED))
            self.say_once(f"no use is made of {names}{more}.{next(filter(None, hints), '')}")
        if TIME in new and not self._uses_stamps:
            self.say_once(f"samples are stamped on arrival. To go by their {TIME}, add --clock samples.")


class _Mapper:
    """One profile, on the keys that a source has sent so far."""

    def __init__(self, profile: ColumnProfile) -> None:
        self._profile, self._names = profile, {*map(column_name, profile.spellings)}
        self._timestamps, self._markers = Timestamps(profile.time), MarkerChanges()
        self.column_map: ColumnMap | None = None
        self.time_key: str | None = None

    def fit_to(self, keys: dict[str, str], new: dict[str, str]) -> None:
        self.time_key = title_of(self._profile.time.signal or "\0", keys)
        if any(column_name(key) in self._names for key in new if key != self.time_key):
            if column_map := self._profile.map_to(keys):
                self.column_map, self.decoder = column_map, RowDecoder(column_map)
            if fault := self._profile.unread([column_map] if column_map else [], keys, "the messages so far"):
                raise fault

    def stamp_s(self, cells: dict[str, object], otherwise_s: float | None) -> float | None:
        if (cell := cells.get(self.time_key or "")) is None:
            return otherwise_s
        try:
            return float(self._timestamps.on_car_clock_s([self._timestamps.nanoseconds(str(cell))])[0])
        except StampError as error:
            raise ValueError(f"the time {error}") from None

    def marker(self, cells: dict[str, object]) -> str | None:
        title = self.column_map and self.column_map.marker
        markers = self._markers.among(np.zeros(1), [str(cells[title] or "")]) if title in cells else []
        return next((marker.text for marker in markers if not isinstance(marker, HeldMarker)), None)

    def values(self, cells: dict[str, object], stamp_s: float | None) -> dict[Quantity, float]:
        row = [
            column.value_of(_text(cells[column.name])) if column.name in cells else ABSENT
            for column in self.decoder.columns
        ]
        samples = self.decoder.decode(
            np.array([time.monotonic() if stamp_s is None else stamp_s]), np.array([row])
        )
        return {Quantity(one): value for _, one, value in samples.tolist() if one in self._profile.quantities}


def _flat(content: Mapping[str, object] | list[object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """{"eye": {"gaze": [1, 2]}} has the keys eye.gaze.0 and eye.gaze.1."""
    for key, value in enumerate(content) if isinstance(content, list) else content.items():
        if isinstance(value, dict | list):
            yield from _flat(value, f"{prefix}{key}."[:200])
        else:
            yield f"{prefix}{key}", value


def _text(cell: object) -> str:
    return "nan" if cell is None else str(cell).strip()


def _value(name: str, cell: object) -> float:
    try:
        return parse_value(COLUMNS[name], _text(cell))
    except ValueError:
        raise ValueError(f"{name} cannot be {cell!r:.60}. Send {allowed(COLUMNS[name])}.") from None


def _seconds(cell: object) -> float:
    try:
        time_s = float(str(cell))
    except ValueError:
        time_s = math.nan
    if not abs(time_s) < LATEST_TIME_S:
        raise ValueError(f"{TIME} cannot be {cell!r:.60}. Send seconds, such as 12.34.")
    return time_s


def _plain(marker: object) -> str | None:
    text = "" if marker is None else " ".join(str(marker).split())
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):  # controls, and halves of a pair
        raise ValueError(f"the marker {text!r:.60} is not plain text.")
    return text or None
