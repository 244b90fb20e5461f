"""The kernel cache in a vehicle: cut by the ignition, read-only, or left over from an earlier release."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

CALLER = """
from callee import value
from lanerisk.jit.decorators import entry

@entry
def answer():
    return value()

print(answer(), "compiled" if answer.stats.cache_misses else "loaded")
"""
CALLEE = """
from lanerisk.jit.decorators import kernel

@kernel
def value():
    return {}
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))

    def start(cache="cache"):
        environment = os.environ | {"LANERISK_CACHE": str(tmp_path / cache)}
        command = sys.executable, "-B", tmp_path / "caller.py"
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        ).stdout.strip()

    return start


def test_no_state_of_the_cache_stops_a_start_or_runs_old_code(start, tmp_path):
    assert start() == "1 compiled"
    (code,) = (tmp_path / "cache").rglob("*.nbc")
    (index,) = (tmp_path / "cache").rglob("*.nbi")
    content = code.read_bytes()
    code.write_bytes(content[:1000] + bytes(100) + content[1100:])
    assert start() == "1 compiled"
    index.write_bytes(index.read_bytes()[:40])
    assert start() == "1 compiled"
    assert start() == "1 loaded"
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert start() == "2 compiled"
    assert start(cache="caller.py/unwritable even for root") == "2 compiled"


def test_the_run_that_compiles_gives_the_same_bits_as_later_ones(tmp_path):
    script = """
import numpy as np
from lanerisk.config import Config
from lanerisk.forecast.predictor import SITUATION, Predictor
from lanerisk.setup import Setup
situations = np.full(50, np.array((25, 0, 0.3, 0.004, 0, 0.2, 0, 1, 3.5), SITUATION))
print(Predictor(Setup(Config()).model).predict(situations).tolist())
"""
    environment = os.environ | {"LANERISK_CACHE": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in range(2)
    )
    assert first == second


def test_a_terminal_shows_the_compiling_even_under_another_bar(start, tmp_path):
    script = """
from lanerisk import cache
from lanerisk.cli.progress import progress
cache.show_compiling = lambda: progress("Compiling", None)
with progress("Replaying", 1):
    import caller
"""
    screen, terminal = pty.openpty()
    environment = os.environ | {"LANERISK_CACHE": str(tmp_path / "cache"), "TERM": "xterm"}
    shown = b""
    with subprocess.Popen([sys.executable, "-Bc", script], cwd=tmp_path, env=environment, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(screen, 65_536):
                shown += more
    os.close(screen)
    assert b"Replaying" in shown
    assert b"Compiling" in shown
