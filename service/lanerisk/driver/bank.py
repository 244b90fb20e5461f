"""A bank of maximum-causal-entropy policies that differ in how they steer.

It works in lateral units: offset y, speed vφ and acceleration v²cα. In those, one policy serves every speed.
Each member is the linear-quadratic regulator (LQR) of its own reward, which is chosen so that the car returns
to the preferred offset with a given natural frequency and damping ratio.
"""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S, STEPS_PER_S, Loop, Steering, car_step
from lanerisk.driver.parameters import BankPrior, Model
from lanerisk.driver.policy import solve_steering
from lanerisk.driver.riccati import solve_lyapunov, solve_riccati
from lanerisk.driver.state import HEADING, OFFSET
from lanerisk.jit.algebra import Vector
from lanerisk.jit.decorators import Floats, Record, inlined

FREQUENCIES_RADPS = 0.2, 0.33, 0.55, 0.9, 1.4  # from a drowsy drift to a simulator's quick weave
DAMPING_RATIOS = 0.2, 0.5, 1.2
WANDER_FACTORS = 0.6, 1.7  # on the spread of the preferred offset
MEMBERS = len(FREQUENCIES_RADPS) * len(DAMPING_RATIOS) * len(WANDER_FACTORS)
PRIOR_SPREAD = 0.7  # of the logarithms of the frequency and the damping ratio
HAND_PS = 2.0  # the third pole: the wheel follows the driver's intent within half a second
NOISE_SPEED_MPS = 25.0  # the model's noise at this speed is the bank's at any

TRIALS = (OFFSET, 1.0, 0.4), (HEADING, 1.0, 0.2), (OFFSET, 4.0, 0.4)
"""What a member is judged by: its forecast of a variable, made so many seconds ago, and that one's share."""

MEMBER = np.dtype(
    [
        ("gains", float, 3),
        ("log_prior", float),
        ("noise_per_mps", float),  # the noise scale at which the lateral speed has a spread of 1 m/s
        ("preference_gain_ps", float),  # of the steady-state Kalman filter of the preferred offset
        ("forecasts", float, (len(TRIALS), 3)),  # [trial]: the row of (A + BF)ⁿ
        ("variances", float, len(TRIALS)),  # of their errors, at that noise scale
    ]
)

DRIVER = np.dtype([("weight", float), ("gains", float, 3), ("noise_scale", float), ("preferred_m", float)])
"""A member, with what has been learnt of it in this drive."""


class Style(NamedTuple):
    """How one driver steers."""

    frequency_radps: float
    damping_ratio: float
    lateral_speed_mps: float


class Bank(NamedTuple):
    members: Record
    """Empty for a model that has no bank."""
    jerk_noise_mps3: float
    disturbance: Vector
    usual: Style
    first_spread: float
    last_spread: float
    preference_memory_s: float
    habit_share: float
    lapses_ps: float
    lapse_s: float
    urgency: float


def new_bank(model: Model) -> Bank:
    units = np.array(lateral_units(NOISE_SPEED_MPS, model.steering_gain))
    own = solve_steering(model, NOISE_SPEED_MPS).steering
    jerk_noise, disturbance = own.motor_noise_radps * units[2], units * model.disturbance
    noise = _step_noise(jerk_noise, disturbance)
    usual = usual_style(model, np.array(own.gains) * units[2] / units, noise)

    prior = model.bank or BankPrior()
    members = np.zeros(MEMBERS if model.bank else 0, (np.record, MEMBER))
    grid = itertools.product(FREQUENCIES_RADPS, DAMPING_RATIOS, WANDER_FACTORS)
    for member, (frequency, damping, wander) in zip(members, grid, strict=False):
        distances = np.log([frequency / usual.frequency_radps, damping / usual.damping_ratio]) / PRIOR_SPREAD
        member["gains"], member["log_prior"] = lqr_gains(frequency, damping), -distances @ distances / 2
        wander_s = wander * prior.preference_m / usual.lateral_speed_mps
        _tabulate(member, noise, wander_s, prior.preference_memory_s)
    return Bank(
        members,
        float(jerk_noise),
        (float(disturbance[0]), float(disturbance[1]), float(disturbance[2])),
        usual,
        float(model.level.spread),
        float(min(prior.spread, model.level.spread)),
        float(prior.preference_memory_s),
        float(prior.preference_m > 0),
        float(prior.lapses_per_s),
        float(prior.lapse_s),
        float(prior.urgency),
    )


def usual_style(model: Model, gains: Floats, noise: Floats) -> Style:
    """The centre of the prior. What the model's [bank] leaves out is that of its own reward."""
    frequency = float(np.sqrt(gains[0] / gains[2]))
    own = Style(frequency, float(gains[1] / gains[2]) / (2 * frequency), lateral_spread_mps(gains, noise))
    return Style(*(float(getattr(model.bank, key, None) or value) for key, value in own._asdict().items()))


