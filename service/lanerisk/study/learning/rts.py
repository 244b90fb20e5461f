"""The Kalman filter and Rauch-Tung-Striebel smoother of a switching linear Gaussian system."""

from typing import NamedTuple

import numpy as np

from lanerisk.jit.decorators import Floats, Integers, entry, inlined


class System(NamedTuple):
    """x' = M (x, w) with w ~ N(0, I), and z = H (x, w) + N(0, diag r). Matrices are [regime, ...]."""

    first_variances: tuple[float, ...]
    """Of (x, w), about 0. A tuple's length is known when compiling, which makes the filter much faster."""
    moves: Floats
    sensitivities: Floats
    """[regime, end, sensor]: H at the start and at the end of a step."""
    sensor_variances: Floats


class Observations(NamedTuple):
    """Each field has a row for each step."""

    regimes: Integers
    readings: Floats
    """[step, sensor]: the mean of `counts` samples, which lie `phases` of the way into the step."""
    counts: Floats
    phases: Floats


def innovations(system: System, seen: Observations) -> Floats:
    """[2, reading]: how far each reading was from its prediction, and that error's variance."""
    size = len(system.first_variances)
    return _filter(system, seen, np.empty((0, size)), np.empty((0, size, size)))


def smooth(system: System, seen: Observations) -> tuple[Floats, Floats]:
    """The mean and covariance of (x, w) at each step, given all readings."""
    moves = system.moves[seen.regimes]
    steps, size, width = moves.shape
    means, covariances = np.empty((steps, width)), np.empty((steps, width, width))
    _filter(system, seen, means, covariances)
    lagged = moves @ covariances
    ahead, spread = np.matvec(moves, means), lagged @ moves.mT
    is_certain = np.eye(size) * (spread == 0)  # such a variable gets no gain, whatever stands here
    gains = np.linalg.solve(spread + is_certain, lagged).mT  # J = P Mᵀ (P⁺)⁻¹
    for step in range(steps - 2, -1, -1):
        gain = gains[step]
        means[step] += gain @ (means[step + 1, :size] - ahead[step])
        covariances[step] += gain @ (covariances[step + 1, :size, :size] - spread[step]) @ gain.T
    return means, covariances


@entry
def _filter(system: System, seen: Observations, means: Floats, covariances: Floats) -> Floats:
    """Returns the innovations, and fills as many steps of `means` and `covariances` as they have."""
    size, width = system.moves.shape[1], len(system.first_variances)
    found, count = np.empty((2, seen.readings.size)), 0
    mean, h, cross = np.zeros(width), np.empty(width), np.empty(width)
    covariance, moved = np.zeros((width, width)), np.zeros((width, width))
    for row in range(width):
        covariance[row, row] = system.first_variances[row]
    for step in range(len(seen.regimes)):
        ends, move = system.sensitivities[seen.regimes[step]], system.moves[seen.regimes[step]]
        for sensor in range(seen.readings.shape[1]):
            if np.isnan(seen.readings[step, sensor]):
                continue
            phase = seen.phases[step, sensor]
            for row in range(width):
                h[row] = (1 - phase) * ends[0, sensor, row] + phase * ends[1, sensor, row]
            _combine_rows(cross, h, covariance, width)  # P hᵀ
            error = seen.readings[step, sensor] - _dot(h, mean, width)
            variance = system.sensor_variances[sensor] / seen.counts[step, sensor] + _dot(h, cross, width)
            found[0, count], found[1, count] = error, variance
            count += 1
            precision = 1 / variance
            for row in range(width):
                gain = cross[row] * precision
                mean[row] += gain * error
                for column in range(width):
                    covariance[row, column] -= gain * cross[column]
        if step < len(means):
            for row in range(width):
                means[step, row] = mean[row]
                for column in range(width):
                    covariances[step, row, column] = covariance[row, column]

        for row in range(size):  # M x, and (M P)ᵀ
            h[row] = _dot(move[row], mean, width)
            _combine_rows(cross, move[row], covariance, width)
            for column in range(width):
                moved[column, row] = cross[column]
        for row in range(width):  # the shocks start afresh
            mean[row] = h[row] if row < size else 0.0
            for column in range(width):
                covariance[row, column] = row == column
        for row in range(size):  # M (M P)ᵀ, from one triangle so that it stays symmetric
            _combine_rows(cross, move[row], moved, width)
            for column in range(row + 1):
                covariance[row, column] = covariance[column, row] = cross[column]
    return found[:, :count]


@inlined
def _combine_rows(total: Floats, weights: Floats, rows: Floats, width: int) -> None:
    """Most weights are 0."""
    for column in range(width):
        total[column] = 0.0
    for row in range(width):
        if weights[row] != 0:
            weight = weights[row]
            for column in range(width):
                total[column] += weight * rows[row, column]


@inlined
def _dot(first: Floats, second: Floats, width: int) -> float:
    total = 0.0
    for index in range(width):
        total += first[index] * second[index]
    return total
