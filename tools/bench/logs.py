"""Whole replay against a script that only reads a log and decodes it, for every format.

The bus carries 2,000 frames/s, a tenth of them a simulated drive. Each side is a process of its own,
timed in CPU seconds from its start, on one core. LOG_MINUTES sets the length of candump and ASC.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import can
import numpy as np

from bench.figure import Figure
from bench.process import LANERISK, Cost, cost, least_costs

FRAMES_PER_S = 2000
MINUTES = float(os.environ.get("LOG_MINUTES", 60))
OTHER_MINUTES = min(MINUTES, 10)
"""For the other formats, some of which python-can writes very slowly."""
TARGETS = {"log": 6, "blf": 3, "trc": 3, "csv": 3}

# python-can imports asammdf wherever it is installed. The baseline is spared that unless it reads MF4.
BASELINE = """
import sys
if not sys.argv[1].endswith(".mf4"):
    sys.modules["asammdf"] = None
import can, cantools
decoders = {message.frame_id: message.decode for message in cantools.database.load_file(sys.argv[2]).messages}
with can.LogReader(sys.argv[1]) as reader:
    for message in reader:
        if decode := decoders.get(message.arbitration_id):
            decode(message.data, decode_choices=False)
"""
# For formats that python-can does not read. It parses no times, and assumes that no line is damaged.
PLAIN_BASELINE = """
import sys
sys.modules["asammdf"] = None
import cantools
decoders = {message.frame_id: message.decode for message in cantools.database.load_file(sys.argv[2]).messages}
separator, id_at, data_at = sys.argv[3], int(sys.argv[4]), int(sys.argv[5])
with open(sys.argv[1]) as file:
    for line in file:
        if line[0].isdigit():
            cells = line.split(separator, data_at)
            if decode := decoders.get(int(cells[id_at], 16)):
                decode(bytes.fromhex(cells[data_at]), decode_choices=False)
