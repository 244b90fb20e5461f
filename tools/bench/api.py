"""The Python API on a simulated drive, warm and in CPU seconds, beside the command in the same process."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lanerisk
from bench.figure import Figure
from lanerisk.cli.main import new_app

MINUTES, TURNS = 10, 5


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        log, table, out = (Path(folder, name) for name in ("drive.log", "drive.csv", "risk.csv"))
        _command("simulate", "--minutes", MINUTES, "--seed", 43, "--out", log)
        _command("decode", log, "--out", table)
        signals = lanerisk.decode(log)
        frame_s, csv_s, from_frame_s, from_table_s = _best_s(
            lambda: lanerisk.replay(log),
            lambda: _command("replay", log, "--out", out),
            lambda: lanerisk.replay(signals),
            lambda: lanerisk.replay(table),
        )
    cells = f"{frame_s:.2f} s", f"{csv_s:.2f} s, into a CSV", f"{csv_s / frame_s:.2f}"
    yield Figure(f"Replay of {MINUTES} min into a DataFrame", *cells, "1", frame_s <= csv_s)
    cells = f"{from_frame_s:.2f} s", f"{from_table_s:.2f} s, from a CSV", f"{from_table_s / from_frame_s:.2f}"
    yield Figure("The same from a DataFrame", *cells)

    cycles = (signals.time_s * 25).astype(int)
    for title, rows in {"cycle": signals.groupby(cycles).last(), "CAN frame": signals}.items():
        cycle_us = _stepping_s(rows.to_dict("records")) / cycles.nunique() * 1e6
        measure = f"A cycle of Monitor.step, with a step for each {title}"
        yield Figure(measure, f"{cycle_us:.0f} µs", target="< 300 µs", met=cycle_us < 300)


def _stepping_s(rows: list[dict[str, Any]]) -> float:
    def step_through() -> None:
        monitor = lanerisk.Monitor()
        for row in rows:
            monitor.step(**row)

    return _best_s(step_through)[0]


def _command(*arguments: object) -> None:
    words = [*map(str, arguments)]
    new_app(words[:1])(words, standalone_mode=False)


def _best_s(*works: Callable[[], object]) -> list[float]:
    """They take turns, so that a busy spell of the machine meets them all."""
    turns = [[_cpu_s(work) for work in works] for _ in range(TURNS)]
    return [*map(min, zip(*turns, strict=True))]


def _cpu_s(work: Callable[[], object]) -> float:
    start_s = time.process_time()
    work()
    return time.process_time() - start_s
