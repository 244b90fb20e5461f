"""Results that stay equal to rounding until the model is meant to change. `make golden` renews them."""

import json
import os
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from bench import faults
from drives import answers, as_drive, column, known, shipped, simulated
from lanerisk import replay
from lanerisk.study.learning.full import fit_full
from lanerisk.study.learning.model_file import model_text
from support import SHARED, needs_shared

NUMBERS = "p_departure", "p_left", "p_error", "p_if_attentive", "offset_m", "lane_width_m", "eyes_off_s"
FAULTS = [
    (faults.silent, "markings", 5, 8),
    (faults.late, "bus", 10, 13),
    (faults.frozen, "yaw_rate", 15, 24),
    (faults.garbage, "heading", 27, 30),
    (faults.invalid, "gaze", 33, 36),
    (faults.scaled(-1), "steering", 40, 60),
]


def compare(name, results, **tolerance):
    """Against the file of that name, which has a line for each key."""
    path = Path(__file__).with_name(f"{name}.json")
    if os.environ.get("RENEW_GOLDEN"):
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    golden = json.loads(path.read_text())
    assert results.keys() == golden.keys()
    for key, expected in golden.items():
        assert results[key] == pytest.approx(expected, **tolerance), key


def each_second(risks):
    numbers = {name: np.nan_to_num(column(risks[::25], name), nan=-9).round(6).tolist() for name in NUMBERS}
    states = (f"{risk.status} {' '.join(risk.reasons)} {risk.warning} {risk.gaze}" for risk in risks)
    return numbers | {"cycles": dict(Counter(states))}


def test_a_simulated_drive_with_every_sensor():
    compare("simulated", each_second(answers(simulated(shipped(), 1, 7)[1])), abs=1e-4)


def test_a_simulated_drive_with_faults():
    samples = simulated(known(), 1, 8)[1]
    for fault, sensor, start_s, end_s in FAULTS:
        samples = faults.inflict(fault, sensor, samples, start_s, end_s)
    compare("faults", each_second(answers(samples)), abs=1e-4)


@needs_shared
def test_real_clips():
    """Only summaries of our own results are kept, and none of the clips' data."""
    results = {}
    for clip in "8328", "8337", "8539", "8621", "8704", "8726":
        risk = replay(SHARED / "100car" / "logs" / f"{clip}.log.gz")
        p, counts = risk.p_departure.dropna(), (risk.status == "ok", risk.warning != "none")
        results[clip] = [round(float(one), 6) for one in (p.mean(), p.std(), *map(np.mean, counts))]
    compare("clips", results, abs=1e-4)


@pytest.mark.slow
def test_a_fit():
    """Searches amplify rounding, so this is looser."""
    model = tomllib.loads(model_text(fit_full([as_drive(simulated(known(), 2, 9)[1])]).model, []))
    flat = {
        f"{table}.{key}": value
        for table, values in model.items()
        if isinstance(values, dict)
        for key, value in values.items()
        if isinstance(value, float)
    }
    compare("fit", flat | {"steering_gain": model["steering_gain"]}, rel=0.05)
