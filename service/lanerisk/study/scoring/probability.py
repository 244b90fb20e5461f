"""How good the probability is, beside simple rules that are given a fitted probability of their own."""

import msgspec
import numpy as np
from scipy.special import expit

from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.study.scoring.moments import Moments
from lanerisk.study.scoring.rivals import OURS

RESAMPLES = 200
RANK_BINS = 512
MOST_TRAINING_MOMENTS = 10_000
"""Successive moments say nearly the same."""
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


def auc(p: Floats, departs: Mask, drivers: Integers, resamples: Floats) -> Floats:
    """Of all the moments, and then of each resample, for which it counts close ranks as tied."""
    values, ranks = np.unique(p, return_inverse=True)
    bins, size = drivers * RANK_BINS + ranks * RANK_BINS // len(values), resamples.shape[1] * RANK_BINS
    exact = (np.bincount(ranks[rows], minlength=len(values)) for rows in (departs, ~departs))
    binned = (np.bincount(bins[rows], minlength=size).reshape(-1, RANK_BINS) for rows in (departs, ~departs))
    return np.r_[_share_in_order(*exact), _share_in_order(*(resamples @ counts for counts in binned))]


def _share_in_order(departing: Floats | Integers, safe: Floats | Integers) -> Floats:
    """From how many moments have each rank."""
    return (departing * (safe.cumsum(-1) - safe / 2)).sum(-1) / departing.sum(-1) / safe.sum(-1)


def brier_skill(p: Floats, departs: Mask, drivers: Integers, resamples: Floats) -> Floats:
    """Of all the moments, and then of each resample. 0 is as good as the base rate, and 1 is perfect."""
    weights = np.r_[np.ones((1, resamples.shape[1])), resamples]
    count, departing, error = (
        weights @ np.bincount(drivers, of) for of in (None, departs, (p - departs) ** 2)
    )
    return 1 - error / (departing * (1 - departing / count))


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
    drivers = np.unique(drivers, return_inverse=True)[1]
    resamples = _resamples(drivers, departs)
    aucs, skills = (
        {name: metric(forecast, departs, drivers, resamples) for name, forecast in forecasts.items()}
        for metric in (auc, brier_skill)
    )
    by_auc, by_skill = (max(rivals, key=lambda name: found[name][0]) for found in (aucs, skills))
    best = by_auc if by_auc == by_skill else f"{by_auc} (AUC) and {by_skill} (skill)"
    leads = _measure(aucs[OURS] - aucs[by_auc]), _measure(skills[OURS] - skills[by_skill])
    scores = [Score(name, _measure(aucs[name]), _measure(skills[name])) for name in forecasts]
    return [*scores, Score(f"{OURS} less {best}", *leads)]


def _measure(values: Floats) -> Measure:
    value, *spread = values.tolist()
    return Measure(value, tuple(np.percentile(spread, [5, 95]).tolist()) if spread else None)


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
        rows = np.flatnonzero(train)[:: train.sum() // MOST_TRAINING_MOMENTS + 1]
        weights = _regress(x[rows], departs[rows], np.zeros(len(rows)))
        p[folds == fold] = x[folds == fold, 1:] @ weights[1:]
    return expit(p + _regress(x[:, :1], departs, p))


def _regress(x: Floats, departs: Mask, offset: Floats) -> Floats:
    weights = np.zeros(x.shape[1])
    for _ in range(12):
        p = expit(offset + x @ weights)
        step = np.linalg.solve(x.T * (p * (1 - p)) @ x + np.eye(len(weights)), x.T @ (departs - p) - weights)
        weights += step
        if np.abs(step).max() < 1e-2:  # the next would be about its square
            break
    return weights


def _resamples(drivers: Integers, departs: Mask) -> Floats:
    """[resample, driver]: how often each is drawn. There are none of under five drivers."""
    counts = np.bincount(drivers)
    picks = np.random.default_rng(0).multinomial(len(counts), [1 / len(counts)] * len(counts), RESAMPLES)
    share = picks @ np.bincount(drivers, departs) / (picks @ counts)
    return picks[(share > 0) & (share < 1) & (len(counts) >= 5)].astype(float)
