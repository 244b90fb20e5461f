"""The stationary maximum-causal-entropy policy for steering and gaze (Schmitt et al. 2016).

Steering is LQR feedback, from the Riccati equation, with Gaussian noise. Gaze solves a soft Bellman equation.
Stationary, because a policy solved for a 5 s episode stops steering and looking near its end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S, Steering, car_step
from lanerisk.driver.parameters import Mode, Model
from lanerisk.driver.riccati import solve_riccati
from lanerisk.jit.decorators import Floats, Integers, inlined

SLOWEST_MPS = 12.0
FASTEST_MPS = 70.0
SPEED_STEP_MPS = 0.5
SPEEDS_MPS = np.arange(SLOWEST_MPS, FASTEST_MPS + SPEED_STEP_MPS / 2, SPEED_STEP_MPS)
LONGEST_GLANCE_STEPS = 1000
TABULATED_GLANCE_STEPS = 500
"""Well short of the longest, so that the forced end of a glance does not reach the table."""


class Solution(NamedTuple):
    """The steering half of the policy at one speed."""

    steering: Steering
    glance_cost: Floats
    """[n]: the lane-keeping reward lost to a glance of n steps, and to correcting it afterwards."""


class Policy(NamedTuple):
    """The policy over speed."""

    steering: Floats
    """[speed]: the three gains and the motor noise."""
    log_survival: Floats
    """[speed, mode, n]: the log chance that a glance lasts n steps or more."""
    on_road_next: Floats
    """[speed, mode, d]: the chance that the next step is on the road, d steps into a glance."""


def solve_steering(model: Model, speed_mps: float) -> Solution:
    return solve_steerings(model, np.array([speed_mps]))[0]


def solve_steerings(model: Model, speeds_mps: Floats) -> list[Solution]:
    """Many speeds take little longer than one."""
    reward, speeds = model.reward, speeds_mps.tolist()
    a, b = map(np.array, zip(*(car_step(speed, model.steering_gain) for speed in speeds), strict=True))
    q = np.array(
        [np.diag([reward.offset, reward.lateral_speed * v**2, reward.steering]) for v in speeds], float
    )
    p = solve_riccati(a, b, q, reward.steering_rate)
    return [_solution(model, *system) for system in zip(speeds, a, b, q, p, strict=True)]


def _solution(model: Model, speed_mps: float, a: Floats, b: Floats, q: Floats, p: Floats) -> Solution:
    h = model.reward.steering_rate + b @ p @ b
    gains = -(b @ p @ a) / h

    errors = error_covariances(model, speed_mps, LONGEST_GLANCE_STEPS + 2).reshape(-1, 9)
    while_away, on_return = np.cumsum(errors[:-1] @ q.ravel()), errors[1:] @ p.ravel()  # tr(QΣ_d), tr(PΣ⁺_d)
    return Solution(Steering(tuple(gains), (2 * h) ** -0.5), while_away + on_return)


def error_covariances(model: Model, speed_mps: float, count: int) -> Floats:
    """[d]: the perception error's covariance Σ_d, which sums the last d disturbances of y and φ."""
    reach_m, heading_variance = speed_mps * STEP_S * np.arange(count - 1), model.noise.heading_rad**2
    added = np.zeros((count, 3, 3))
    added[1:, 0, 0] = model.noise.offset_m**2 + heading_variance * reach_m**2
    added[1:, 0, 1] = added[1:, 1, 0] = heading_variance * reach_m
    added[1:, 1, 1] = heading_variance
    return added.cumsum(axis=0)


def glance_log_chances(glance_cost: Floats, eyes_off: float | Floats, switch: float | Floats) -> Floats:
    """[..., n]: the log chance that a step on the road is followed by exactly n steps away.

    The soft Bellman equation renews at each look at the road. So a glance of n steps has the chance
    exp(its reward − ρ·(n + 1)), where the average reward ρ is the number that makes these sum to 1.
    """
    steps = np.arange(glance_cost.shape[-1])
    reward = eyes_off * steps + 2 * switch * (steps > 0) - glance_cost
    average = (reward / (steps + 1)).max(axis=-1, keepdims=True)
    for _ in range(100):  # Newton's method on a convex function, from below
        log_chances = reward - average * (steps + 1)
        chances = np.exp(log_chances)
        total = chances.sum(axis=-1, keepdims=True)
        if np.abs(total - 1).max() < 1e-12:
            break
        average = average + np.log(total) * total / (chances * (steps + 1)).sum(axis=-1, keepdims=True)
    return log_chances


def log_survival_of(log_chances: Floats) -> Floats:
    """[..., n]: the log chance of n steps or more."""
    return np.logaddexp.accumulate(log_chances[..., ::-1], axis=-1)[..., ::-1]


def tabulate(model: Model) -> Policy:
    solutions = solve_steerings(model, SPEEDS_MPS)
    steerings, costs = zip(*solutions, strict=True)
    steering = np.array([(*one.gains, one.motor_noise_radps) for one in steerings])
    return Policy(steering, *tabulate_gaze(np.array(costs), model.modes))


def tabulate_gaze(glance_costs: Floats, modes: Sequence[Mode]) -> tuple[Floats, Floats]:
    """The policy's `log_survival` and `on_road_next`, for each row of costs."""
    log_chances = np.stack(
        [glance_log_chances(mode.vigilance * glance_costs, mode.eyes_off, mode.switch) for mode in modes],
        axis=1,
    )
    log_survival, kept = log_survival_of(log_chances), slice(TABULATED_GLANCE_STEPS + 1)
    return log_survival[..., kept] - log_survival[..., 1:2], np.exp(log_chances - log_survival)[
        ..., kept
    ].copy()


def speed_rows(speeds_mps: Floats) -> Integers:
    """The tables' nearest row for each speed."""
    return np.rint((speeds_mps.clip(SLOWEST_MPS, FASTEST_MPS) - SLOWEST_MPS) / SPEED_STEP_MPS).astype(int)


@inlined
def _bracket(speed_mps: float) -> tuple[int, float]:
    position = (min(max(speed_mps, SLOWEST_MPS), FASTEST_MPS - 1e-9) - SLOWEST_MPS) / SPEED_STEP_MPS
    return int(position), position - int(position)


@inlined
def steering_at(policy: Policy, speed_mps: float) -> Steering:
    row, share = _bracket(speed_mps)
    low, high = policy.steering[row], policy.steering[row + 1]
    gains = _blend(low, high, 0, share), _blend(low, high, 1, share), _blend(low, high, 2, share)
    return Steering(gains, _blend(low, high, 3, share))


@inlined
def on_road_next_at(policy: Policy, speed_mps: float, mode: int, eyes_off_steps: int) -> float:
    row, share = _bracket(speed_mps)
    low, high = policy.on_road_next[row, mode], policy.on_road_next[row + 1, mode]
    return _blend(low, high, min(eyes_off_steps, TABULATED_GLANCE_STEPS), share)


@inlined
def log_survival_at(policy: Policy, speed_mps: float, mode: int, eyes_off_steps: int) -> float:
    row, share = _bracket(speed_mps)
    low, high = policy.log_survival[row, mode], policy.log_survival[row + 1, mode]
    return _blend(low, high, min(eyes_off_steps, TABULATED_GLANCE_STEPS), share)


@inlined
def _blend(low: Floats, high: Floats, column: int, share: float) -> float:
    return low[column] + share * (high[column] - low[column])
