"""Scores a model on drives, or a model fitted anew without each fold of drivers."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from lanerisk.errors import InputError
from lanerisk.model.dynamics import STEP_S
from lanerisk.model.parameters import Model
from lanerisk.model.policy import tabulate
from lanerisk.monitor.monitor import Monitor, Settings
from lanerisk.outputs.csv_rows import write_risks
from lanerisk.outputs.files import replacing
from lanerisk.study.drives import Drive
from lanerisk.study.learning.full import fit_full
from lanerisk.study.scoring.probability import Bin, Score, reliability, score_probabilities
from lanerisk.study.scoring.tracks import Track, Tracker, new_warners
from lanerisk.study.scoring.warnings import WarningScore, score_warnings

FIT_SHARE = 0.8
"""Of the work, for the progress bar."""


class Evaluation(msgspec.Struct):
    drivers: int
    folds: int
    minutes: float
    """Of lane keeping that was scored."""
    answered: float
    before_departure: float
    """The share of those moments."""
    mean_p: float
    scores: list[Score]
    """Empty if the car never left its lane."""
    reliability: list[Bin]
    warnings: list[WarningScore]


def evaluate(
    drives: Sequence[Drive],
    model: Model | None,
    settings: Settings,
    fold_count: int,
    advance: Callable[[float], None] = lambda share: None,
    results: Path | None = None,
) -> Evaluation:
    """Without a model it fits one for each fold. `results` is a folder for each drive's replay."""
    drivers = np.unique([drive.driver for drive in drives], return_inverse=True)[1]
    folds = drivers % fold_count
    if model is None and not folds.any():
        raise InputError("A model cannot be fitted without the only driver. Give drives of two or more.")
    total_cycles, tracks = sum(len(drive.cycles) for drive in drives), []
    for fold in np.unique(folds):
        others = [drive for drive, its in zip(drives, folds, strict=True) if its != fold]
        served = model or fit_full(others, lambda share: advance(share * FIT_SHARE / (folds.max() + 1)))[0]
        policy = tabulate(served)
        for number in np.flatnonzero(folds == fold).tolist():
            drive = drives[number]
            tracker = Tracker(drive, settings.warning)
            risks = tracker.listen(
                Monitor(served, policy, drive.vehicle, settings, cores=os.cpu_count() or 1)
            )
            if results:
                with replacing(results / f"{drive.name}.csv") as file:
                    write_risks(risks, file)
            deque(risks, 0)
            tracks.append(tracker.track(number, settings.horizon_s))
            advance(len(drive.cycles) / total_cycles * (1 if model else 1 - FIT_SHARE))

    track = Track(*map(np.concatenate, zip(*tracks, strict=True))) if tracks else None
    if track is None or np.isnan(track.features[:, 0]).all() or (track.departure_cycle >= 0).all():
        raise InputError(
            "The drives hold no lane keeping to score: above 50 km/h with both markings seen, and no turn "
            "signal, lane change or hard manoeuvre near. `lanerisk check` shows what each signal holds."
        )
    p, departs = track.features[:, 0], track.departure_cycle >= 0
    return Evaluation(
        drivers=int(drivers.max()) + 1,
        folds=int(folds.max()) + 1,
        minutes=len(p) * STEP_S / 60,
        answered=float(np.isfinite(p).mean()),
        before_departure=float(departs.mean()),
        mean_p=float(np.nanmean(p)),
        scores=score_probabilities(track, drivers[track.drive], folds[track.drive]) if departs.any() else [],
        reliability=reliability(track),
        warnings=list(score_warnings(track, new_warners(settings.warning))),
    )
