"""Learns, over minutes, how far this driver strays from what the model forecasts.

A copy of the filter runs on for a few seconds without any sensor. Its error, in its own standard
deviations, is evidence on a grid of three numbers: a factor on the noise scale, how far the recent
activity should count in it, and its spread.
"""

import itertools
import math

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.noise_scale import NoiseScaleLaw
from lanerisk.driver.state import OFFSET, STATE_SIZE
from lanerisk.estimation.ekf import EKF
from lanerisk.jit.decorators import Record, inlined, kernel

TRIAL_STEPS = 4 * STEPS_PER_S
MEMORY_TRIALS = 200
LANE_CHANGE_M = 2.0

_POWERS = {0.0: 0.03, 0.5: 0.12, 1.0: 0.85}
_SPREAD_SHARES = {0.3: 0.04, 0.55: 0.08, 0.8: 0.2, 1.0: 0.44, 1.25: 0.24}
"""Each value with its prior. The grid's ends bound how calm the service can become."""
GRID = np.array(
    [
        (log_factor, power, share, _POWERS[power] * _SPREAD_SHARES[share])
        for log_factor, power, share in itertools.product(np.linspace(-1, 1, 11), _POWERS, _SPREAD_SHARES)
    ]
)
_NODES, _NODE_WEIGHTS = (np.ascontiguousarray(part) for part in np.polynomial.hermite_e.hermegauss(9))

TRACK_RECORD = np.dtype(
    [
        ("unaided", EKF),
        ("steps", int),  # of the present trial; 0 while there is none
        ("log_likelihoods", float, len(GRID)),
        ("trial_scale", float),
        ("factor", float),
        ("power", float),
        ("spread", float),
    ],
    align=True,
)


@kernel
def follow_trial(record: Record, ekf: Record, law: NoiseScaleLaw, noise_scale: float) -> None:
    """Call it each step of lane keeping, once `unaided` has been stepped at the trial's noise scale."""
    if record.steps == TRIAL_STEPS:
        error_m = ekf.state[OFFSET] - record.unaided.state[OFFSET]
        if abs(error_m) < LANE_CHANGE_M:
            _weigh(record, (error_m / law.usual_error) ** 2 / record.unaided.covariance[OFFSET, OFFSET], law)
            settle_record(record, law, noise_scale)
        record.steps = 0
    if record.steps == 0:
        record.trial_scale = noise_scale
        for row in range(STATE_SIZE):
            record.unaided.state[row] = ekf.state[row]
            record.unaided.P0[row] = ekf.P0[row]
            for column in range(STATE_SIZE):
                record.unaided.covariance[row, column] = ekf.covariance[row, column]
    record.steps += 1


@inlined
def _cell(cell: int) -> tuple[float, float, float, float]:
    return GRID[cell, 0], GRID[cell, 1], GRID[cell, 2], GRID[cell, 3]


@kernel
def _weigh(record: Record, square: float, law: NoiseScaleLaw) -> None:
    for cell in range(len(GRID)):
        log_factor, power, spread_share, _ = _cell(cell)
        log_scale, density = log_factor + (power - 1) * math.log(record.trial_scale), 1e-12
        for node in range(len(_NODES)):
            precision = math.exp(-log_scale - law.spread * spread_share * _NODES[node])
            density += _NODE_WEIGHTS[node] * precision * math.exp(-square * precision**2 / 2)
        record.log_likelihoods[cell] *= 1 - 1 / MEMORY_TRIALS
        record.log_likelihoods[cell] += math.log(density)


@kernel
def settle_record(record: Record, law: NoiseScaleLaw, noise_scale: float) -> None:
    """Sums the posterior up as one log-normal distribution, about factor · level ** power."""
    record.factor, record.power, record.spread = 1.0, 1.0, law.spread
    if not law.driver_spread:
        return
    likeliest = -math.inf
    for log_likelihood in record.log_likelihoods:
        likeliest = max(likeliest, log_likelihood)
    total = log_factors = powers = squares = 0.0
    for cell in range(len(GRID)):
        log_factor, power, spread_share, prior = _cell(cell)
        log_prior = max(-((log_factor / law.driver_spread) ** 2) / 2, -10.0)
        weight = prior * math.exp(record.log_likelihoods[cell] - likeliest + log_prior)
        total, log_factors, powers = (
            total + weight,
            log_factors + weight * log_factor,
            powers + weight * power,
        )
        squares += weight * (
            (log_factor + power * math.log(noise_scale)) ** 2 + (law.spread * spread_share) ** 2
        )
    record.factor, record.power = math.exp(log_factors / total), powers / total
    record.spread = math.sqrt(
        max(squares / total - math.log(corrected_noise_scale(record, noise_scale)) ** 2, 0.0)
    )


@inlined
def corrected_noise_scale(record: Record, noise_scale: float) -> float:
    return record.factor * noise_scale**record.power
