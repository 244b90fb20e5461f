"""`lanerisk fit` on simulated logs. `fitting_long` does ten hours as well."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure

LANERISK = Path(sys.executable).with_name("lanerisk")


def figures() -> Iterator[Figure]:
    time_fit(3)  # compiles
    time_s, memory = time_fit(60)
    yield Figure("Fit one hour", f"{time_s:.0f} s, {memory}", target="60 s", met=time_s < 60)


def time_fit(minutes: int) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "drive.log"
        subprocess.run([LANERISK, "simulate", "--minutes", str(minutes), "--out", log], check=True)
        start_s = time.perf_counter()
        subprocess.run([LANERISK, "fit", log], check=True, capture_output=True)
        peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
        return time.perf_counter() - start_s, f"at most {peak_mb:.0f} MB"