def usual_loop(model: Model, speeds_mps: Floats) -> Loop:
    """The driver at the centre of the prior, with its noise."""
    bank = new_bank(model)
    gains = lqr_gains(bank.usual.frequency_radps, bank.usual.damping_ratio)
    noise = _step_noise(bank.jerk_noise_mps3, np.array(bank.disturbance))
    scale = bank.usual.lateral_speed_mps / lateral_spread_mps(gains, noise)
    bank = bank._replace(
        jerk_noise_mps3=scale * bank.jerk_noise_mps3, disturbance=tuple(scale * np.array(bank.disturbance))
    )
    return bank_loop(bank, tuple(gains), speeds_mps, model.steering_gain)


def reward_of(frequency_radps: float, damping_ratio: float) -> Floats:
    """θ₁, θ₂ and θ₃ over θ₄, by spectral factorisation. Whoever weaves has a negative θ₂."""
    square, pair = frequency_radps**2, (4 * damping_ratio**2 - 2) * frequency_radps**2
    return np.array([(HAND_PS * square) ** 2, square**2 + HAND_PS**2 * pair, HAND_PS**2 + pair])


@functools.cache
def lqr_gains(frequency_radps: float, damping_ratio: float) -> Floats:
    a, b = map(np.array, car_step(1.0, 1.0))
    p = solve_riccati(a, b, np.diag(reward_of(frequency_radps, damping_ratio)), 1)
    return -(b @ p @ a) / (1 + b @ p @ b)


def lateral_spread_mps(gains: Floats, noise: Floats) -> float:
    return float(np.sqrt(solve_lyapunov(_closed_loop(gains), noise)[1, 1]))


def _step_noise(jerk_noise_mps3: float, disturbance: Floats) -> Floats:
    b = np.array(car_step(1.0, 1.0)[1])
    return np.outer(b, b) * jerk_noise_mps3**2 + np.diag(disturbance**2)


def _closed_loop(gains: Floats) -> Floats:
    a, b = car_step(1.0, 1.0)
    return np.array(a) + np.outer(b, gains)


def _tabulate(member: Record, noise: Floats, wander_s: float, memory_s: float) -> None:
    gains, closed = member["gains"], _closed_loop(member["gains"])
    stationary = solve_lyapunov(closed, noise)
    member["noise_per_mps"] = stationary[1, 1] ** -0.5
    noise, stationary = noise / stationary[1, 1], stationary / stationary[1, 1]

    # `implied_preference_m` is the preferred offset plus white noise of this density.
    change = np.array([-gains[1], -gains[2], 1.0]) / gains[0]
    density = change @ noise @ change / STEP_S
    member["preference_gain_ps"] = np.sqrt(memory_s**-2 + 2 * wander_s**2 / memory_s / density) - 1 / memory_s
    for trial, (variable, age_s, _) in enumerate(TRIALS):
        row = member["forecasts"][trial] = np.linalg.matrix_power(closed, round(age_s * STEPS_PER_S))[
            variable
        ]
        unknown_preference = ((variable == OFFSET) - row[0]) ** 2 * member["preference_gain_ps"] * density
        member["variances"][trial] = (
            stationary[variable, variable] - row @ stationary @ row + unknown_preference
        )


@inlined
def implied_preference_m(gains: Floats, before: Floats, after: Floats, interval_s: float) -> float:
    """The preferred offset for which these gains would have moved the lateral state so."""
    unexplained = (
        gains[1] * (after[0] - before[0]) + gains[2] * (after[1] - before[1]) - (after[2] - before[2])
    )
    return (before[0] + after[0]) / 2 + unexplained / (gains[0] * interval_s)


@inlined
def lateral_units(speed_mps: float, steering_gain: float) -> Vector:
    """What (y, φ, α) are multiplied by."""
    return 1.0, speed_mps, speed_mps**2 * steering_gain


@inlined
def with_gains(loop: Loop, gains: Vector) -> Loop:
    """The gains are in lateral units."""
    _, per_heading, per_steering = lateral_units(loop.speed_mps, loop.steering_gain)
    at_speed = gains[0] * (1 / per_steering), gains[1] * (per_heading / per_steering), gains[2]
    steering = Steering(at_speed, loop.steering.motor_noise_radps)
    return Loop(loop.speed_mps, loop.steering_gain, steering, loop.disturbance)


@inlined
def bank_loop(bank: Bank, gains: Vector, speed_mps: Any, steering_gain: float) -> Loop:
    _, per_heading, per_steering = lateral_units(speed_mps, steering_gain)
    pushed_m, pushed_mps, pushed_mps2 = bank.disturbance
    disturbance = pushed_m, pushed_mps / per_heading, pushed_mps2 / per_steering
    steering = Steering(gains, bank.jerk_noise_mps3 / per_steering)
    return with_gains(Loop(speed_mps, steering_gain, steering, disturbance), gains)
