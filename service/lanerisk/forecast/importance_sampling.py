"""Importance sampling of each trajectory's noise scale. Most departures come from the high ones, so those
are drawn more often than they occur, and weigh less for it.
"""

from typing import NamedTuple

import numpy as np

from lanerisk.forecast.qmc import NOISE_SCALE, Qmc, normal_quantiles, uniform
from lanerisk.forecast.tuning import LEAST_DENSITY, TILT
from lanerisk.jit.algebra import exponential
from lanerisk.jit.decorators import Floats, inlined, kernel
from lanerisk.jit.simd import SIMD_WIDTH, Simd, load

ENTRIES = 1 << 14


class ImportanceSampling(NamedTuple):
    """Standard normals at evenly spaced quantiles of the tilted draw, and the weight of each."""

    normals: Floats
    weights: Floats


def new_importance_sampling() -> ImportanceSampling:
    shares = np.linspace(0, 1, 4 * ENTRIES + 1)
    drawn = LEAST_DENSITY * shares + (1 - LEAST_DENSITY) * shares ** (TILT + 1)
    edges = np.interp(np.linspace(0, 1, ENTRIES + 1), drawn, shares)
    normals = normal_quantiles((edges[1:] + edges[:-1]) / 2)
    return ImportanceSampling(normals, np.diff(edges) * ENTRIES)


@kernel
def draw_noise_scales(
    weights: Floats, row: Floats, importance: ImportanceSampling, qmc: Qmc, first: int, spread: float
) -> Simd:
    """Factors with a median of 1, for one SIMD vector. `row` is scratch."""
    for slot in range(SIMD_WIDTH):
        entry = int(ENTRIES * uniform(qmc, first + slot, NOISE_SCALE))
        row[slot], weights[first + slot] = (
            importance.normals[entry],
            importance.weights[entry] if spread else 1.0,
        )
    return exponential(spread * load(row))


@inlined
def weighted_mean(chances: Floats, weights: Floats) -> float:
    total = weight = 0.0
    for index in range(len(chances)):
        total += weights[index] * chances[index]
        weight += weights[index]
    return min(total / weight, 1.0)


@kernel
def resample(drawn: Floats, values: Floats, weights: Floats) -> None:
    """Fills each row of `drawn` with a row of the values, each about as often as its weight says."""
    count, total = drawn.shape[1], 0.0
    for index in range(count):
        total += weights[index]
    index, reached = 0, weights[0]
    for slot in range(count):
        while reached < (slot + 0.5) * total / count and index < count - 1:
            index += 1
            reached += weights[index]
        for row in range(len(drawn)):
            drawn[row, slot] = values[row, index]
