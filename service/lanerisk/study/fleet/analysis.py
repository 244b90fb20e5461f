"""Sums a drive up as it is replayed, and writes the two tables for analysis."""

import csv
import logging
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple

from lanerisk.message import Risk
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import Kind, table_of
from lanerisk.outputs.spreadsheet import guarded
from lanerisk.playback.player import Listeners, Playback
from lanerisk.setup import Setup
from lanerisk.study.events.account import Account, EventLog
from lanerisk.study.fleet.markers import MarkerLog, Span
from lanerisk.study.fleet.periods import Meter, Period, cycles_of
from lanerisk.study.fleet.warning_outcomes import WarningOutcome, outcome_row

PERIODS = table_of("our table of drives", Period.__struct_fields__)
WARNINGS = table_of("our table of warnings", WarningOutcome.__struct_fields__)

log = logging.getLogger(__name__)


class Summary(NamedTuple):
    periods: list[Period]
    """The whole drive comes first."""
    warnings: list[WarningOutcome]


class Analyst:
    def __init__(self, drive: str, setup: Setup) -> None:
        self.drive, self.setup = drive, setup
        self.events, self.markers = EventLog(setup.profile.vehicle, setup.config.horizon), MarkerLog()
        self.note = self.markers.note
        self._cycles = [cycles_of([])]

    def replay(
        self, playback: Playback, on_progress: Callable[[int], None] | None = None, **options: Any
    ) -> Iterator[list[Risk]]:
        listeners = Listeners(on_progress, on_marker=self.note, on_samples=self.events.add_samples)
        return self.watch(playback.risks(listeners, **options))

    def watch(self, batches: Iterable[list[Risk]]) -> Iterator[list[Risk]]:
        """Passes the batches on. A marker must be noted before the batch that reaches its time."""
        for risks in batches:
            self.markers.add(risks)
            self.events.add_risks(risks)
            self._cycles.append(cycles_of(risks))
            yield risks

    @cached_property
    def account(self) -> Account:
        """Once the drive has been watched to its end."""
        return self.events.account()

    @cached_property
    def meter(self) -> Meter:
        if missed := self.markers.missed():
            question = "Are the markers on the log's clock?"
            log.warning("%s: the period of marker %r holds no cycle. %s", self.drive, missed[0], question)
        self._cycles = [np.concatenate(self._cycles)]
        return Meter(self._cycles[0], self.account)

    @property
    def period_starts(self) -> list[int]:
        """The first cycle of each marked period."""
        return [span.cycles.start for span in self.markers.periods()]

    def summary(self) -> Summary:
        periods = [
            self.meter.measure(span.cycles, Period(drive=self.drive, period=number, marker=span.marker))
            for number, span in enumerate([Span("", range(self.events.cycles)), *self.markers.periods()])
        ]
        starts = self.period_starts
        warnings = [
            outcome_row(one, periods[bisect_right(starts, one.start)]) for one in self.account.warnings
        ]
        return Summary(periods, warnings)


def check_analysis(folder: Path, outputs: Outputs) -> None:
    outputs.check(folder / "drives.csv", PERIODS)
    outputs.check(folder / "warnings.csv", WARNINGS)


def write_analysis(folder: Path, summaries: Sequence[Summary], outputs: Outputs) -> None:
    periods = (astuple(row) for summary in summaries for row in summary.periods)
    warnings = (astuple(row) for summary in summaries for row in summary.warnings)
    write_rows(folder / "drives.csv", PERIODS, Period.__struct_fields__, periods, outputs)
    write_rows(folder / "warnings.csv", WARNINGS, WarningOutcome.__struct_fields__, warnings, outputs)


def write_rows(
    path: Path, kind: Kind, columns: Sequence[str], rows: Iterable[Iterable[object]], outputs: Outputs
) -> None:
    with outputs.text(path, kind) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, float):  # a small p value keeps its digits
        return round(value, 6) if abs(value) >= 1e-3 else float(f"{value:.3g}")
    return value
