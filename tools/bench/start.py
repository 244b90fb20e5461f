"""What a user waits for before any work is done, in CPU seconds."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figure import Figure
from bench.process import LANERISK, cost
from lanerisk.cli.main import new_app
from lanerisk_lab.cli.main import COMMANDS

LAB = LANERISK.with_name("lanerisk-lab")


def figures() -> Iterator[Figure]:
    commands: list[list[object]] = [[LANERISK], [LAB], *([LAB, name] for name in COMMANDS)]
    commands += [[LANERISK, command.name] for command in new_app([]).registered_commands]
    for title, word, status in ("--help", "--help", 0), ("A mistyped option", "--oot", 2):
        time_s = max(_least_s(*command, word, status=status) for command in commands)
        yield _figure(f"{title}, in the slowest command", time_s, 0.4)
    time_s = max(_least_s(program, "replya", status=2) for program in (LANERISK, LAB))
    yield _figure("A mistyped command", time_s, 0.4)

    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "drive.log")
        cost(LANERISK, "simulate", "--minutes", 0.02, "--out", log)
        replay = "env", f"LANERISK_CACHE={folder}/kernels", LANERISK, "replay", log
        yield _figure("The first replay, which compiles", cost(*replay).cpu_s, 30)
        yield Figure("A later replay, of a second's log", f"{_least_s(*replay):.2f} s")


def _least_s(*command: object, status: int = 0) -> float:
    return min(cost(*command, status=status).cpu_s for _ in range(2))


def _figure(title: str, time_s: float, limit_s: float) -> Figure:
    return Figure(title, f"{time_s:.2f} s", target=f"{limit_s:g} s", met=time_s <= limit_s)
