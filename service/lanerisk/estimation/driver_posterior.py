"""Online inverse optimal control: which member of the bank is driving, how noisily, and towards what offset.

This is multiple-model adaptive estimation, except that a member is judged by what it forecast seconds ago.
One-step innovations would judge the sensors instead. Errors are Student-t, so a spike counts for little.
"""

import math

import numpy as np

from lanerisk.driver.bank import DRIVER, MEMBERS, TRIALS, Bank, implied_preference_m
from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.state import OFFSET
from lanerisk.estimation.tuning import (
    BEND_MEMORY_S,
    DRIVER_MEMORY_S,
    EVIDENCE_PS,
    HABIT_MEMORY_S,
    HABIT_PRIOR_S,
    LANE_CHANGE_JUMP_M,
    LANE_CHANGE_S,
    LARGEST_SQUARE,
    LEAST_LATERAL_SPEED_MPS,
    LEAST_SEEN,
    LEAST_TURNING,
    MOST_LATERAL_SPEED_MPS,
    MOST_TURNING,
    NOISE_PRIOR_S,
    NOISE_SHARE,
    SETTLING_S,
    SPREAD_MEMORY_S,
    TURNING_MEMORY_S,
    TURNING_POWER,
    TURNING_PRIOR_S,
    UPDATE_STEPS,
    USUAL_TURNING_MPS2,
    VOLATILITY_MEMORY_S,
    VOLATILITY_POWER,
)
from lanerisk.jit.algebra import Vector
from lanerisk.jit.decorators import Record, inlined, kernel

UPDATE_S = UPDATE_STEPS * STEP_S
TRIAL_VARIABLES, _AGES_S, TRIAL_SHARES = zip(*TRIALS, strict=True)
TRIAL_AGES = tuple(round(age_s / UPDATE_S) for age_s in _AGES_S)
HISTORY = 32
"""Updates that are kept: more than the oldest trial, and than a lane change."""

SNAPSHOT = np.dtype(
    [
        ("state", float, 3),  # in lateral units
        ("covariance", float, (3, 3)),
        ("learnt_s", float),
        ("habit_m", float),  # the long-run mean offset
        ("volatility", float),  # the last seconds' mean square error, over the last minutes'
        ("bend_mps2", float),  # the slow part of the lateral acceleration
        ("turning", float),  # the mean square of the rest, over a usual driver's
        ("evidence", float, MEMBERS),  # a tempered log likelihood
        ("variance", float, MEMBERS),  # of the lateral speed, which sets the noise scale
        ("preferred_m", float, MEMBERS),
    ]
)
DRIVER_POSTERIOR = np.dtype(
    [
        ("history", SNAPSHOT, HISTORY),
        ("steps", int),
        ("updates", int),
        ("unbroken", int),  # updates since lane keeping was resumed; negative until then
        ("drivers", DRIVER, MEMBERS),
        ("average", DRIVER),
        ("noise_spread", float),
    ],
    align=True,
)


@kernel
def start_posterior(posterior: Record, bank: Bank) -> None:
    posterior.updates = posterior.unbroken = 0
    first = posterior.history[0]
    first.learnt_s, first.habit_m, first.volatility, first.turning = 0.0, 0.0, 1.0, 1.0
    for index in range(MEMBERS):
        first.evidence[index] = first.preferred_m[index] = 0.0
        first.variance[index] = bank.usual.lateral_speed_mps**2
    _summarise(posterior, bank)


@inlined
def interrupt_posterior(posterior: Record) -> None:
    posterior.unbroken = 0


@inlined
def _past(posterior: Record, age: int) -> Record:
    return posterior.history[(posterior.updates - age) % HISTORY]


@kernel
def update_posterior(
    posterior: Record, bank: Bank, ekf: Record, units: Vector, turning_mps2: float, is_watching: bool
) -> None:
    """Call it each step of lane keeping. `units` takes the filter's state to lateral units.

    `turning_mps2` is the lateral acceleration beyond a measured bend's, or NaN if no sensor shows it.
    """
    posterior.steps += 1
    if posterior.steps % UPDATE_STEPS:
        return
    posterior.updates += 1
    now, before = _past(posterior, 0), _past(posterior, 1)
    for row in range(3):
        now.state[row] = units[row] * ekf.state[row]
        for column in range(3):
            now.covariance[row, column] = units[row] * units[column] * ekf.covariance[row, column]
    if posterior.unbroken > 0 and abs(now.state[0] - before.state[0]) > LANE_CHANGE_JUMP_M:
        # An unsignalled lane change shows only now, so what its first seconds taught is taken back.
        before = _past(posterior, min(posterior.unbroken, int(LANE_CHANGE_S / UPDATE_S)))
        posterior.unbroken = -int(SETTLING_S / UPDATE_S)
    now.learnt_s, now.habit_m, now.volatility = before.learnt_s, before.habit_m, before.volatility
    for index in range(MEMBERS):
        now.evidence[index] = before.evidence[index] * (1 - UPDATE_S / DRIVER_MEMORY_S)
        now.variance[index], now.preferred_m[index] = before.variance[index], before.preferred_m[index]

    if posterior.unbroken > 0:
        now.learnt_s += UPDATE_S
        _follow_preference(now, before, bank)
    now.bend_mps2, now.turning = turning_mps2, before.turning
    if posterior.unbroken >= TRIAL_AGES[0]:
        _follow_turning(now, before, turning_mps2)
        square = _judge_members(posterior, bank)
        if is_watching or square > now.volatility:  # a sleeper's stillness is no skill
            now.volatility += UPDATE_S / VOLATILITY_MEMORY_S * (square - now.volatility)
    posterior.unbroken += 1
    _summarise(posterior, bank)


