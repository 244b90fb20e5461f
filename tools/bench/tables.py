"""Reading a tracker's table through a profile, against pandas.read_csv: an hour at 60 Hz, 200 columns.

Both are timed warm, in CPU seconds, as the better of two turns. TABLE_MINUTES sets the length.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bench.figure import Figure
from lanerisk.inputs.profile.loader import Profile, load_profile
from lanerisk.playback.joining import read_drive

MINUTES = float(os.environ.get("TABLE_MINUTES", 60))
RATE_HZ, COLUMNS = 60, 200
MAPPED = "RealTimeClock", "GazeDirectionQ", "EyelidOpening", "ClosestWorldIntersection.objectName"


def figures() -> Iterator[Figure]:
    profile = load_profile(["smart-eye"])
    with tempfile.TemporaryDirectory() as folder:
        for kind, note in (("as the tracker writes it", "none"), ("with a quoted tab in each row", '"a\tb"')):
            path = _write(Path(folder, "tracker.log"), note)
            ours_s = _cpu_s(partial(_read, path, profile))
            baselines = {"": None, ", against only the mapped columns": MAPPED}
            for title, columns in baselines.items():
                theirs_s = _cpu_s(partial(pd.read_csv, path, sep="\t", usecols=columns))
                cells = f"{ours_s:.2f} s", f"{theirs_s:.2f} s", f"{theirs_s / ours_s:.1f}"
                target = ("", None) if columns else ("1", ours_s <= theirs_s)
                yield Figure(f"{MINUTES:g} min, {kind}{title}", *cells, *target)


def _read(path: Path, profile: Profile) -> None:
    assert sum(map(len, read_drive([path], profile))) == MINUTES * 60 * RATE_HZ


def _cpu_s(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(2):
        began_s = time.process_time()
        work()
        times_s.append(time.process_time() - began_s)
    return min(times_s)


def _write(path: Path, note: str) -> Path:
    """The zone is the last column, so that no reader can stop early in a row."""
    generator, others = np.random.default_rng(0), COLUMNS - len(MAPPED) - 1
    fillers = ["\t".join(f"{value:.6f}" for value in row) for row in generator.normal(size=(1009, others))]
    with path.open("w") as file:
        print(
            MAPPED[0], *(f"Other{index}" for index in range(others)), "Note", *MAPPED[1:], sep="\t", file=file
        )
        for row, quality in enumerate(generator.random(round(MINUTES * 60 * RATE_HZ))):
            stamp, zone = 134_116_992_000_000_000 + 166_667 * row, "Radio" if row % 600 < 90 else "Windshield"
            own = f"{quality:.4f}", f"{0.008 + quality / 300:.6f}", zone
            print(stamp, fillers[row % 1009], note, *own, sep="\t", file=file)
    return path
