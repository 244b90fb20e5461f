"""What several test files need."""

import csv
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lanerisk.cli.main import new_app

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
KNOWN_MODEL = DATA / "known-answers" / "model.toml"
SHARED = ROOT.parent / "shared" / "data"
LANERISK = str(Path(sys.executable).with_name("lanerisk"))

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="other people's data is in ../shared, not here")


def lanerisk(*arguments, status=0, **options):
    """Runs the real command, and checks its exit status."""
    done = subprocess.run([LANERISK, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def in_process(*arguments):
    """Runs a command without the cost of starting it. Returns what it prints, or raises its InputError."""
    done = CliRunner().invoke(new_app(arguments[:1]), list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def read_rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"
