"""The stationary maximum-causal-entropy policy for steering and gaze (Schmitt et al. 2016).

Stationary, because a policy solved for a 5 s episode stops steering and looking near its end.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from lanerisk.model.compiled import Floats, inlined
from lanerisk.model.dynamics import Steering, car_step
from lanerisk.model.parameters import Model

SLOWEST_MPS = 12.0
FASTEST_MPS = 70.0
SPEED_STEP_MPS = 0.5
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
    """[speed]: the three gains and sigma."""
    on_road_next: Floats
    """[speed, mode, d]: the chance that the next step is on the road, d steps into a glance."""


def solve_steering(model: Model, speed_mps: float) -> Solution:
    a, b = map(np.array, car_step(speed_mps, model.steering_gain))
    reward = model.reward
    q = np.diag([reward.offset, reward.lateral_speed * speed_mps**2, reward.steering])
    p = scipy.linalg.solve_discrete_are(a, b[:, None], q, reward.steering_rate)
    h = reward.steering_rate + b @ p @ b
    gains = -(b @ p @ a) / h

    # Σ_d sums the last d disturbances of y and φ, each carried along by the car's travel since.
    reach_m = a[0, 1] * np.arange(LONGEST_GLANCE_STEPS + 1)
    offset_variance, heading_variance = model.noise.offset_m**2, model.noise.heading_rad**2

    def cost_of_next_covariance(weights: Floats) -> Floats:
        """[d]: tr(weights · Σ_{d+1})"""
        heading_weight = weights[0, 0] * reach_m**2 + 2 * weights[0, 1] * reach_m + weights[1, 1]
        return np.cumsum(weights[0, 0] * offset_variance + heading_weight * heading_variance)

    while_away = np.r_[0, np.cumsum(cost_of_next_covariance(q))[:-1]]
    return Solution(Steering(tuple(gains), (2 * h) ** -0.5), while_away + cost_of_next_covariance(p))


def glance_log_chances(glance_cost: Floats, eyes_off: float, switch: float) -> Floats:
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


def log_chances_of_lasting(log_chances: Floats) -> Floats:
    """[..., n]: the log chance of n steps or more."""
    return np.logaddexp.accumulate(log_chances[..., ::-1], axis=-1)[..., ::-1]


def tabulate(model: Model) -> Policy:
    speeds_mps = np.arange(SLOWEST_MPS, FASTEST_MPS + SPEED_STEP_MPS / 2, SPEED_STEP_MPS)
    solutions = [solve_steering(model, speed_mps) for speed_mps in speeds_mps]
    costs = np.array([solution.glance_cost for solution in solutions])
    log_chances = glance_log_chances(costs, model.reward.eyes_off, model.reward.switch)[:, None]
    on_road_next = np.exp(log_chances - log_chances_of_lasting(log_chances))
    return Policy(
        np.array([(*steering.gains, steering.sigma_radps) for steering, _ in solutions]),
        on_road_next[..., : TABULATED_GLANCE_STEPS + 1].copy(),
    )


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
def _blend(low: Floats, high: Floats, column: int, share: float) -> float:
    return low[column] + share * (high[column] - low[column])
