"""Quasi-Monte Carlo (QMC): random numbers that depend on the seed and the cycle number alone.

Fresh normals would cost more than the rest of a cycle, and one fixed set would bias small risks for
good. So each cycle takes a window of a large pool. Uniform numbers come from a randomly shifted
lattice: each trajectory's are independent, while together they cover the cube evenly.
"""

import functools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lanerisk.forecast.tuning import LATER_WEIGHT, LATTICE_WEIGHTS, LEAKAGE, POOL_ROWS, WINDOW_SHIFT_ROWS
from lanerisk.jit.decorators import Floats, inlined, kernel
from lanerisk.jit.simd import SIMD_WIDTH, Simd, filled, load, store, total, where_less

TIMING, NOISE_SCALE, THIRD_SWITCH, MEMBER, EFFORT, WIDTH = range(2, 8)
"""Dimensions of the lattice, which is most even in its first few. The others time the gaze switches."""
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Qmc(NamedTuple):
    key: np.uint64
    pool: Floats
    """[row, slot]: standard normals."""
    quantiles: Floats
    """Of the standard normal, evenly spaced in probability."""
    strides: Floats
    """[dimension]: the lattice's step from one trajectory to the next."""
    shifts: Floats
    waves: Floats
    """[trajectory, slot]: the scaled cosines and sines with which `lattice_error` listens."""


def new_qmc(seed: int, trajectories: int, steps: int, window_rows: int) -> Qmc:
    key, pool, quantiles = _tables(seed, window_rows)
    dimensions = switch_dimension(max(steps, NOISE_SCALE)) + 1
    strides, spectrum = _lattice(trajectories, dimensions)
    return Qmc(key, pool, quantiles, strides, np.zeros(dimensions), _quiet_waves(spectrum, trajectories))


@functools.lru_cache(maxsize=1)
def _tables(seed: int, window_rows: int) -> tuple[np.uint64, Floats, Floats]:
    """Nothing writes to them, so all cores and drives share them."""
    generator = np.random.default_rng(seed)
    key = generator.integers(1 << 64, dtype=np.uint64)
    pool = aligned(POOL_ROWS + window_rows, SIMD_WIDTH)
    generator.standard_normal(dtype=np.float32, out=pool)
    return key, pool, normal_quantiles((np.arange(1 << 14) + 0.5) / (1 << 14)).astype(np.float32)


def normal_quantiles(chances: Floats) -> Floats:
    return np.fromiter(map(NormalDist().inv_cdf, chances.tolist()), float)


def _lattice(points: int, dimensions: int) -> tuple[Floats, Floats]:
    """Chooses each stride in turn to minimise the lattice's worst-case error (Sloan and Reztsov 2002).

    Also gives the power that a typical integrand has at each frequency over the points. At 0 it is the error.
    """
    candidates = np.array([stride for stride in range(1, points // 2 + 1) if math.gcd(stride, points) == 1])
    candidates = candidates[:: len(candidates) // 64 + 1]
    positions = np.outer(candidates, np.arange(points)) % points / points
    unevenness = 2 * np.pi**2 * (positions**2 - positions + 1 / 6)
    error, strides = np.ones(points), []
    weights = [*LATTICE_WEIGHTS, *(LATER_WEIGHT * 0.5 ** np.arange(dimensions - len(LATTICE_WEIGHTS)))]
    for dimension, weight in enumerate(weights):
        errors = error * (1 + weight * unevenness)
        best = errors.sum(axis=1).argmin() if dimension else 0
        error = errors[best]
        strides.append(candidates[best] / points)
    return np.array(strides), np.fft.rfft(error - 1).real


def _quiet_waves(spectrum: Floats, points: int) -> Floats:
    quietest = np.resize(1 + np.argsort(spectrum[1:])[: points // 4], SIMD_WIDTH // 2)
    phases = 2 * np.pi * np.outer(np.arange(points), quietest) / points
    scales = np.sqrt(spectrum[0] / spectrum[quietest]) / (LEAKAGE * points)
    waves = aligned(points, SIMD_WIDTH)
    waves[:] = np.hstack([scales * np.cos(phases), scales * np.sin(phases)])
    return waves


@kernel
def lattice_error(qmc: Qmc, values: Floats, weights: Floats, mean: float, row: Floats) -> float:
    """The standard error of a weighted mean over the lattice. `row` is scratch.

    The error is the Fourier coefficient of the values at frequency 0, less the truth. The coefficients that
    no strong effect falls on are as large, and can be seen.
    """
    sums, half, size = filled(0.0), SIMD_WIDTH // 2, 0.0
    for index in range(len(qmc.waves)):
        sums = sums + weights[index] * (values[index] - mean) * load(qmc.waves[index])
    store(row, sums)
    for slot in range(half):
        size += math.sqrt(float(row[slot]) ** 2 + float(row[half + slot]) ** 2)
    return size / half


def aligned(*shape: int) -> Floats:
    """Zeros in float32, placed so that no SIMD vector straddles two cache lines."""
    size = int(np.prod(shape))
    padded = np.zeros(size + SIMD_WIDTH, np.float32)
    first = -padded.ctypes.data // padded.itemsize % SIMD_WIDTH
    return padded[first : first + size].reshape(shape)


@inlined
def _hashed(key: np.uint64, count: int) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = key + np.uint64(np.int64(count)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def shift_lattice(qmc: Qmc, cycle: int) -> None:
    key = _hashed(qmc.key, cycle)
    for dimension in range(len(qmc.shifts)):
        qmc.shifts[dimension] = (_hashed(key, dimension) >> np.uint64(11)) / 2.0**53
    qmc.shifts[0] *= qmc.strides[0]  # keeps the strata in the order of the trajectories


@inlined
def uniform(qmc: Qmc, trajectory: int, dimension: int) -> float:
    point = trajectory * qmc.strides[dimension] + qmc.shifts[dimension]
    point -= int(point)
    # Folding makes the integrand periodic, which a lattice needs. The first dimension stays in order.
    return min(2 * point, 2 - 2 * point, 1 - 1e-12) if dimension else point


@inlined
def switch_dimension(earlier_switches: int) -> int:
    if earlier_switches > 2:
        return WIDTH + earlier_switches - 2
    return THIRD_SWITCH if earlier_switches == 2 else earlier_switches


@inlined
def count_above(survival: Floats, quantile: float) -> int:
    """Inverts a falling row by counting, which beats a bisection's mispredicted branches."""
    above = filled(0.0)
    for first in range(0, len(survival), SIMD_WIDTH):
        above = above + where_less(quantile, load(survival[first:]), 1.0, 0.0)
    return int(total(above))


@kernel
def lattice_normals(qmc: Qmc, first: int, dimension: int, row: Floats) -> Simd:
    for slot in range(SIMD_WIDTH):
        row[slot] = qmc.quantiles[int(len(qmc.quantiles) * uniform(qmc, first + slot, dimension))]
    return load(row)


@inlined
def window_start(qmc: Qmc, cycle: int, first: int) -> int:
    """A cycle's windows overlap, so that its noise comes from memory once."""
    start = np.int64(_hashed(_hashed(qmc.key, cycle), -1) % np.uint64(POOL_ROWS)).item()
    return (start + first // SIMD_WIDTH * WINDOW_SHIFT_ROWS) % POOL_ROWS
