"""The folder that holds recorded drives: their names, their total size, and making room."""

import logging
import re
import shutil
import time
from pathlib import Path

from lanerisk.outputs.drive_folder import MANIFEST

PRIVATE_FOLDER = 0o700
_DRIVE_NAME = re.compile(r"(\d{4,})_\d{4}-\d\d-\d\dT\d{6}Z(_.*)?")

log = logging.getLogger(__name__)


class RecordingStore:
    """Drives are numbered, because a computer without a clock battery starts each on the same date."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        self._folder = folder
        names = (_DRIVE_NAME.fullmatch(path.name) for path in folder.iterdir())
        numbered = sorted((int(name[1]), folder / name[0]) for name in names if name)
        self._last_number = numbered[-1][0] if numbered else 0
        self._sizes = {path: _size(path) for _, path in numbered if (path / MANIFEST).is_file()}
        self.used_bytes = sum(self._sizes.values())

    def new_drive(self, label: str | None) -> Path:
        self._last_number += 1
        name = f"{self._last_number:04}_{time.strftime('%Y-%m-%dT%H%M%SZ', time.gmtime())}"
        words = re.findall(r"\w+", label or "")
        path = self._folder / "_".join([name, *filter(None, ["-".join(words)[:50]])])
        path.mkdir(PRIVATE_FOLDER)
        return path

    def delete_oldest(self) -> bool:
        """False if no earlier drive is left."""
        if (path := next(iter(self._sizes), None)) is None:
            return False
        self.used_bytes -= self._sizes.pop(path)
        shutil.rmtree(path, ignore_errors=True)
        log.info("Deleted the oldest drive, %s, to make room.", path)
        return True


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
