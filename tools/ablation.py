"""Refits without each part that goes beyond the paper, and scores on held-out drivers.

usage: ablation.py FOLDER DRIVER_TABLE
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lanerisk.config import Config
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import tabulate
from lanerisk.forecast.conditional import new_rollout
from lanerisk.jit.decorators import Floats
from lanerisk.monitor.compiled_model import compile_model
from lanerisk.playback.discovery import find_drives
from lanerisk.setup import Setup
from lanerisk.study.drives import Drive, load_drives
from lanerisk.study.lane_keeping import find_departures
from lanerisk.study.learning.forecasts import HORIZON_S, forecast_at
from lanerisk.study.learning.full import first_guess, fit_beyond
from lanerisk.study.learning.paper import fit_paper
from lanerisk.study.scoring.probability import auc, brier_skill

FOLDS = 4
SWITCHED_OFF: dict[str, tuple[str, dict[str, Any]]] = {
    "nothing": ("level", {}),
    "heavy tails": ("level", {"spread": 0}),
    "lapses": ("bank", {"lapses_per_s": 0}),
    "urgency": ("bank", {"urgency": 0}),
    "preferred offset": ("bank", {"preference_m": 0}),
    "shared camera error": ("sensors", {"shared_line_m": 0}),
    "sensor noise": ("adaptation", {"sensor_noise": False, "quality_power": 0}),
}


def variants(training: Sequence[Drive]) -> Iterator[tuple[str, Model]]:
    paper = fit_paper(training).model
    yield "all (--paper)", paper
    for name, (table, values) in SWITCHED_OFF.items():
        content = msgspec.to_builtins(first_guess(paper))
        content[table] |= values
        model = fit_beyond(msgspec.convert(content, Model), training, lambda share: None)
        yield name, model
        if name == "nothing":
            yield "the bank (not refitted)", msgspec.structs.replace(model, bank=None)
            yield "gaze modes (not refitted)", msgspec.structs.replace(model, gaze=None)


def forecaster(model: Model) -> Callable[[Drive], Floats]:
    policy = tabulate(model)
    machine = compile_model(model, policy, new_rollout(policy, 100, HORIZON_S, 0))

    def forecasts_and_outcomes(drive: Drive) -> Floats:
        steps, departure = find_departures(drive.keeping, HORIZON_S)
        outcomes = forecast_at(model, machine, drive, drive.cycles[steps], drive.vehicle.width_m)
        return np.c_[outcomes.p_by_second[:, -1], departure >= 0]

    return forecasts_and_outcomes


if __name__ == "__main__":
    drives = load_drives(find_drives([Path(sys.argv[1])]), Setup(Config()), Path(sys.argv[2]))
    drivers = sorted({drive.driver for drive in drives})
    results: dict[str, list[Floats]] = defaultdict(list)
    for fold in range(FOLDS):
        held_out = [drive for drive in drives if drive.driver in drivers[fold::FOLDS]]
        for name, model in variants([drive for drive in drives if drive not in held_out]):
            results[name] += map(forecaster(model), held_out)
    print(f"{'Without':28} AUC    Brier skill  Log loss")
    for name, rows in results.items():
        p, outcome = np.concatenate(rows).T
        p, departs = np.nan_to_num(p, nan=outcome.mean()), outcome > 0
        loss = -np.log(np.where(departs, p, 1 - p).clip(1e-3)).mean()
        pooled = p, departs, np.zeros(len(p), int), np.empty((0, 1))  # as one driver, with no resamples
        print(f"{name:28} {auc(*pooled)[0]:.3f}  {brier_skill(*pooled)[0]:6.3f}       {loss:.3f}")
