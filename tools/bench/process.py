"""The cost of a whole process, from its start, on one core."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

LANERISK = Path(sys.executable).with_name("lanerisk")

# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import os, subprocess, sys
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def cost(*command: object, status: int = 0) -> Cost:
    done = subprocess.run([sys.executable, "-c", _METER, *map(str, command)], capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr}")
    return Cost(*map(float, done.stdout.split()))


def least_costs(*commands: list[object], turns: int = 3) -> list[Cost]:
    """They take turns, so that a busy spell of the machine meets them all."""
    rounds = [[cost(*command) for command in commands] for _ in range(turns)]
    return [*map(min, zip(*rounds, strict=True))]
