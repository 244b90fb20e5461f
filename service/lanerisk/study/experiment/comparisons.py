"""Paired t tests of each condition against the baseline, with the participant as the unit."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct
from scipy.special import stdtr, stdtrit

from lanerisk.study.experiment.measures import MEASURES
from lanerisk.study.experiment.trials import Trial

ALPHA = 0.05

Means = dict[str, dict[str, dict[str, float]]]
"""By measure, condition and participant."""


class Comparison(Struct, kw_only=True):
    """A row of comparisons.csv. docs/study.md describes each column."""

    measure: str
    condition: str
    against: str
    participants: int
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_uncorrected: float | None = None
    condition_mean: float | None = None
    against_mean: float | None = None
    cohens_dz: float | None = None

    @property
    def is_significant(self) -> bool:
        return self.p_value is not None and self.p_value < ALPHA


def participant_means(trials: Iterable[Trial]) -> Means:
    values = defaultdict(list)
    for trial in trials:
        for measure in MEASURES:
            if (value := measure.of(trial.measures)) is not None:
                values[measure.name, trial.condition, trial.participant].append(value)
    means: Means = {measure.name: {} for measure in MEASURES}
    for (name, condition, participant), own in values.items():
        means[name].setdefault(condition, {})[participant] = fmean(own)
    return means


def compare(means: Means, baseline: str, conditions: Sequence[str]) -> list[Comparison]:
    """All of the tests are one family."""
    rows = [_paired(name, own, one, baseline) for name, own in means.items() for one in conditions]
    tested = [row for row in rows if row.p_uncorrected is not None]
    for row, p_value in zip(tested, holm([row.p_uncorrected or 0.0 for row in tested]), strict=True):
        row.p_value = p_value
    return rows


def holm(p_values: Sequence[float]) -> list[float]:
    """The k-th smallest of m is multiplied by m - k + 1, and none may fall below the one before it."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _paired(
    measure: str, means: Mapping[str, Mapping[str, float]], condition: str, against: str
) -> Comparison:
    own, other = means.get(condition, {}), means.get(against, {})
    pairs = np.array([(value, other[name]) for name, value in own.items() if name in other])
    row = Comparison(measure=measure, condition=condition, against=against, participants=len(pairs))
    if not (count := len(pairs)):
        return row
    differences = pairs[:, 0] - pairs[:, 1]
    row.condition_mean, row.against_mean = pairs.mean(axis=0).tolist()
    row.difference = mean = float(differences.mean())
    if count < 2:
        return row
    deviation, rounding = float(differences.std(ddof=1)), 1e-9 * np.abs(pairs).max()
    error = deviation / math.sqrt(count)
    reach = error * float(stdtrit(count - 1, 1 - ALPHA / 2))
    row.low, row.high = mean - reach, mean + reach
    if deviation > rounding:
        row.p_uncorrected, row.cohens_dz = 2 * float(stdtr(count - 1, -abs(mean) / error)), mean / deviation
    else:  # t is not defined for equal differences, and the sign test is exact
        row.p_uncorrected = 0.5 ** (count - 1) if abs(mean) > rounding else 1.0
    return row
