"""How good the probability is, beside simple rules that are given a fitted probability of their own."""

from collections.abc import Callable

import msgspec
import numpy as np
import scipy.stats
from scipy.special import expit

from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.study.scoring.moments import OURS, Moments

RESAMPLES = 200
MOST_RESAMPLED_MOMENTS = 30_000
RELIABILITY_EDGES = np.array([0, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.75, 1])


class Measure(msgspec.Struct):
    value: float
    interval_90: tuple[float, float] | None
    """Over resampled drivers; None with too few of them."""


class Score(msgspec.Struct):
    name: str
    auc: Measure
    brier_skill: Measure


class Bin(msgspec.Struct):
    moments: int
    forecast: float
    observed: float


def auc(p: Floats, departs: Mask) -> float:
    count = departs.sum()
    return float((scipy.stats.rankdata(p)[departs].mean() - (count + 1) / 2) / (len(p) - count))


def brier_skill(p: Floats, departs: Mask) -> float:
    """0 is as good as the base rate, and 1 is perfect."""
    return float(1 - np.mean((p - departs) ** 2) / departs.var())


def score_probabilities(moments: Moments, drivers: Integers, folds: Integers) -> list[Score]:
    """`drivers` and `folds` number each moment's. A moment without an answer gets the base rate."""
    departs, (p, crossing_s, margin_m, eyes_off_s, drained) = moments.departure_cycle >= 0, moments.features.T
    crossing, margin_m = np.log(crossing_s.clip(0.1, 60)), np.nan_to_num(margin_m, nan=np.nanmean(margin_m))
    rivals = {
        "time to line crossing": [crossing],
        "distance to line": [margin_m],
        "both": [crossing, margin_m],
        "eyes-off time": [eyes_off_s],
        "AttenD buffer": [drained],
    }
    forecasts = {OURS: np.nan_to_num(p, nan=departs.mean())}
    forecasts |= {name: _logistic(np.column_stack(cues), departs, folds) for name, cues in rivals.items()}
    best = max(rivals, key=lambda name: brier_skill(forecasts[name], departs))
    resamples = _resamples(drivers, departs)

    def measure(metric: Callable[[Floats, Mask], float], name: str, less: str | None = None) -> Measure:
        def on(rows: Integers | slice) -> float:
            return metric(forecasts[name][rows], departs[rows]) - (
                metric(forecasts[less][rows], departs[rows]) if less else 0
            )

        spread = [on(rows) for rows in resamples]
        return Measure(on(slice(None)), tuple(np.percentile(spread, [5, 95]).tolist()) if spread else None)

    scores = [Score(name, measure(auc, name), measure(brier_skill, name)) for name in forecasts]
    return [*scores, Score(f"{OURS} less {best}", measure(auc, OURS, best), measure(brier_skill, OURS, best))]


def reliability(moments: Moments) -> list[Bin]:
    p, departs = moments.features[:, 0], moments.departure_cycle >= 0
    bins = np.where(np.isnan(p), -1, np.searchsorted(RELIABILITY_EDGES[1:-1], p))
    members = [bins == one for one in np.unique(bins[bins >= 0])]
    return [Bin(int(rows.sum()), float(p[rows].mean()), float(departs[rows].mean())) for rows in members]


def _logistic(cues: Floats, departs: Mask, folds: Integers) -> Floats:
    """Each fold's odds by a regression on the others. The base rate is that of all, which helps the rival:
    a fold's own is otherwise anticorrelated with what it is given.
    """
    x, p = np.c_[np.ones(len(cues)), cues - cues.mean(0)], np.empty(len(cues))
    for fold in np.unique(folds):
        train = folds != fold if departs[folds != fold].any() else folds >= 0
        weights = _regress(x[train], departs[train], np.zeros(train.sum()))
        p[folds == fold] = x[folds == fold, 1:] @ weights[1:]
    return expit(p + _regress(x[:, :1], departs, p))


def _regress(x: Floats, departs: Mask, offset: Floats) -> Floats:
    weights = np.zeros(x.shape[1])
    for _ in range(12):
        p = expit(offset + x @ weights)
        weights += np.linalg.solve(
            x.T * (p * (1 - p)) @ x + np.eye(len(weights)), x.T @ (departs - p) - weights
        )
    return weights


def _resamples(drivers: Integers, departs: Mask) -> list[Integers]:
    stride = len(drivers) // MOST_RESAMPLED_MOMENTS + 1
    groups = [np.flatnonzero(drivers == driver)[::stride] for driver in np.unique(drivers)]
    if len(groups) < 5:
        return []
    picks = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    draws = (np.concatenate([groups[one] for one in pick]) for pick in picks)
    return [rows for rows in draws if 0 < departs[rows].mean() < 1]
