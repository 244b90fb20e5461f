"""Writes a drive to disk, off the cycle's path. While the disk is full or away, the drive waits in memory."""

import errno
import logging
import os
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lanerisk.background import BackgroundWorker
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.frames import Frames
from lanerisk.inputs.profile.values import Marker
from lanerisk.outputs.drive_folder import FRAMES, MESSAGES, SAMPLES, frame_lines, sample_lines
from lanerisk.outputs.recording_store import PRIVATE_FOLDER, RecordingStore
from lanerisk.samples import Samples

CYCLES_BETWEEN_WRITES = 10
MOST_WAITING_BYTES = 32_000_000
MOST_WAITING_CYCLES = 1500
"""For a disk that hangs instead of failing."""
COPY_BYTES = 262_144
PRIVATE_FILE = 0o600

log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, folder: Path, config: Config, starting_files: Mapping[str, bytes | Path]) -> None:
        if any(path.is_file() for path in (folder, *folder.parents) if os.access(path, os.F_OK)):
            raise InputError(f"{folder} cannot hold drives, because a file is in the way. Give a folder.")
        self.state = "starting"
        self.drive: Path | None = None
        self._folder, self._config = folder, config
        self._recordings: RecordingStore | None = None
        self._cycles: deque[tuple[Frames, Samples, list[Marker], bytes]] = deque()
        self._added = 0
        self._waiting = {
            name: bytearray(b"" if isinstance(one, Path) else one) for name, one in starting_files.items()
        }
        self._originals = {
            name: one.open("rb") for name, one in starting_files.items() if isinstance(one, Path)
        }
        """Databases, which are too large to wait in memory."""
        self._uncopied_bytes = sum(os.fstat(file.fileno()).st_size for file in self._originals.values())
        self._descriptors: dict[str, int] = {}
        self._has_stopped = False
        # Apart, so that a slow card delays no write.
        self._syncing = BackgroundWorker("recorder sync", self._sync)
        self._writing = BackgroundWorker("recorder", self._write)

    def add(self, frames: Frames, sent: Samples, markers: list[Marker], message: bytes) -> None:
        if self._has_stopped:
            return
        self._cycles.append((frames, sent, markers, message))
        if self._added % CYCLES_BETWEEN_WRITES == 0:
            self._writing.ask()
        self._added += 1
        if len(self._cycles) > MOST_WAITING_CYCLES:
            self._stop("the disk does not answer")

    def close(self, patience_s: float = 0.25) -> None:
        if self._writing.finish(patience_s) and self._syncing.finish(patience_s):
            for descriptor in self._descriptors.values():
                os.close(descriptor)
            for original in self._originals.values():
                original.close()
        if not self._has_stopped and (self._cycles or any(self._waiting.values())):
            self._stop("the service ended before the disk took the rest")

    def _write(self) -> None:
        if self._has_stopped:
            return
        for _ in range(len(self._cycles)):
            frames, sent, markers, message = self._cycles.popleft()
            self._waiting[FRAMES] += frame_lines(frames)
            if len(sent) or markers:
                self._waiting[SAMPLES] += sample_lines(sent, markers)
            self._waiting[MESSAGES] += message and message + b"\n"
        waiting_bytes = sum(map(len, self._waiting.values()))
        try:
            self._store(waiting_bytes)
        except OSError as error:
            self._note_failure(error, waiting_bytes)

    def _store(self, waiting_bytes: int) -> None:
        recordings = self._recordings = self._recordings or RecordingStore(self._folder)
        while (
            recordings.used_bytes + waiting_bytes + self._uncopied_bytes > self._config.record_limit_gb * 1e9
        ):
            if not (self._config.record_delete_old and recordings.delete_oldest()):
                cap = f"{self._config.record_limit_gb:g} GB"
                self._stop(f"the cap of {cap} is reached. Move drives away, or raise record_limit_gb")
                return
        drive = self.drive = self.drive or recordings.new_drive(self._config.label)
        for name, content in self._waiting.items():
            if name not in self._descriptors:
                (drive / name).parent.mkdir(PRIVATE_FOLDER, exist_ok=True)
                self._descriptors[name] = os.open(drive / name, os.O_WRONLY | os.O_CREAT, PRIVATE_FILE)
            while content or self._refill(name):
                written = os.write(self._descriptors[name], content)
                recordings.used_bytes += written
                del content[:written]
        self._syncing.ask()
        if self.state != "recording":
            self.state = "recording"
            log.info("Recording in %s.", drive)

    def _refill(self, name: str) -> bool:
        block = self._originals[name].read(COPY_BYTES) if name in self._originals else b""
        self._waiting[name] += block
        self._uncopied_bytes -= len(block)
        return bool(block)

    def _note_failure(self, error: OSError, waiting_bytes: int) -> None:
        if error.errno == errno.ENOSPC and self._config.record_delete_old and self._recordings:
            self._recordings.delete_oldest()
        if waiting_bytes > MOST_WAITING_BYTES:
            self._stop(f"the disk has failed for too long ({error.strerror})")
        elif not self.state.startswith("waiting"):
            self.state = f"waiting ({error.strerror})"
            log.error("Cannot record in %s: %s. The drive waits in memory.", self._folder, error.strerror)

    def _stop(self, reason: str) -> None:
        self._has_stopped, self.state = True, f"stopped ({reason.partition('. ')[0]})"
        log.error("Recording in %s has stopped: %s.", self._folder, reason)

    def _sync(self) -> None:
        for descriptor in list(self._descriptors.values()):
            with suppress(OSError):  # the next write meets the same fault, and reports it
                os.fsync(descriptor)