"""


class TextFormat(NamedTuple):
    header: str
    line: Callable[[can.Message], str]
    columns: tuple[str, str, str]
    """The separator, and the places of the ID and the data."""


def _clock(message: can.Message, layout: str, digits: int) -> str:
    whole_s, ticks = divmod(round(message.timestamp * 10**digits), 10**digits)
    return f"{time.strftime(layout, time.gmtime(whole_s))}{ticks:0{digits}}"


TEXT_FORMATS = {
    "busmaster.log": TextFormat(
        "***BUSMASTER Ver 3.2.2***\n***HEX***\n***SYSTEM MODE***\n",
        lambda m: f"{_clock(m, '%H:%M:%S:', 4)} Rx 1 0x{m.arbitration_id:03X} s {m.dlc} {m.data.hex(' ')}",
        (" ", "3", "6"),
    ),
    "canedge.csv": TextFormat(
        "TimestampEpoch;BusChannel;ID;IDE;DLC;DataLength;Dir;EDL;BRS;DataBytes\n",
        lambda m: f"{m.timestamp:.6f};1;{m.arbitration_id:X};0;{m.dlc};{m.dlc};0;0;0;{m.data.hex()}",
        (";", "2", "9"),
    ),
    "cl2000.txt": TextFormat(
        "# Logger type: CL2000\n# HW rev: 8.1x\n# FW rev: 5.85\n# Logger ID: id0001\n# Session No.: 1\n"
        '# Split No.: 1\n# Time: 20231114T221320\n# Value separator: ";"\n# Time format: 4\n'
        '# Time separator: ""\n# Time separator ms: ""\n# Date separator: ""\n'
        '# Time and date separator: "T"\n# Bit-rate: 500000\n# Silent mode: false\n# Cyclic mode: false\n'
        "Timestamp;Type;ID;Data\n",
        lambda m: f"{_clock(m, '%dT%H%M%S', 3)};0;{m.arbitration_id:x};{m.data.hex()}",
        (";", "2", "3"),
    ),
    "crtd": TextFormat(
        "", lambda m: f"{m.timestamp:.6f} 1R11 {m.arbitration_id:03X} {m.data.hex(' ')}", (" ", "2", "3")
    ),
}


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        drive = folder / "drive.log"
        subprocess.run([LANERISK, "simulate", "--minutes", str(MINUTES), "--out", drive], check=True)
        for suffix in ("log", "asc", "log.gz", "blf", "trc", "csv", "mf4", *TEXT_FORMATS):
            minutes, path = MINUTES if suffix in ("log", "asc") else OTHER_MINUTES, folder / f"busy.{suffix}"
            cost(*_replay(_write(path, drive, 0.01)))  # compiles
            target = TARGETS.get(suffix)
            _write(path, drive, minutes)
            ours, theirs = least_costs(_replay(path), _read_only(path), turns=3 if target else 1)
            ratio = theirs.cpu_s / ours.cpu_s
            cells = f"{ours.cpu_s:.2f} s", f"{theirs.cpu_s:.2f} s", f"{ratio:.1f}×"
            verdict = (f"{target}×", ratio >= target) if target else ("", None)
            yield Figure(f"Replay of {minutes:g} min, .{suffix}", *cells, *verdict)
            if suffix == "log":
                yield _memory(path, ours)
                yield _table(path, "busy log")
            path.unlink()
        yield _table(drive, "log of wanted frames alone")


def _table(log: Path, kind: str) -> Figure:
    table = log.with_name("table.csv")
    cost(LANERISK, "decode", log, "--out", table, "--force")
    ours, theirs = least_costs(_replay(table), _replay(log))
    cells = f"{ours.cpu_s:.2f} s", f"{theirs.cpu_s:.2f} s", f"{ours.cpu_s / theirs.cpu_s:.2f} of the time"
    return Figure(f"Replay of a signal table, against its {kind}", *cells, "1", ours.cpu_s <= theirs.cpu_s)


def _read_only(path: Path) -> list[object]:
    dbc, text_format = files("lanerisk_dbc") / "lanerisk.dbc", _text_format(path)
    if not text_format:
        return [sys.executable, "-c", BASELINE, path, dbc]
    return [sys.executable, "-c", PLAIN_BASELINE, path, dbc, *text_format.columns]


def _text_format(path: Path) -> TextFormat | None:
    return TEXT_FORMATS.get(path.name.partition(".")[2])


def _memory(path: Path, once: Cost) -> Figure:
    """Ten copies of the log in one gzip file, since as text they would take 3 GB."""
    packed = gzip.compress(path.read_bytes(), compresslevel=1)
    longer = path.with_name("longer.log.gz")
    with longer.open("wb") as file:
        file.writelines([packed] * 10)
    peak_mb = cost(*_replay(longer)).peak_mb
    longer.unlink()
    cells = f"{peak_mb:.0f} MB", f"{once.peak_mb:.0f} MB", f"{peak_mb / once.peak_mb:.2f}"
    return Figure(
        f"Memory for {10 * MINUTES:g} min against {MINUTES:g}",
        *cells,
        "1.1 at most",
        peak_mb <= 1.1 * once.peak_mb,
    )


def _write(path: Path, drive: Path, minutes: float) -> Path:
    if text_format := _text_format(path):
        with path.open("w") as file:
            file.write(text_format.header)
            file.writelines(f"{text_format.line(message)}\n" for message in _busy_bus(drive, minutes))
        return path
    plain = path.with_suffix("") if path.suffix == ".gz" else path
    with can.Logger(plain) as logger:
        for message in _busy_bus(drive, minutes):
            logger.on_message_received(message)
    if plain != path:
        with plain.open("rb") as source, gzip.open(path, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(source, packed)
    return path


def _busy_bus(drive: Path, minutes: float) -> Iterator[can.Message]:
    """The drive's frames, and between them others of 100 IDs with eight random bytes."""
    generator, start_s, sent = np.random.default_rng(0), 1.7e9, 0
    others = [
        can.Message(
            arbitration_id=0x500 + index % 100, is_extended_id=False, data=generator.bytes(8), channel=0
        )
        for index in range(100_003)
    ]
    for wanted in can.LogReader(drive):
        if wanted.timestamp > minutes * 60:
            return
        while (sent + 1) / FRAMES_PER_S < wanted.timestamp:
            other, sent = others[sent % len(others)], sent + 1
            other.timestamp = start_s + sent / FRAMES_PER_S
            yield other
        wanted.timestamp, wanted.channel, sent = start_s + wanted.timestamp, 0, sent + 1
        yield wanted


def _replay(path: Path) -> list[object]:
    return [LANERISK, "replay", path, "--out", path.with_name("risk.csv")]
