"""Learns, over minutes, how far this driver strays from what the model forecasts.

A copy of the belief runs on for a few seconds without any sensor. Its error, in its own standard
deviations, is evidence on a grid of two numbers: a factor on the noise level, and the level's spread.
"""

import math

import numpy as np

from lanerisk.model.belief import BELIEF, SIZE
from lanerisk.model.compiled import Record, kernel
from lanerisk.model.dynamics import STEPS_PER_S
from lanerisk.model.level import LevelLaw
from lanerisk.model.trajectory import OFFSET

TRIAL_STEPS = 4 * STEPS_PER_S
MEMORY_TRIALS = 200
LANE_CHANGE_M = 2.0

LOG_FACTORS = np.linspace(-1.0, 0.8, 10)
SPREAD_SHARES = np.array([0.3, 0.55, 0.8, 1.0, 1.25])
"""Of the model's own spread. Neither grid reaches 0, which bounds how calm it can become."""
SPREAD_PRIOR = np.array([0.04, 0.08, 0.2, 0.44, 0.24])
_NODES, _NODE_WEIGHTS = (np.ascontiguousarray(part) for part in np.polynomial.hermite_e.hermegauss(9))

TRACK_RECORD = np.dtype(
    [
        ("unaided", BELIEF),
        ("steps", int),  # of the present trial; 0 while there is none
        ("log_likelihoods", float, (len(LOG_FACTORS), len(SPREAD_SHARES))),
        ("factor", float),
        ("spread", float),
    ],
    align=True,
)


@kernel
def follow_trial(record: Record, belief: Record, law: LevelLaw) -> None:
    """Call it each step of lane keeping, once `unaided` has been stepped too."""
    if record.steps == TRIAL_STEPS:
        error_m = belief.state[OFFSET] - record.unaided.state[OFFSET]
        if abs(error_m) < LANE_CHANGE_M:
            _weigh(record, (error_m / law.usual_error) ** 2 / record.unaided.covariance[OFFSET, OFFSET], law)
            settle_record(record, law)
        record.steps = 0
    if record.steps == 0:
        for row in range(SIZE):
            record.unaided.state[row] = belief.state[row]
            record.unaided.first_variances[row] = belief.first_variances[row]
            for column in range(SIZE):
                record.unaided.covariance[row, column] = belief.covariance[row, column]
    record.steps += 1


@kernel
def _weigh(record: Record, square: float, law: LevelLaw) -> None:
    for row in range(len(LOG_FACTORS)):
        for column in range(len(SPREAD_SHARES)):
            density = 1e-12
            for node in range(len(_NODES)):
                precision = math.exp(-LOG_FACTORS[row] - law.spread * SPREAD_SHARES[column] * _NODES[node])
                density += _NODE_WEIGHTS[node] * precision * math.exp(-square * precision**2 / 2)
            record.log_likelihoods[row, column] *= 1 - 1 / MEMORY_TRIALS
            record.log_likelihoods[row, column] += math.log(density)


@kernel
def settle_record(record: Record, law: LevelLaw) -> None:
    """Sums the posterior up as one log-normal distribution of the level."""
    record.factor, record.spread = 1.0, law.spread
    if not law.driver_spread:
        return
    likeliest = -math.inf
    for log_likelihood in record.log_likelihoods.flat:
        likeliest = max(likeliest, log_likelihood)
    total = mean = square = 0.0
    for row in range(len(LOG_FACTORS)):
        for column in range(len(SPREAD_SHARES)):
            log_prior = max(-((LOG_FACTORS[row] / law.driver_spread) ** 2) / 2, -10.0)
            weight = SPREAD_PRIOR[column] * math.exp(
                record.log_likelihoods[row, column] - likeliest + log_prior
            )
            total, mean = total + weight, mean + weight * LOG_FACTORS[row]
            square += weight * (LOG_FACTORS[row] ** 2 + (law.spread * SPREAD_SHARES[column]) ** 2)
    record.factor, record.spread = (
        math.exp(mean / total),
        math.sqrt(max(square / total - (mean / total) ** 2, 0.0)),
    )
