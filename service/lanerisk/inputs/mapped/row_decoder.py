"""Rows of cells in, samples out. Files and live sources share it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lanerisk.inputs.profile.column_profile import ColumnMap, title_of
from lanerisk.inputs.profile.columns import ABSENT, BLANK, LARGEST_NUMBER, MOST_TEXTS, Column, column_of
from lanerisk.inputs.profile.decoder import outputs_of, stack_machine
from lanerisk.inputs.profile.decoder_kernel import OUTPUT, decode_rows
from lanerisk.inputs.profile.formula import Op
from lanerisk.inputs.profile.values import HeldMarker, Marker, is_state
from lanerisk.inputs.text import counted
from lanerisk.samples import SAMPLE, Quantity, Samples

_MOST_NAMED = 8


class Rows(NamedTuple):
    times_s: np.ndarray
    cells: np.ndarray
    """A row for each time, and a column for each of the map's sources."""
    markers: Sequence[Marker] = ()
    ends_s: np.ndarray | None = None


class RowDecoder:
    def __init__(self, column_map: ColumnMap) -> None:
        rules, sources = column_map.rules, column_map.sources
        self.columns = [column_of(source) for source in sources]
        outputs = outputs_of(rules, sources, sources[0].address) if sources else []
        self._state = np.array(outputs, OUTPUT), *stack_machine(rules, sources)
        self._rows_seen = 0
        self._triggers = {one: [*map(sources.index, rule.triggers)] for one, rule in rules.items()}
        self._reads = {
            quantity: sorted(
                {int(step.a) for step in rule.formula.steps if step.op == Op.READ}
                | {sources.index(source) for source in (*rule.triggers, rule.counter) if source}
            )
            for quantity, rule in rules.items()
        }
        self._gaze = column_map.tables.get("gaze")
        self._zones = {
            place: quantity
            for quantity, places in self._triggers.items()
            for place in places
            if is_state(quantity) and self.columns[place].listed and not self.columns[place].is_number
        }
        self._unnamed: list[Counter[float]] = [Counter() for _ in self.columns]

    def decode(self, times_s: np.ndarray, cells: np.ndarray) -> Samples:
        self._count_unnamed(cells)
        samples = np.empty(len(times_s) * len(self._reads), SAMPLE)
        times_s, cells = np.array(times_s, float), np.ascontiguousarray(self._without_idle_blanks(cells))
        count = decode_rows(times_s, cells, self._rows_seen, *self._state, samples)
        self._rows_seen += len(times_s)
        return samples[:count]

    def remarks(self, *, with_counts: bool = True) -> Iterator[str]:
        """On the values so far that the profile gives no meaning."""
        for place, (column, counts) in enumerate(zip(self.columns, self._unnamed, strict=True)):
            if not counts:
                continue
            names = ", ".join(
                f'"{column.texts.get(value) or f"{value:g}"}"' + f" ({counted(count, 'row')})" * with_counts
                for value, count in (counts.most_common() if with_counts else [*counts.items()])[:_MOST_NAMED]
            ) + " and more" * (len(counts) > _MOST_NAMED)
            if place not in self._zones:
                yield f"{column} holds {names} where a number belongs, which is taken as invalid."
            elif self._zones[place] == Quantity.GAZE and self._gaze:
                state = self._gaze.keys.get("otherwise", "unknown")
                yield (
                    f"{column} holds {names}, which the profile does not name, and which count as "
                    f"`{'unknown' if state == 'road' else state}`. Add them to `when` under [gaze]."
                )
            else:
                table = self._zones[place].name.lower()
                yield f"{column} holds {names}, which [{table}] does not name. Add them to its `when`."

    def _without_idle_blanks(self, cells: np.ndarray) -> np.ndarray:
        """An empty cell is no sample, as in a signal table. In a row that has a sample, it is a value.

        A tracker that sees no zone leaves it empty, so gaze is also sampled in a row with nothing else.
        """
        is_blank = cells == BLANK
        if not is_blank.any():
            return cells
        is_filled, is_read = ~is_blank & (cells != ABSENT), np.zeros_like(is_blank)
        for quantity, triggers in self._triggers.items():
            has_sample = is_filled[:, triggers].any(axis=1)
            if any(BLANK in self.columns[place].listed for place in triggers):
                has_sample[:] = True
            elif quantity == Quantity.GAZE and self._gaze and not self._gaze.keys.get("sent_on_change"):
                has_sample |= is_filled[:, self._reads[quantity]].any(axis=1) | ~is_filled.any(axis=1)
            is_read[:, self._reads[quantity]] |= has_sample[:, None]
        return np.where(is_blank & ~is_read, ABSENT, cells)

    def _count_unnamed(self, cells: np.ndarray) -> None:
        for place, (column, counts) in enumerate(zip(self.columns, self._unnamed, strict=True)):
            values = cells[:, place]
            if self._zones.get(place) != Quantity.GAZE:
                values = values[np.abs(values) > LARGEST_NUMBER]
            if len(values) and (place in self._zones or column.is_number) and len(counts) < MOST_TEXTS:
                for value, count in zip(
                    *np.unique(values[np.isfinite(values)], return_counts=True), strict=True
                ):
                    if value not in column.listed and not self._means_nothing(column, value):
                        counts[float(value)] += int(count)

    def _means_nothing(self, column: Column, value: float) -> bool:
        """A flag that is off. Among zones that is a zone too, unless `otherwise` gives it a meaning."""
        keys = self._gaze.keys if self._gaze else {}
        if "otherwise" not in keys and title_of(keys.get("signal", "\0"), [column.name]):
            return value == BLANK
        return value in (0, BLANK) or column.texts.get(value, "").lower() in ("off", "none", "no")


def values_of(column: Column, cells: Sequence[str], delimiter: str = ",") -> np.ndarray:
    with suppress(ValueError):  # nearly every column of numbers takes this short way
        if column.is_number:
            numbers = np.array(cells, float)
            return np.where(np.abs(numbers) <= LARGEST_NUMBER, numbers, np.nan)
    values = {cell: column.value_of(cell, delimiter) for cell in dict.fromkeys(cells)}
    return np.fromiter(map(values.__getitem__, cells), float, len(cells))


class MarkerChanges:
    """A marker that fills every row of a stretch is one marker. Nothing, or 0, is none."""

    def __init__(self, *, is_list: bool = False) -> None:
        """In a list of markers, with no signals, each row is one."""
        self._last, self._is_list = "", is_list

    def among(self, times_s: np.ndarray, cells: Sequence[str]) -> list[Marker]:
        """The last row's is given even if it is held, so that the file's next part can carry it on."""
        markers, last_row = [], len(cells) - 1
        for row, cell in enumerate(cells):
            is_new = cell != self._last
            if (is_new or row == last_row) and (text := " ".join(cell.split())) not in (
                "",
                "0",
                "0.0",
                "nan",
            ):
                text = text.removesuffix(".0") if text[:-2].isdecimal() else text
                markers.append((Marker if is_new else HeldMarker)(float(times_s[row]), text))
            self._last = "" if self._is_list else cell
        return markers
