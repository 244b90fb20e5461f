"""The service as it is run: a process of its own, between a serial adapter and a subscriber."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zmq

from bench.figure import Figure
from lanerisk.driver.dynamics import STEPS_PER_S

FRAMES_PER_S = 205
"""Of the simulated reference bus."""
DURATION_S = 30
ADDRESS = "tcp://127.0.0.1:15557"
LANERISK = Path(sys.executable).with_name("lanerisk")
HERE = Path(__file__).parent


class Run(NamedTuple):
    first_message_s: float
    lateness_ms: list[float]
    missed: int
    core_share: float
    memory_mb: list[float]
    """Resident, each second."""
    frames_per_s: float = 0


def figures() -> Iterator[Figure]:
    subprocess.run([LANERISK, "compile"], check=True, stdout=subprocess.DEVNULL)
    run = measure_service(DURATION_S)
    with _adapter(DURATION_S, 0) as device:
        bare = _measure([sys.executable, "-P", HERE / "bare_service.py", device, ADDRESS], DURATION_S)
    yield lateness("From a cycle's deadline to the subscriber, median", run, bare, 50)
    yield lateness("From a cycle's deadline to the subscriber, p99", run, bare, 99, 1.4)
    yield _figure("Share of a core", "%", 100 * run.core_share, 100 * bare.core_share, 2)
    yield _figure("Memory", "MB", max(run.memory_mb), max(bare.memory_mb), 200)
    yield _figure("From the start to the first message", "s", run.first_message_s, bare.first_message_s, 2)


def lateness(title: str, run: Run, bare: Run | None, percent: float, limit_ms: float | None = None) -> Figure:
    bare_ms = float(np.percentile(bare.lateness_ms, percent)) if bare else None
    return _figure(title, "ms", float(np.percentile(run.lateness_ms, percent)), bare_ms, limit_ms)


def measure_service(duration_s: float, filler_per_s: float = 0, *recording: str) -> Run:
    with _adapter(duration_s, filler_per_s) as device:
        folder = device.parent
        command: list[str | Path] = [
            LANERISK,
            "run",
            "--interface",
            "slcan",
            "--channel",
            device,
            "--publish",
            ADDRESS,
        ]
        command += ["--state", folder, "--health", folder / "health.json"]
        if recording:
            command += ["--record", folder, *recording]
        run = _measure(command, duration_s)
        health = json.loads((folder / "health.json").read_text())
    if health["status"] != "ok" or health["recorder"] not in (None, "recording"):
        raise RuntimeError(f"The service was not doing its work: {health}")
    seconds = (health["cycles"] + health["missed_cycles"]) / STEPS_PER_S
    return run._replace(frames_per_s=health["frames"] / seconds)


@contextmanager
def other_core_busy() -> Iterator[None]:
    with _process(["chrt", "--other", "0", sys.executable, "-c", "while True: pass"]):  # never real-time
        yield


def _figure(title: str, unit: str, ours: float, bare: float | None, limit: float | None) -> Figure:
    baseline = "" if bare is None else f"{bare:.3g} {unit} computing nothing"
    target, met = ("", None) if limit is None else (f"under {limit:g} {unit}", ours < limit)
    return Figure(title, f"{ours:.3g} {unit}", baseline, target=target, met=met)


@contextmanager
def _process(command: list[str | Path]) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


@contextmanager
def _adapter(duration_s: float, filler_per_s: float) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        log, device = Path(folder, "drive.log"), Path(folder, "ttyCAN")
        subprocess.run(
            [LANERISK, "simulate", "--minutes", str(duration_s / 60 + 1), "--out", log], check=True
        )
        with _process([sys.executable, "-I", HERE / "slcan_adapter.py", log, device, str(filler_per_s)]):
            while not device.exists():
                time.sleep(0.01)
            yield device


def _measure(command: list[str | Path], duration_s: float) -> Run:
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger, socket.reconnect_ivl, socket.rcvtimeo = 0, 10, 120_000
        socket.subscribe(b"")
        socket.connect(ADDRESS)
        started_s = time.time()
        with _process(command) as pid:
            first_s = last_s = json.loads(socket.recv())["time_s"]
            first_message_s, cpu_s = time.time() - started_s, _cpu_s(pid)
            lateness_ms: list[float] = []
            memory_mb = []
            while last_s < first_s + duration_s:
                message, now_s = socket.recv(), time.time()
                last_s = json.loads(message)["time_s"]
                lateness_ms.append(1000 * (now_s - last_s))
                if len(lateness_ms) % STEPS_PER_S == 0:
                    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                    memory_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            core_share = (_cpu_s(pid) - cpu_s) / (last_s - first_s)
    missed = round((last_s - first_s) * STEPS_PER_S) - len(lateness_ms)
    return Run(first_message_s, lateness_ms, missed, core_share, memory_mb)


def _cpu_s(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
