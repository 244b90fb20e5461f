"""The kernel cache in a vehicle: cut by the ignition, read-only, or left over from an earlier release."""

import os
import subprocess
import sys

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
