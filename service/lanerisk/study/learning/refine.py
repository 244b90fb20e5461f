"""Fits what goes beyond the paper, by the likelihood of the service's own forecasts.

The rewards stay as inverse optimal control found them. The search is Fisher scoring with a
Gaussian prior, on a numerical Jacobian. The roll-out's random numbers stay the same throughout.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import expit, logit

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy
from lanerisk.forecast.conditional import new_rollout
from lanerisk.jit.decorators import Floats
from lanerisk.monitor.compiled_model import compile_model
from lanerisk.study.drives import Drive
from lanerisk.study.learning.forecasts import HORIZON_S, STRIDE_STEPS, hazards, pose_questions

TRAJECTORIES = 25
JACOBIANS, STEPS_PER_JACOBIAN = 2, 3
NUDGE = 0.15
STEEPEST = 4.0
"""A nudge can tip the filter's verdict on an outlier. That is a jump, and no slope."""
INDEPENDENT_S = 10.0
"""Moments this far apart count as separate evidence against the prior."""


class FitParameter(NamedTuple):
    table: str
    key: str
    prior_sd: float
    """The prior's standard deviation, in factors of e about the starting value."""
    highest: float


FIT_PARAMETERS = (
    FitParameter("noise", "heading_rad", 0.3, 0.01),
    FitParameter("road", "curvature_1pm", 0.4, 0.01),
    FitParameter("road", "bend_length_m", 0.4, 1e5),
    FitParameter("road", "width_m", 0.4, 1.0),
    FitParameter("level", "spread", 0.2, 1.2),
    FitParameter("bank", "frequency_radps", 0.4, 1.4),
    FitParameter("bank", "damping_ratio", 0.4, 1.2),
    FitParameter("bank", "lateral_speed_mps", 0.12, 0.5),
    FitParameter("bank", "preference_m", 0.3, 1.0),
    FitParameter("adaptation", "noise_margin", 0.7, 20.0),
)
ROUNDS = JACOBIANS * (len(FIT_PARAMETERS) + STEPS_PER_JACOBIAN) + 1


def refine(model: Model, policy: Policy, drives: Sequence[Drive], on_round: Callable[[], None]) -> Model:
    generator = np.random.default_rng(0)
    questions = [pose_questions(drive, generator) for drive in drives if drive.keeping.is_moment.any()]
    left_lane = np.concatenate([one.left_lane[one.is_asked] for one in questions])
    weight = STRIDE_STEPS / STEPS_PER_S / INDEPENDENT_S * HORIZON_S
    precision = np.array([parameter.prior_sd**-2 for parameter in FIT_PARAMETERS])

    def log_odds_at(point: Floats) -> Floats:
        trial = _turned(model, point)
        compiled = compile_model(trial, policy, new_rollout(policy, TRAJECTORIES, HORIZON_S, 0))
        found = logit(np.concatenate([hazards(trial, compiled, one) for one in questions]))
        on_round()
        return found

    def cost(point: Floats, log_odds: Floats) -> float:
        return (
            weight * np.logaddexp(0, np.where(left_lane, -log_odds, log_odds)).sum()
            + precision @ point**2 / 2
        )

    point = np.zeros(len(FIT_PARAMETERS))
    log_odds = log_odds_at(point)
    for _ in range(JACOBIANS):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            nudged = np.array(list(pool.map(log_odds_at, point - NUDGE * np.eye(len(FIT_PARAMETERS)))))
        slopes, stride = ((log_odds - nudged) / NUDGE).clip(-STEEPEST, STEEPEST), 1.0
        for _ in range(STEPS_PER_JACOBIAN):
            p = expit(log_odds)
            information = weight * (slopes * p * (1 - p)) @ slopes.T + np.diag(precision)
            step = np.linalg.solve(information, weight * slopes @ (left_lane - p) - precision * point)
            trial = point + stride * step / max(np.abs(step).max(), 1)
            if cost(trial, found := log_odds_at(trial)) < cost(point, log_odds):
                point, log_odds = trial, found
            else:
                stride /= 2
    return _turned(model, point)


def _turned(model: Model, point: Floats) -> Model:
    content = msgspec.to_builtins(model)
    for parameter, factor in zip(FIT_PARAMETERS, np.exp(point).tolist(), strict=True):
        table = content[parameter.table]
        table[parameter.key] = min(table[parameter.key] * factor, parameter.highest)
    return msgspec.convert(content, Model)
