"""The kernels, compiled and run on other processors under qemu-user: `make test-arm64 test-without-avx`.

Emulation shows that the results are right. It says nothing of speed.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from support import DATA, KNOWN_MODEL, ROOT, lanerisk
from vehicle.machine import add_python

REPEATS = 200
ROUNDING = 1e-4


def arm64_python(folder):
    """The Python and the wheels that a vehicle gets, on the processor of a Raspberry Pi 4."""
    root, wheels, packages = folder / "root", folder / "wheels", folder / "packages"
    debian = ["--variant=extract", "--arch=arm64", "--include=libstdc++6,zlib1g", "bookworm"]
    subprocess.run(["mmdebstrap", "--quiet", *debian, root], check=True)
    add_python(root, "linux-aarch64")
    fetch = [ROOT / "deploy/fetch-wheels", wheels, "arm64"]
    subprocess.run(fetch, check=True, env=os.environ | {"PYTHON": sys.executable})
    for wheel in wheels.glob("*.whl"):
        with ZipFile(wheel) as archive:
            archive.extractall(packages)
    command = ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", root, root / "opt/python/bin/python3"]
    # LLVM would look the processor up in /proc/cpuinfo, which describes the host.
    return command, {"PYTHONPATH": str(packages), "NUMBA_CPU_NAME": "cortex-a72", "NUMBA_CPU_FEATURES": ""}


def python_without_avx(_folder):
    """This Python, on the oldest x86-64 that NumPy's wheels run on. An AVX instruction would end it."""
    return ["qemu-x86_64-static", "-cpu", "Nehalem", sys.executable], {
        "PYTHONPATH": os.environ.get("PYTHONPATH", "")
    }


class Processor(NamedTuple):
    python: Callable
    machine: str
    vector_product: str
    """The instructions that multiply four float32 at once."""


PROCESSORS = {
    "arm64": Processor(arm64_python, "aarch64", r"\b(?:fmul|fmla|fmls)\s+v\d+\.4s"),
    "without_avx": Processor(python_without_avx, "x86_64", r"\bmulps\b"),
}


def commands(inputs):
    return [
        ["predict", str(inputs / "situations.csv"), "--model", str(KNOWN_MODEL), "--out", "forecasts.csv"],
        ["replay", str(inputs / "clip.log"), "--out", "risks.csv"],
    ]


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """A folder with the inputs, and with this processor's results."""
    folder = tmp_path_factory.mktemp("native")
    header, *rows = (DATA / "known-answers" / "situations.csv").read_text().splitlines()
    (folder / "situations.csv").write_text("\n".join([header, *np.repeat(rows, REPEATS)]))
    lanerisk("simulate", "--minutes", 1, "--seed", 7, "--out", folder / "clip.log")
    for command in commands(folder):
        lanerisk(*command, cwd=folder)
    return folder


@pytest.fixture(scope="module", params=PROCESSORS)
def processor(request):
    return PROCESSORS[request.param]


@pytest.fixture(scope="module")
def emulated(processor, native, tmp_path_factory):
    """A folder with the results of the other processor, which starts with no compiled code."""
    folder = tmp_path_factory.mktemp("emulated")
    python, settings = processor.python(folder)
    subprocess.run(
        [*python, Path(__file__).with_name("on_processor.py"), json.dumps(commands(native))],
        cwd=folder,
        # Not the host's environment, which may choose code for its own processor, as OPENBLAS_CORETYPE does.
        env=settings | {"LANERISK_CACHE": str(folder / "kernels"), "OPENBLAS_NUM_THREADS": "1"},
        check=True,
    )
    assert (folder / "machine").read_text() == processor.machine
    return folder


def test_it_is_unbiased_on_every_known_answer(emulated):
    table = pd.read_csv(emulated / "forecasts.csv")
    p = table.p_departure.to_numpy().reshape(-1, REPEATS)
    known = table[::REPEATS]
    errors = (p.mean(1) - known.expected_p) / np.sqrt(p.var(1) / REPEATS + known.expected_se**2)
    assert np.abs(errors).max() < 4
    assert np.mean(errors**2) < 2


@pytest.mark.parametrize("name", ["forecasts.csv", "risks.csv"])
def test_its_results_are_ours_within_rounding(emulated, native, name):
    tables = (pd.read_csv(folder / name) for folder in (emulated, native))
    # p_by_second is text, and its numbers also have columns of their own.
    theirs, ours = (table.drop(columns="p_by_second", errors="ignore") for table in tables)
    assert ours.p_departure.count() > 1000
    pd.testing.assert_frame_equal(theirs, ours, rtol=ROUNDING, atol=ROUNDING)


def test_the_cycle_is_in_vector_instructions(emulated, processor):
    code = (emulated / "cycle.s").read_text()
    assert len(re.findall(processor.vector_product, code)) > 400
    assert not re.search(r"%[yz]mm", code)
