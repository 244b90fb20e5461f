"""How one series follows another: its sign, scale and lag, each with what the data cannot rule out."""

from typing import NamedTuple

import numpy as np

from lanerisk.jit.decorators import Floats
from lanerisk.study.check.motion import GRID_S

BLOCK_S = 4.0
"""Stretches of this length count as independent."""
FEWEST_BLOCKS = 8
LONGEST_LAG_S = 2.0
USUAL_LAG_S = 0.6
"""A longer one must fit clearly better: a weaving car half a swing later looks like a flipped sign."""
DOUBT = 0.005
"""The share of resampled recordings left out at each end of a range."""
RESAMPLES = 400


class Estimate(NamedTuple):
    value: float
    lowest: float
    highest: float


class Comparison(NamedTuple):
    correlation: Estimate
    scale: Estimate
    """Its range holds however the noise is shared between the two."""
    lag_s: Estimate
    duration_s: float


def compare(first: Floats, second: Floats, common: Floats | None = None) -> Comparison | None:
    """first(t) ≈ scale × second(t − lag), apart from what `common` explains. None without enough data."""
    first, second = _residuals(first, second, common)
    size, reach = round(BLOCK_S / GRID_S), round(LONGEST_LAG_S / GRID_S)
    lags = np.arange(-reach, reach + 1)
    shared = np.flatnonzero(np.isfinite(first + second))
    if len(shared) < FEWEST_BLOCKS * size:
        return None
    padded = np.pad(second, reach, constant_values=np.nan)
    sums = np.empty((len(shared) // size, len(lags), 3))
    for index, lag in enumerate(lags):
        a, b = first[shared], padded[shared + reach - lag]
        products = np.nan_to_num(np.stack([a * b, a * a + 0 * b, b * b], axis=1))
        sums[:, index] = products[: len(sums) * size].reshape(len(sums), size, 3).sum(axis=1)

    # The first row is the recording itself. The others draw its blocks with replacement.
    counts = np.random.default_rng(0).multinomial(len(sums), np.full(len(sums), 1 / len(sums)), RESAMPLES)
    counts[0] = 1
    ab, aa, bb = np.einsum("rb,blk->krl", counts.astype(float), sums, optimize=True)
    if not (aa * bb > 0).all():
        return None
    correlations = ab / np.sqrt(aa * bb)
    best = (np.abs(correlations) * np.where(np.abs(lags) * GRID_S > USUAL_LAG_S, 0.85, 1)).argmax(axis=1)
    rows = np.arange(RESAMPLES)
    correlation, scale = correlations[rows, best], np.sqrt(aa / bb)[rows, best]
    strength = np.abs(correlation).clip(1e-9)
    return Comparison(
        _estimate(correlation),
        Estimate(float(scale[0]), _estimate(scale * strength).lowest, _estimate(scale / strength).highest),
        _estimate(lags[best] * GRID_S),
        len(shared) * GRID_S,
    )


def _residuals(first: Floats, second: Floats, common: Floats | None) -> tuple[Floats, Floats]:
    causes = np.stack([np.ones(len(first)), *([] if common is None else [common])], axis=1)
    pair = np.stack([first, second], axis=1)
    known = np.isfinite(pair.sum(axis=1) + causes.sum(axis=1))
    first, second = (pair - causes @ np.linalg.lstsq(causes[known], pair[known])[0]).T
    return first, second


def _estimate(draws: Floats) -> Estimate:
    return Estimate(float(draws[0]), *np.quantile(draws, [DOUBT, 1 - DOUBT]).tolist())
