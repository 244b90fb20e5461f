"""The Rauch-Tung-Striebel smoother, for a batch of time-varying linear Gaussian systems."""

from typing import NamedTuple

import numpy as np

from lanerisk.jit.decorators import Floats


class System(NamedTuple):
    """x' = M (x, w) with w ~ N(0, I), and z = H (x, w) + N(0, diag r). x starts about 0.

    Arrays are [step, member of the batch, ...].
    """

    first_variances: Floats
    moves: Floats
    sensitivities: Floats
    sensor_variances: Floats


def smooth(system: System, readings: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of (x, w) at each step. `readings` is NaN where there is none."""
    steps, members, size, width = system.moves.shape
    means, covariances = (
        np.zeros((steps + 1, members, width)),
        np.tile(np.eye(width), (steps + 1, members, 1, 1)),
    )
    covariances[0, :, :size, :size] = np.diag(system.first_variances)
    is_read, readings, ahead = np.isfinite(readings), np.nan_to_num(readings), []
    for step, move in enumerate(system.moves):
        mean, covariance = means[step], covariances[step]
        for sensor in np.flatnonzero(is_read[step].any(axis=0)):
            h, r = system.sensitivities[step, :, sensor], system.sensor_variances[step, :, sensor]
            cross = np.matvec(covariance, h)  # P hᵀ
            gain = cross * (is_read[step, :, sensor] / (np.vecdot(h, cross) + r))[:, None]
            mean += gain * (readings[step, :, sensor] - np.vecdot(h, mean))[:, None]
            covariance -= gain[:, :, None] * cross[:, None, :]
        lagged = move @ covariance
        mean, covariance = np.matvec(move, mean), lagged @ move.mT
        covariance = (covariance + covariance.mT) / 2
        means[step + 1, :, :size], covariances[step + 1, :, :size, :size] = mean, covariance
        ahead.append((mean, covariance, lagged))

    for step, (mean, covariance, lagged) in reversed(list(enumerate(ahead))):
        gain = np.linalg.solve(covariance, lagged).mT  # J = P Mᵀ (P⁺)⁻¹
        means[step] += np.matvec(gain, means[step + 1, :, :size] - mean)
        covariances[step] += gain @ (covariances[step + 1, :, :size, :size] - covariance) @ gain.mT
    return means[:-1], covariances[:-1]
