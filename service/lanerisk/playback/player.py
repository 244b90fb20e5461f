"""Plays the files of a drive. One that the service recorded plays as it ran, with its own settings."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from lanerisk.config import Config, over_recorded
from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.errors import InputError
from lanerisk.inputs.logs.candump import read_candump
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.overlay import Overlay
from lanerisk.inputs.profile.toml_file import convert
from lanerisk.inputs.profile.values import Marker
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import find_header, read_table
from lanerisk.inputs.text import read_text
from lanerisk.message import Risk
from lanerisk.monitor.calibration import Calibration
from lanerisk.monitor.monitor import Monitor
from lanerisk.outputs.columns import Table, risk_table
from lanerisk.outputs.drive_folder import FRAMES, MANIFEST, MESSAGES, SAMPLES, VERSION, Manifest
from lanerisk.outputs.spreadsheet import TEXT_GUARD
from lanerisk.playback.discovery import inputs_of, recorded_folders
from lanerisk.playback.joining import read_drive
from lanerisk.playback.sample_clock import BATCH_CYCLES, replay
from lanerisk.samples import SAMPLE, Samples
from lanerisk.setup import Setup, vehicle_identities

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_SHAPE_THE_RISK = "vehicle", "dbc", "bus", "model", "trajectories", "horizon", "seed", "adapt", "warning"

log = logging.getLogger(__name__)


class _Message(msgspec.Struct):
    time_s: float


def open_drive(files: Sequence[Path], setup: Setup) -> Playback:
    """A recorded drive brings its settings, also when it is joined with other files."""
    if not (folders := recorded_folders(files)):
        return Playback(files, setup)
    recorded = RecordedDrive(folders[0], setup.config)
    if len(folders) > 1:
        log.warning("%s is joined with other recorded drives, which all take its settings.", folders[0])
    return recorded if len(files) == 2 else Playback(files, recorded.setup, recorded.calibration)


class Listeners(NamedTuple):
    """Each hears of its kind before the batch that reaches it."""

    on_progress: Callable[[int], None] | None = None
    on_marker: Callable[[Marker], None] = lambda marker: None
    on_samples: Callable[[Samples], None] = lambda samples: None
    on_clock_fault: Callable[[str], None] = log.warning


_NOBODY = Listeners()


class Playback:
    """CAN logs and signal tables, whose own times move the clock."""

    def __init__(self, files: Sequence[Path], setup: Setup, calibration: Calibration | None = None) -> None:
        self.files, self.setup, self.calibration = files, setup, calibration

    def new_monitor(self, *, paths: bool = False, cores: int = 1) -> Monitor:
        return self.setup.new_monitor(paths=paths, calibration=self.calibration, cores=cores)

    def samples(self, listeners: Listeners = _NOBODY, *, as_written: bool = False) -> Iterator[Samples]:
        callbacks = listeners.on_progress, listeners.on_marker, listeners.on_clock_fault
        profile, bus = self.setup.profile, self.setup.config.bus
        for samples in read_drive(self.files, profile, bus, *callbacks, as_written=as_written):
            listeners.on_samples(samples)
            yield samples

    def risks(
        self, listeners: Listeners = _NOBODY, *, paths: bool = False, cores: int = CORES
    ) -> Iterator[list[Risk]]:
        return self._play(self.new_monitor(paths=paths, cores=cores), listeners)

    def table(self, risks: Iterable[list[Risk]]) -> Table:
        """The columns go by this drive's own horizon."""
        return risk_table(risks, self.setup.config.horizon)

    def _play(self, monitor: Monitor, listeners: Listeners) -> Iterator[list[Risk]]:
        return replay(self.samples(listeners), monitor)


