"""The whole command `lanerisk report` on a simulated hour, beside a replay of it to CSV."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure

RUNS = 3


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        log, page, table = (Path(folder, name) for name in ("hour.log", "hour.html", "hour.csv"))
        timed("simulate", "--minutes", "60", "--seed", "41", "--out", log)
        wall_s, cpu_s = min(timed("report", log, "--out", page) for _ in range(RUNS))
        replay_s, replay_cpu_s = min(timed("replay", log, "--out", table) for _ in range(RUNS))
        size_mb = page.stat().st_size / 1e6
    yield Figure(
        "Report of an hour", f"{wall_s:.1f} s", f"{replay_s:.1f} s, replay", "", "< 10 s", wall_s < 10
    )
    yield Figure("Its CPU time", f"{cpu_s:.1f} s", f"{replay_cpu_s:.1f} s, replay")
    yield Figure("Its size", f"{size_mb:.1f} MB", target="< 5 MB", met=size_mb < 5)


def timed(*arguments: str | Path) -> tuple[float, float]:
    """Wall and CPU seconds."""
    start_s, start_cpu_s = time.perf_counter(), _children_cpu_s()
    subprocess.run([Path(sys.executable).with_name("lanerisk"), *arguments], check=True, capture_output=True)
    return time.perf_counter() - start_s, _children_cpu_s() - start_cpu_s


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
