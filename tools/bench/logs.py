"""Whole replay against a script that only reads a log and decodes it, for every format.

The bus carries 2,000 frames/s, a tenth of them a simulated drive. Each side is a process of its own,
timed in CPU seconds from its start. LOG_MINUTES sets the length; the targets are for an hour.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import can
import numpy as np

from bench.figure import Figure

FRAMES_PER_S = 2000
MINUTES = float(os.environ.get("LOG_MINUTES", 60))
OTHER_MINUTES = min(MINUTES, 10)
"""For formats without a target, some of which python-can writes very slowly."""
LANERISK = str(Path(sys.executable).with_name("lanerisk"))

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
# A child's peak memory starts from its parent's, so a small process stands between.
METER = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        drive = folder / "drive.log"
        subprocess.run([LANERISK, "simulate", "--minutes", str(MINUTES), "--out", drive], check=True)
        for suffix in ("log", "asc", "log.gz", "blf", "trc", "csv", "mf4"):
            has_target = suffix in ("log", "asc")
            minutes, path = MINUTES if has_target else OTHER_MINUTES, folder / f"busy.{suffix}"
            _replay(_write(path, drive, 0.01))  # compiles
            ours = _replay(_write(path, drive, minutes))
            theirs = _cost(sys.executable, "-c", BASELINE, path, str(files("lanerisk_dbc") / "lanerisk.dbc"))
            ratio = theirs.cpu_s / ours.cpu_s
            cells = f"{ours.cpu_s:.1f} s", f"{theirs.cpu_s:.1f} s", f"{ratio:.1f}"
            target = ("2", ratio >= 2) if has_target else ("", None)
            yield Figure(f"Replay of {minutes:g} min, .{suffix}", *cells, *target)
            if suffix == "log":
                yield _memory(path, ours)
            path.unlink()


def _memory(path: Path, once: Cost) -> Figure:
    """Ten copies of the log in one gzip file, since as text they would take 3 GB."""
    packed = gzip.compress(path.read_bytes(), compresslevel=1)
    longer = path.with_name("longer.log.gz")
    with longer.open("wb") as file:
        file.writelines([packed] * 10)
    peak_mb = _replay(longer).peak_mb
    longer.unlink()
    cells = f"{peak_mb:.0f} MB", f"{once.peak_mb:.0f} MB", f"{peak_mb / once.peak_mb:.2f}"
    return Figure(
        f"Memory for {10 * MINUTES:g} min against {MINUTES:g}",
        *cells,
        "1.1 at most",
        peak_mb <= 1.1 * once.peak_mb,
    )


def _write(path: Path, drive: Path, minutes: float) -> Path:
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


def _replay(path: Path) -> Cost:
    return _cost(LANERISK, "replay", path, "--out", path.with_name("risk.csv"))


def _cost(*command: str | Path) -> Cost:
    done = subprocess.run([sys.executable, "-c", METER, *command], check=True, stdout=subprocess.PIPE)
    return Cost(*map(float, done.stdout.split()))
