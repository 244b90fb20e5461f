"""`lanerisk fit` on simulated logs. `fitting_long` does ten hours as well."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure
from bench.process import LANERISK, cost


def figures() -> Iterator[Figure]:
    time_fit(3)  # compiles
    time_s, memory = time_fit(60)
    yield Figure("Fit one hour", f"{time_s:.0f} s, {memory}", target="60 s", met=time_s < 60)


def time_fit(minutes: int) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "drive.log"
        cost(LANERISK, "simulate", "--minutes", minutes, "--out", log)
        fit = cost(LANERISK, "fit", log)
        return fit.cpu_s, f"{fit.peak_mb:.0f} MB"
