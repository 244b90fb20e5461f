"""Draws each trajectory's noise level. Most departures come from the high ones, so those are drawn more
often than they occur, and weigh less for it.
"""

from typing import NamedTuple

import numpy as np
import scipy.special

from lanerisk.model.algebra import exponential
from lanerisk.model.chance import NOISE_LEVEL, Chance, uniform
from lanerisk.model.compiled import Floats, inlined, kernel
from lanerisk.model.pack import WIDTH, Pack, load

ENTRIES = 1 << 14
LEAST_DENSITY, TILT = 0.6, 3
"""Over the level's quantile q, the draw's density rises from the first as q to the power of the second."""


class Tails(NamedTuple):
    """Standard normals at evenly spaced quantiles of the tilted draw, and the weight of each."""

    normals: Floats
    weights: Floats
    neighbour: int
    """How many trajectories on the one with the next level is."""


def new_tails(chance: Chance, trajectories: int) -> Tails:
    shares = np.linspace(0, 1, 4 * ENTRIES + 1)
    drawn = LEAST_DENSITY * shares + (1 - LEAST_DENSITY) * shares ** (TILT + 1)
    edges = np.interp(np.linspace(0, 1, ENTRIES + 1), drawn, shares)
    normals = scipy.special.ndtri((edges[1:] + edges[:-1]) / 2)
    return Tails(
        normals,
        np.diff(edges) * ENTRIES,
        pow(round(chance.strides[NOISE_LEVEL] * trajectories), -1, trajectories),
    )


@kernel
def draw_levels(
    weights: Floats, row: Floats, tails: Tails, chance: Chance, first: int, spread: float
) -> Pack:
    """Factors with a median of 1, for one pack. `row` is scratch."""
    for place in range(WIDTH):
        entry = int(ENTRIES * uniform(chance, first + place, NOISE_LEVEL))
        row[place], weights[first + place] = tails.normals[entry], tails.weights[entry] if spread else 1.0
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
    for place in range(count):
        while reached < (place + 0.5) * total / count and index < count - 1:
            index += 1
            reached += weights[index]
        for row in range(len(drawn)):
            drawn[row, place] = values[row, index]
