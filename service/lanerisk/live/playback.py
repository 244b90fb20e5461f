"""Replays a recorded drive as it ran: the same settings, starting state, samples and cycles."""

import logging
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.decoder import Decoder
from lanerisk.inputs.logs.candump import read_candump
from lanerisk.inputs.overlay import Overlay
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import find_header, read_table
from lanerisk.inputs.text import read_text
from lanerisk.inputs.toml_file import convert
from lanerisk.inputs.values import Marker
from lanerisk.live.learnt import vehicle_identity
from lanerisk.model.dynamics import STEPS_PER_S
from lanerisk.monitor.replay import BATCH_CYCLES
from lanerisk.monitor.risk import Risk
from lanerisk.outputs.drive_folder import FRAMES, MANIFEST, MESSAGES, SAMPLES, VERSION, Manifest
from lanerisk.outputs.spreadsheet import TEXT_GUARD
from lanerisk.samples import SAMPLE, Samples
from lanerisk.setup import Setup

_SHAPE_THE_RISK = "vehicle", "dbc", "bus", "model", "trajectories", "horizon", "seed", "adapt", "warning"

log = logging.getLogger(__name__)


class _Message(msgspec.Struct):
    time_s: float


def is_recorded_drive(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def inputs_of(folder: Path) -> tuple[Path, ...]:
    """A log and a table, which can also be read like any others."""
    return folder / FRAMES, folder / SAMPLES


def recorded_folder(files: Sequence[Path]) -> Path | None:
    """The folder, if these are the inputs of a recorded drive."""
    folder = files[0].parent
    return folder if tuple(files) == inputs_of(folder) and is_recorded_drive(folder) else None


class RecordedDrive:
    def __init__(self, folder: Path, given: Config | None = None) -> None:
        """Settings of `given` that are not the defaults replace the recorded ones."""
        self.folder = folder
        manifest = _read_manifest(folder / MANIFEST)
        settings = {name: value for name, value in manifest.config.items() if name in _SHAPE_THE_RISK}
        recorded = convert(settings, Config, str(folder / MANIFEST), lambda _, name: folder / name)
        changes = {"vehicle": tuple(str(folder / name) for name in recorded.vehicle)} | {
            name: getattr(given, name)
            for name in _SHAPE_THE_RISK
            if given and getattr(given, name) != getattr(Config(), name)
        }
        self.setup = Setup(msgspec.structs.replace(recorded, **changes))
        is_same_car = vehicle_identity(self.setup) == manifest.vehicle_identity
        self._calibration = manifest.calibration if is_same_car else None
        if manifest.lanerisk != version("lanerisk"):
            log.warning("%s is from release %s, whose values may differ.", folder, manifest.lanerisk)

    def risks(
        self,
        on_progress: Callable[[int], None] | None = None,
        on_marker: Callable[[Marker], None] = lambda marker: None,
        *,
        paths: bool = False,
    ) -> Iterator[list[Risk]]:
        """One for each message that was published."""
        monitor = self.setup.new_monitor(paths=paths, calibration=self._calibration)
        decoded, sent = _Queue(self._decoded(on_progress)), _Queue(self._sent(on_progress, on_marker))
        overlay = Overlay()
        for first, count in self._schedule():
            until_s = (first + count - 1) / STEPS_PER_S
            yield monitor.cycles(overlay.combine(decoded.take(until_s), sent.take(until_s)), first, count)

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

    def _decoded(self, on_progress: Callable[[int], None] | None) -> Iterator[Samples]:
        recording = Recording(self.folder / FRAMES, on_progress)
        decoder = Decoder(self.setup.profile, self.setup.config.bus)
        yield from map(decoder.decode, read_candump(recording))
        recording.report()
        if contest := decoder.contest():
            log.warning("%s: %s", recording.path, contest)

    def _sent(
        self, on_progress: Callable[[int], None] | None, on_marker: Callable[[Marker], None]
    ) -> Iterator[Samples]:
        def unguard(marker: Marker) -> None:
            on_marker(marker._replace(text=marker.text.removeprefix(TEXT_GUARD)))

        recording = Recording(self.folder / SAMPLES, on_progress)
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
        manifest = msgspec.json.decode(read_text(path, 1), type=Manifest)
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is damaged: {error}. Replay the {FRAMES} beside it instead.") from error
    if manifest.version > VERSION:
        raise InputError(f"{path} is from the later release {manifest.lanerisk}. Update lanerisk.")
    return manifest
