"""Sums a drive up as it is replayed, and writes the two tables for analysis."""

import csv
import heapq
import logging
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from lanerisk.inputs.profile.values import Marker
from lanerisk.message import Risk
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import Kind, table_of
from lanerisk.outputs.spreadsheet import guarded
from lanerisk.playback.player import Listeners, Playback
from lanerisk.setup import Setup
from lanerisk.study.events.account import Account, EventLog
from lanerisk.study.fleet.periods import Period, PeriodMeter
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
        self.events = EventLog(setup.profile.vehicle, setup.config.horizon)
        self.period_starts: list[int] = []
        """The first cycle of each marked period."""
        self._drive = drive
        self._meters = [PeriodMeter(drive)]
        self._markers_ahead: list[Marker] = []

    def replay(
        self, playback: Playback, on_progress: Callable[[int], None] | None = None, **options: Any
    ) -> Iterator[list[Risk]]:
        listeners = Listeners(on_progress, on_marker=self.note, on_samples=self.events.add_samples)
        return self.watch(playback.risks(listeners, **options))

    def note(self, marker: Marker) -> None:
        heapq.heappush(self._markers_ahead, marker)

    def watch(self, batches: Iterable[list[Risk]]) -> Iterator[list[Risk]]:
        """Passes the batches on. A marker must be noted before the batch that reaches its time."""
        for risks in batches:
            start = 0
            for index, risk in enumerate(risks):
                while self._markers_ahead and self._markers_ahead[0].time_s <= risk.time_s:
                    self._add(risks[start:index])
                    start, marker = index, heapq.heappop(self._markers_ahead)
                    if marker.text != self._meters[-1].row.marker:  # a column may repeat it in every row
                        self._meters.append(PeriodMeter(self._drive, len(self._meters), marker.text))
                        self.period_starts.append(self.events.cycles)
            self._add(risks[start:])
            yield risks

    @cached_property
    def account(self) -> Account:
        """Once the drive has been watched to its end."""
        return self.events.account()

    def summary(self) -> Summary:
        for glance in self.account.glances:
            for meter in {self._meters[0], self._meter_at(glance.cycles.stop)}:
                meter.add_glance(glance)
        starts, is_keeping = [0, *self.period_starts], self.account.lane["is_keeping"]
        periods = [
            meter.finish(is_keeping[start:].tolist())
            for meter, start in zip(self._meters, starts, strict=True)
        ]
        warnings = [
            outcome_row(warning, self._meter_at(warning.start).row) for warning in self.account.warnings
        ]
        for row in periods:
            row.warnings = row.alerts = 0
        for warning in warnings:
            for row in (periods[number] for number in {0, warning.period}):
                row.warnings = (row.warnings or 0) + 1
                row.alerts = (row.alerts or 0) + (warning.level == "alert")
        missed = [row.marker for row in periods[1:] if not row.duration_s]
        missed += [marker.text for marker in self._markers_ahead if marker.text != periods[-1].marker]
        if missed:
            question = "Are the markers on the log's clock?"
            log.warning("%s: the period of marker %r holds no cycle. %s", self._drive, missed[0], question)
        return Summary(periods, warnings)

    def _add(self, risks: list[Risk]) -> None:
        for meter in {self._meters[0], self._meters[-1]}:
            meter.add(risks)
        self.events.add_risks(risks)

    def _meter_at(self, cycle: int) -> PeriodMeter:
        return self._meters[bisect_right(self.period_starts, cycle)]


def check_analysis(folder: Path, outputs: Outputs) -> None:
    outputs.check(folder / "drives.csv", PERIODS)
    outputs.check(folder / "warnings.csv", WARNINGS)


def write_analysis(folder: Path, summaries: Sequence[Summary], outputs: Outputs) -> None:
    periods = (row for summary in summaries for row in summary.periods)
    warnings = (row for summary in summaries for row in summary.warnings)
    _write(folder / "drives.csv", PERIODS, Period, periods, outputs)
    _write(folder / "warnings.csv", WARNINGS, WarningOutcome, warnings, outputs)


def _write(path: Path, kind: Kind, shape: type[Struct], rows: Iterable[Struct], outputs: Outputs) -> None:
    with outputs.text(path, kind) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(shape.__struct_fields__)
        writer.writerows(map(_cell, astuple(row)) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return guarded(value)
    return round(value, 6) if isinstance(value, float) else value
