"""Scores a model on drives, or a model fitted anew without each fold of drivers."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import TextIO

import msgspec
import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import tabulate
from lanerisk.errors import InputError
from lanerisk.monitor.monitor import Monitor, Settings
from lanerisk.outputs.columns import risk_table
from lanerisk.outputs.csv_rows import write_rows
from lanerisk.playback.player import CORES
from lanerisk.setup import Setup
from lanerisk.study.drives import Drive
from lanerisk.study.fingerprints import was_fitted_to
from lanerisk.study.scoring.moments import MomentCollector, Moments
from lanerisk.study.scoring.probability import Bin, Score, reliability, score_probabilities
from lanerisk.study.scoring.rivals import Rivals
from lanerisk.study.scoring.warnings import WarningScore, score_warnings
from lanerisk.warning.own_policy import WarningPolicy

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
    fitted_drives: int
    """How many of the drives were scored by a model that was fitted to them."""


def common_setup(drives: Sequence[Drive], default: Setup) -> Setup:
    """Scores can be pooled only for one horizon and warning policy, and recorded drives bring their own."""
    setups = {drive.name: drive.playback.setup for drive in drives if drive.playback}
    for setting, remedy in {"horizon": "--horizon", "warning": "a [warning] table in --config"}.items():
        names = [*{getattr(setup.config, setting): name for name, setup in setups.items()}.values()]
        if len(names) > 1:
            raise InputError(
                f"{names[0]} and {names[1]} differ in their recorded `{setting}`, so their scores cannot be "
                f"pooled. Give {remedy} for all, or score them apart."
            )
    return next(iter(setups.values()), default)


def evaluate(
    drives: Sequence[Drive],
    model: Model | None,
    settings: Settings,
    fold_count: int,
    advance: Callable[[float], None] = lambda share: None,
    open_replay: Callable[[str], AbstractContextManager[TextIO]] | None = None,
    own_policy: WarningPolicy | None = None,
) -> Evaluation:
    """Without a model it fits one for each fold. `open_replay` opens a file for a drive's risks, by name.

    A drive that was read from files is served with its own settings and, unless one is fitted, its own model.
    """
    drivers = np.unique([drive.driver for drive in drives], return_inverse=True)[1]
    folds = drivers % fold_count
    if model is None and not folds.any():
        raise InputError("A model cannot be fitted without the only driver. Give drives of two or more.")
    total_cycles, by_drive = sum(len(drive.cycles) for drive in drives), []
    fitted_drives = 0
    for fold in np.unique(folds):
        others = [drive for drive, its in zip(drives, folds, strict=True) if its != fold]
        served = model or _fitted(others, lambda share: advance(share * FIT_SHARE / (folds.max() + 1)))
        policy = cache(partial(tabulate, served))  # drives from files bring their own
        for number in np.flatnonzero(folds == fold).tolist():
            drive = drives[number]
            collector = MomentCollector(drive, rivals := Rivals(settings.warning, own_policy))
            own = drive.playback
            its_settings = own.setup.settings if own else settings
            if own and model:
                monitor = own.new_monitor(cores=CORES)
                fitted_drives += was_fitted_to(own.setup.model_text, drive)
            else:
                monitor = Monitor(served, policy(), drive.vehicle, its_settings, cores=CORES)
            risks = collector.listen(monitor)
            if open_replay:
                with open_replay(drive.name) as file:
                    write_rows(risk_table(risks, its_settings.horizon_s), file)
            deque(risks, 0)
            by_drive.append(collector.moments(number, settings.horizon_s))
            advance(len(drive.cycles) / total_cycles * (1 if model else 1 - FIT_SHARE))

    moments = Moments(*map(np.concatenate, zip(*by_drive, strict=True))) if by_drive else None
    if moments is None or np.isnan(moments.features[:, 0]).all() or (moments.departure_cycle >= 0).all():
        raise InputError(
            "The drives hold no lane keeping to score: above 50 km/h with both markings seen, and no turn "
            "signal, lane change or hard manoeuvre near. `lanerisk check` shows what each signal holds."
        )
    p, departs = moments.features[:, 0], moments.departure_cycle >= 0
    scores = (
        score_probabilities(moments, drivers[moments.drive], folds[moments.drive]) if departs.any() else []
    )
    return Evaluation(
        drivers=int(drivers.max()) + 1,
        folds=int(folds.max()) + 1,
        minutes=len(p) * STEP_S / 60,
        answered=float(np.isfinite(p).mean()),
        before_departure=float(departs.mean()),
        mean_p=float(np.nanmean(p)),
        scores=scores,
        reliability=reliability(moments),
        warnings=list(score_warnings(moments, rivals.settings)),
        fitted_drives=fitted_drives,
    )


def _fitted(drives: Sequence[Drive], advance: Callable[[float], None]) -> Model:
    from lanerisk.study.learning import full  # which is slow to import

    return full.fit_full(drives, advance).model
