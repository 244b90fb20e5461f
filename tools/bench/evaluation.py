"""`evaluate` against `replay` of the same simulated drives, as commands and in CPU seconds."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure
from bench.fitting import LANERISK

DRIVERS, TURNS = 6, 3


def figures() -> Iterator[Figure]:
    for minutes in 1, 10:
        with tempfile.TemporaryDirectory() as folder:
            drives, out = Path(folder, "drives"), Path(folder, "out")
            drives.mkdir()
            for seed in range(DRIVERS):
                _cpu_s("simulate", "--minutes", minutes, "--seed", seed, "--out", drives / f"{seed}.log")
            turns = [
                (_cpu_s("evaluate", drives), _cpu_s("replay", drives, "--out", out)) for _ in range(TURNS)
            ]
        evaluate_s, replay_s = map(min, zip(*turns, strict=True))
        cells = f"{evaluate_s:.1f} s", f"{replay_s:.1f} s, replay", f"{evaluate_s / replay_s:.2f} of the time"
        yield Figure(
            f"Evaluate {DRIVERS} drives of {minutes} min", *cells, "1.2", evaluate_s <= 1.2 * replay_s
        )


def _cpu_s(*arguments: object) -> float:
    before_s = sum(os.times()[2:4])
    subprocess.run([LANERISK, *map(str, arguments)], check=True, capture_output=True)
    return sum(os.times()[2:4]) - before_s
