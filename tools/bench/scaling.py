"""How time and memory grow with the input: each job on a short drive, a usual one, and ten times that.

Each is a whole process on one core. The ratio is that of the last two times, and memory is the peak.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import lanerisk
from bench.figure import Figure
from bench.process import LANERISK, cost

MINUTES = 0.5, 10, 100
PARTICIPANTS = 4
_SIGNALS = "lanerisk.decode('drive.log')"
_STEPS = (
    f"monitor = lanerisk.Monitor()\nfor row in {_SIGNALS}.itertuples(False): monitor.step(**row._asdict())"
)
CALLS = {
    "lanerisk.replay": "lanerisk.replay('drive.log')",
    "lanerisk.replay with a policy": "lanerisk.replay('drive.log', policy=lambda risk: risk.warning)",
    "lanerisk.decode": _SIGNALS,
    "lanerisk.replay of a DataFrame": f"lanerisk.replay({_SIGNALS})",
    "Monitor.step for each frame": _STEPS,
    "lanerisk.evaluate": "lanerisk.evaluate('drive.log')",
    "lanerisk.analyse_study": "lanerisk.analyse_study('study', baseline='calm')",
}
COMMANDS = [
    *(
        f"{command} drive.log --out {command}.{suffix}"
        for command in ("replay", "decode")
        for suffix in ("csv", "parquet", "mf4", "mcap")
    ),
    "study study --baseline calm --out results",
]


def figures() -> Iterator[Figure]:
    jobs = {title: [sys.executable, "-c", f"import lanerisk\n{code}"] for title, code in CALLS.items()}
    jobs |= {command: [str(LANERISK), *command.split(), "--force"] for command in COMMANDS}
    with tempfile.TemporaryDirectory() as name:
        folders = [_write(Path(name, str(minutes)), minutes) for minutes in MINUTES]
        for title, job in jobs.items():
            # The first turn compiles.
            _, *costs = (cost("env", "--chdir", folder, *job) for folder in (folders[0], *folders))
            growth = costs[2].cpu_s / costs[1].cpu_s
            times = ", ".join(f"{one.cpu_s:.1f}" for one in costs)
            peaks = ", ".join(f"{one.peak_mb:.0f}" for one in costs)
            yield Figure(title, f"{times} s; {peaks} MB", "", f"{growth:.1f}", "10 at most", growth <= 10)


def _write(folder: Path, minutes: float) -> Path:
    """A log, and a study that shares it out: each participant drives one part calmly and one with a task."""
    cost(LANERISK, "simulate", "--minutes", minutes, "--seed", 17, "--out", folder / "drive.log")
    signals = lanerisk.decode(folder / "drive.log")
    rows = len(signals) // PARTICIPANTS
    for number in range(PARTICIPANTS):
        own = signals[number * rows :][:rows].reset_index(drop=True)
        own.loc[[0, rows // 2], "marker"] = "calm", "task"
        (folder / "study" / f"p{number}").mkdir(parents=True)
        own.to_csv(folder / "study" / f"p{number}" / "drive.csv", index=False)
    return folder