@inlined
def _follow_turning(now: Record, before: Record, turning_mps2: float) -> None:
    """A stranger's prior: restless turning shows in seconds, and the forecasts' errors take minutes."""
    change_mps2 = turning_mps2 - before.bend_mps2
    if math.isnan(change_mps2):
        return
    now.bend_mps2 = before.bend_mps2 + UPDATE_S / BEND_MEMORY_S * change_mps2
    square = min(max(((turning_mps2 - now.bend_mps2) / USUAL_TURNING_MPS2) ** 2, LEAST_TURNING), MOST_TURNING)
    now.turning += UPDATE_S / min(now.learnt_s + TURNING_PRIOR_S, TURNING_MEMORY_S) * (square - now.turning)


@inlined
def _follow_preference(now: Record, before: Record, bank: Bank) -> None:
    habit_gain = bank.habit_share * UPDATE_S / min(now.learnt_s + HABIT_PRIOR_S, HABIT_MEMORY_S)
    now.habit_m += habit_gain * (now.state[0] - now.habit_m)
    for index, member in enumerate(bank.members):
        innovation = (
            implied_preference_m(member.gains, before.state, now.state, UPDATE_S) - now.preferred_m[index]
        )
        return_mps = (now.habit_m - now.preferred_m[index]) / bank.preference_memory_s
        now.preferred_m[index] += UPDATE_S * (member.preference_gain_ps * innovation + return_mps)


@kernel
def _judge_members(posterior: Record, bank: Bank) -> float:
    """Updates each one's evidence and noise. Returns the mean square of the short trials' errors."""
    now, short_squares, short_weights = _past(posterior, 0), 0.0, 0.0
    noise_gain = UPDATE_S / min(now.learnt_s + NOISE_PRIOR_S, DRIVER_MEMORY_S)
    for index, member in enumerate(bank.members):
        evidence, excess, weight = 0.0, 0.0, posterior.drivers[index].weight
        for trial, age in enumerate(TRIAL_AGES):
            if age <= posterior.unbroken:
                error, variance = _forecast_error(now, _past(posterior, age), member, index, trial)
                square = error**2 / variance
                evidence -= TRIAL_SHARES[trial] * math.log(variance * (1 + square / 3) ** 6) / 2  # t(5)
                excess += TRIAL_SHARES[trial] * (min(square, LARGEST_SQUARE) - 1)
                if age == TRIAL_AGES[0]:
                    short_squares += weight * min(square, LARGEST_SQUARE)
                    short_weights += weight
        now.evidence[index] += EVIDENCE_PS * UPDATE_S * evidence
        variance = now.variance[index] * (1 + noise_gain * excess)
        now.variance[index] = min(max(variance, LEAST_LATERAL_SPEED_MPS**2), MOST_LATERAL_SPEED_MPS**2)
    return short_squares / short_weights


@inlined
def _forecast_error(now: Record, then: Record, member: Record, index: int, trial: int) -> tuple[float, float]:
    """The error against the filter's estimate, and its variance: V + Φ P(then) Φᵀ − P(now)."""
    row, variable = member.forecasts[trial], TRIAL_VARIABLES[trial]
    error = now.state[variable] + (row[0] - (variable == OFFSET)) * then.preferred_m[index]
    variance = now.variance[index] * member.variances[trial]
    for one in range(3):
        error -= row[one] * then.state[one]
        for other in range(3):
            variance += row[one] * row[other] * then.covariance[one, other]
    return error, max(variance - now.covariance[variable, variable], LEAST_SEEN * variance)


@kernel
def _summarise(posterior: Record, bank: Bank) -> None:
    now, mean = _past(posterior, 0), posterior.average
    unlearnt = math.exp(-now.learnt_s / SPREAD_MEMORY_S)
    posterior.noise_spread = math.sqrt(unlearnt * bank.first_spread**2 + (1 - unlearnt) * bank.last_spread**2)
    if not len(bank.members):
        return
    lately = NOISE_SHARE * now.volatility**VOLATILITY_POWER * now.turning ** (TURNING_POWER * unlearnt)
    likeliest, total = -math.inf, 0.0
    for index, member in enumerate(bank.members):
        likeliest = max(likeliest, member.log_prior + now.evidence[index])
    for index, member in enumerate(bank.members):
        posterior.drivers[index].weight = math.exp(member.log_prior + now.evidence[index] - likeliest)
        total += posterior.drivers[index].weight

    mean.noise_scale = mean.preferred_m = mean.gains[0] = mean.gains[1] = mean.gains[2] = 0.0
    for index, member in enumerate(bank.members):
        driver = posterior.drivers[index]
        driver.weight /= total
        driver.noise_scale = lately * math.sqrt(now.variance[index]) * member.noise_per_mps
        driver.preferred_m = now.preferred_m[index]
        mean.noise_scale += driver.weight * driver.noise_scale
        mean.preferred_m += driver.weight * driver.preferred_m
        for variable in range(3):
            driver.gains[variable] = member.gains[variable]
            mean.gains[variable] += driver.weight * member.gains[variable]
