"""Keeps what was learnt about the car's sensors from one drive to the next."""

import logging
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lanerisk.background import BackgroundWorker
from lanerisk.errors import InputError
from lanerisk.monitor.calibration import Calibration
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import Kind
from lanerisk.setup import digest

VERSION = 1
FILE_NAME = "learnt.json"

log = logging.getLogger(__name__)


class _Stored(Struct):
    version: int
    vehicle: str
    checksum: str
    calibration: dict[str, Any]


def _is_ours(head: bytes) -> bool:
    """What a power cut has left of ours counts too. Whole JSON of another shape is someone else's."""
    try:
        content = msgspec.json.decode(head)
    except ValueError:
        return True
    return isinstance(content, dict) and {"vehicle", "checksum"} <= content.keys()


_CALIBRATION = Kind("a car's learnt state", _is_ours)


def forget(folder: Path) -> bool:
    """Whether there was anything to forget."""
    Outputs().check(folder / FILE_NAME, _CALIBRATION)
    try:
        (folder / FILE_NAME).unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"{folder / FILE_NAME} cannot be removed: {error.strerror}.") from error
    return True


class CalibrationStore:
    def __init__(self, folder: Path, vehicle: str, *earlier: str) -> None:
        """`earlier` are the identities that release 0.1.0 may have stored for this vehicle."""
        self._identities = vehicle, *earlier
        self._path, self._vehicle = folder / FILE_NAME, vehicle
        self._unsaved: Calibration | None = None
        self._writing = BackgroundWorker("learnt state", self._write)

    def load(self) -> Calibration | None:
        try:
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
            calibration = msgspec.convert(stored.calibration, Calibration)
        except FileNotFoundError:
            return None
        except OSError as error:
            fault = f"cannot be read ({error.strerror})"
        except ValueError as error:
            fault = f"is damaged ({error})"
        else:
            if stored.version > VERSION:
                fault = "is from a later release"
            elif stored.checksum != digest(stored.calibration):
                fault = "is damaged (wrong checksum)"
            elif stored.vehicle not in self._identities:
                fault = "is from another vehicle, profile or model"
            else:
                log.info("Starting from what was learnt about this car, in %s.", self._path)
                return calibration
        log.warning("%s %s, and is ignored. The car is learnt anew.", self._path, fault)
        return None

    def save(self, calibration: Calibration) -> None:
        self._unsaved = calibration
        self._writing.ask()

    def close(self) -> None:
        self._writing.finish()

    def _write(self) -> None:
        if (calibration := msgspec.to_builtins(self._unsaved)) is None:
            return
        stored = _Stored(VERSION, self._vehicle, digest(calibration), calibration)
        try:
            with Outputs().text(self._path, _CALIBRATION) as file:
                print(msgspec.json.format(msgspec.json.encode(stored)).decode(), file=file, flush=True)
                os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        except (InputError, OSError) as error:
            log.warning("What was learnt about the car is not being kept. %s", error)
