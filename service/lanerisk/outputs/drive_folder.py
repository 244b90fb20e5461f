"""What the folder of a recorded drive holds. docs/recorder.md describes each file."""

import csv
import heapq
import io
import json
import re
import struct
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lanerisk.config import Config
from lanerisk.inputs.frames import BUS_BYTES, DATA_BYTES, ERROR, EXTENDED, ID_BITS, REMOTE, Frames
from lanerisk.inputs.profile.profile_file import ProfileFile
from lanerisk.inputs.profile.values import COLUMNS, MARKER, TIME, Marker, format_value
from lanerisk.monitor.calibration import Calibration
from lanerisk.outputs.spreadsheet import guarded
from lanerisk.samples import Samples
from lanerisk.setup import Setup, dbcs_named_by

VERSION = 1
MANIFEST, MODEL = "drive.json", "model.toml"
FRAMES, SAMPLES, MESSAGES = "frames.log", "samples.csv", "messages.jsonl"

_BUS_ERROR = 0x80
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|' r"'[^'\n]*'|#.*")


class Manifest(Struct):
    version: int
    lanerisk: str
    """The release that recorded it."""
    config: dict[str, Any]
    """Its `vehicle`, `dbc` and `model` name the copies in the folder."""
    vehicle_identity: str
    calibration: Calibration | None


def starting_files(
    setup: Setup, calibration: Calibration | None, vehicle_identity: str
) -> dict[str, bytes | Path]:
    """All that a replay needs besides the inputs, by name within the folder. A Path is to be copied."""
    files: dict[str, bytes | Path] = {MODEL: setup.model_text.encode()}
    copies: dict[str, Any] = {"model": MODEL, "vehicle": [], "dbc": []}
    for number, profile in enumerate(setup.profile.files, 1):
        copies["vehicle"].append(f"vehicle-{number}/{profile.path.name}")
        files |= {f"vehicle-{number}/{name}": content for name, content in _with_its_dbcs(profile)}
    for number, path in enumerate(dict.fromkeys(setup.config.dbc), 1):
        copies["dbc"].append(f"dbc-{number}/{path.name}")
        files[copies["dbc"][-1]] = path
    config = {name: getattr(setup.config, name) for name in Config.__struct_fields__} | copies
    manifest = Manifest(VERSION, version("lanerisk"), config, vehicle_identity, calibration)
    text = json.dumps(msgspec.to_builtins(manifest, enc_hook=str), indent=2)  # keeps names that are not UTF-8
    files = {MANIFEST: f"{text}\n".encode(), **files, FRAMES: b""}
    files[SAMPLES] = f"{','.join([TIME, *COLUMNS, MARKER])}\n".encode()
    return files | {MESSAGES: b""}  # last, so that no message is written before its inputs


def _with_its_dbcs(profile: ProfileFile) -> Iterator[tuple[str, bytes | Path]]:
    """The profile, changed to name the copies of its databases, and those copies."""
    copies: dict[str, str] = {}
    for name, source in dbcs_named_by(profile).items():
        is_taken = source.name in copies.values()  # by a database of that name in another folder
        copies[name] = f"{len(copies) + 1}/{source.name}" if is_taken else source.name
        yield copies[name], source

    def renamed(string: re.Match[str]) -> str:
        with suppress(KeyError, tomllib.TOMLDecodeError):
            return json.dumps(copies[tomllib.loads(f"name = {string[0]}")["name"]], ensure_ascii=False)
        return string[0]

    yield profile.path.name, _STRING_OR_COMMENT.sub(renamed, profile.text).encode()


def frame_lines(frames: Frames) -> bytes:
    """As `candump -l` writes them."""
    lines = []
    for time_s, key, length, bus, data in struct.iter_unpack(
        f"=dII{BUS_BYTES}s{DATA_BYTES}s", frames.tobytes()
    ):
        if key & (EXTENDED | ERROR):
            name = f"{ERROR | _BUS_ERROR if key & ERROR else key & ID_BITS:08X}"
        else:
            name = f"{key & ID_BITS:03X}"
        content = "R" if key & REMOTE else "#0" * (length > 8) + data[:length].hex().upper()
        lines.append(b"(%.6f) %b %b\n" % (time_s, bus.rstrip(b"\0"), f"{name}#{content}".encode()))
    return b"".join(lines)


def sample_lines(samples: Samples, markers: Iterable[Marker]) -> bytes:
    """Rows of a signal table, one for each sample and marker, the samples in their order."""
    cells = [
        (time_s, quantity, format_value(quantity, value)) for time_s, quantity, value in samples.tolist()
    ]
    notes = [(marker.time_s, len(COLUMNS), guarded(marker.text)) for marker in markers]
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(
        [_exact(time_s), *[""] * column, text, *[""] * (len(COLUMNS) - column)]
        for time_s, column, text in heapq.merge(cells, notes, key=lambda cell: cell[0])
    )
    return lines.getvalue().encode()


def _exact(time_s: float) -> str:
    """Our own clock counts whole microseconds. A simulator's need not."""
    return text if float(text := f"{time_s:.6f}") == time_s else repr(time_s)