class RecordedDrive(Playback):
    """The same settings, starting state, samples and cycles as when it ran."""

    def __init__(self, folder: Path, given: Config | None = None) -> None:
        """Each setting that was given replaces the recorded one."""
        self.folder = folder
        manifest = _read_manifest(folder / MANIFEST)
        settings = {name: value for name, value in manifest.config.items() if name in _SHAPE_THE_RISK}
        recorded = convert(settings, Config, str(folder / MANIFEST), lambda _, name: folder / name)
        vehicle = tuple(str(folder / name) for name in recorded.vehicle)
        setup = Setup(over_recorded(given or Config(), msgspec.structs.replace(recorded, vehicle=vehicle)))
        super().__init__(inputs_of(folder), setup)
        self._ran_on_samples = manifest.config.get("clock") == "samples"
        if manifest.calibration and manifest.vehicle_identity in vehicle_identities(setup):
            self.calibration = manifest.calibration
        if manifest.lanerisk != version("lanerisk"):
            log.warning("%s is from release %s, whose values may differ.", folder, manifest.lanerisk)

    def samples(self, listeners: Listeners = _NOBODY, *, as_written: bool = False) -> Iterator[Samples]:
        """As the service took them: on its own steady clock, and with none repeated."""
        if self._ran_on_samples:
            for samples in self._sent(listeners):
                listeners.on_samples(samples)
                yield samples
        else:
            yield from (samples for samples, _, _ in self._runs(listeners) if len(samples))

    def _play(self, monitor: Monitor, listeners: Listeners) -> Iterator[list[Risk]]:
        """A Risk for each message that was published."""
        if self._ran_on_samples:
            return super()._play(monitor, listeners)
        return starmap(monitor.cycles, self._runs(listeners))

    def _runs(self, listeners: Listeners) -> Iterator[tuple[Samples, int, int]]:
        """The schedule, each run of cycles with the samples that it took."""
        decoded, sent, overlay = _Queue(self._decoded(listeners)), _Queue(self._sent(listeners)), Overlay()
        for first, count in self._schedule():
            until_s = (first + count - 1) / STEPS_PER_S
            listeners.on_samples(samples := overlay.combine(decoded.take(until_s), sent.take(until_s)))
            yield samples, first, count

    def _schedule(self) -> Iterator[tuple[int, int]]:
        """Runs of cycles with none missed, each as its first and their count."""
        recording, decoder = Recording(self.folder / MESSAGES), msgspec.json.Decoder(_Message)
        first = count = 0
        for number, line in enumerate(recording.lines(), 1):
            try:
                cycle = round(decoder.decode(line).time_s * STEPS_PER_S)
            except msgspec.DecodeError:
                recording.lose_lines(number)
                continue
            if count and (cycle != first + count or count == BATCH_CYCLES):
                yield first, count
                count = 0
            first, count = cycle - count, count + 1
        recording.report()
        if not count:
            raise recording.fault("it holds no message, so the drive ended as it began. Leave it out.")
        yield first, count

    def _decoded(self, listeners: Listeners) -> Iterator[Samples]:
        recording = Recording(self.folder / FRAMES, listeners.on_progress)
        decoder = Decoder(self.setup.profile, self.setup.config.bus)
        yield from map(decoder.decode, read_candump(recording))
        recording.report()
        if contest := decoder.contest():
            log.warning("%s: %s", recording.path, contest)

    def _sent(self, listeners: Listeners) -> Iterator[Samples]:
        def unguard(marker: Marker) -> None:
            listeners.on_marker(marker._replace(text=marker.text.removeprefix(TEXT_GUARD)))

        recording = Recording(self.folder / SAMPLES, listeners.on_progress)
        if header := find_header(recording.head()):
            yield from read_table(recording, header, unguard)
            recording.report()


class _Queue:
    def __init__(self, batches: Iterator[Samples]) -> None:
        self._batches = batches
        self._waiting: Samples = np.empty(0, SAMPLE)

    def take(self, until_s: float) -> Samples:
        while not len(self._waiting) or self._waiting["time_s"][-1] <= until_s:
            if (batch := next(self._batches, None)) is None:
                break
            self._waiting = np.concatenate([self._waiting, batch])
        taken, self._waiting = np.split(
            self._waiting, [self._waiting["time_s"].searchsorted(until_s, "right")]
        )
        return taken


def _read_manifest(path: Path) -> Manifest:
    try:
        manifest = msgspec.convert(json.loads(read_text(path, 1)), Manifest)
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. Replay the {FRAMES} beside it instead.") from error
    if manifest.version > VERSION:
        raise InputError(f"{path} is from the later release {manifest.lanerisk}. Update lanerisk.")
    return manifest
