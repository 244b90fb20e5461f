"""Maximum-causal-entropy inverse optimal control of θ₁ to θ₆ (Schmitt et al. 2016, section II-D).

It looks for the rewards under which the served, stationary policy expects what the snippets show. Gaze
does not depend on the car, so those expectations are exact: a recursion of second moments.
"""

from typing import NamedTuple

import msgspec
import numpy as np
import scipy.optimize

from lanerisk.driver.dynamics import Loop, Steering, perceived_step
from lanerisk.driver.parameters import Model, Reward
from lanerisk.driver.policy import error_covariances, solve_steering, tabulate_gaze
from lanerisk.jit.decorators import Floats, Mask
from lanerisk.study.learning.snippets import LONGEST_GLANCE_STEPS, STEPS, Snippets, step_gaze

FEATURES = "offset²", "lateral speed²", "steering²", "steering rate²", "eyes off", "switches"
TOLERANCE = 0.01
SPEED_BAND_MPS = 2.0
_BOUNDS = np.r_[np.log([1e-3, 1e-3, 1e-2, 1e-2]), -1, -20], np.r_[np.log([1e3, 1e3, 1e6, 1e6]), 1, 0]


class Starts(NamedTuple):
    """The snippets' first steps, summed in bands of speed, apart for those with gaze and without."""

    speed_mps: Floats
    moments: Floats
    eyes_off_counts: Floats
    has_gaze: Mask


class Match(NamedTuple):
    reward: Reward
    mismatch: Floats
    """For each feature, the model's expectation over the data's, less 1."""


def observed_features(snippets: Snippets) -> Floats:
    squares = ((snippets.means - snippets.bend_response) ** 2).sum(1)
    squares += snippets.total_covariance.diagonal(axis1=1, axis2=2)
    squares[:, 1] *= (snippets.speed_mps**2).mean(1)
    is_away = snippets.eyes_off_steps > 0
    return np.r_[squares.sum(0), is_away[:, :-1].sum(), np.diff(is_away).sum()]


def summarise_starts(snippets: Snippets) -> Starts:
    speeds_mps = np.sqrt((snippets.speed_mps**2).mean(1))
    codes, bands = np.unique(speeds_mps // SPEED_BAND_MPS * 2 + snippets.has_gaze, return_inverse=True)
    first = snippets.means[:, 0, :3] - snippets.bend_response[:, 0, :3]
    moments, counts = np.zeros((bands.max() + 1, 3, 3)), np.zeros((bands.max() + 1, LONGEST_GLANCE_STEPS + 1))
    np.add.at(moments, bands, first[:, :, None] * first[:, None] + snippets.first_covariance[:, :3, :3])
    np.add.at(counts, (bands, snippets.eyes_off_steps[:, 0]), 1)
    return Starts(np.bincount(bands, speeds_mps) / np.bincount(bands), moments, counts, codes % 2 == 1)


def expected_features(model: Model, starts: Starts) -> Floats:
    solutions = [solve_steering(model, speed_mps) for speed_mps in starts.speed_mps]
    on_road_next = tabulate_gaze(np.array([one.glance_cost for one in solutions]), model.modes)[1][:, 0]
    gains, sigmas = (np.array(part) for part in zip(*(one.steering for one in solutions), strict=True))
    loop = Loop(starts.speed_mps, model.steering_gain, Steering(tuple(gains.T), sigmas), model.disturbance)
    closed, felt = np.array(perceived_step(loop)).transpose(0, 3, 1, 2)

    # The gaze first. Its distribution sets how much the driver does not know, and learns at each look.
    gaze = [starts.eyes_off_counts]
    for _ in range(STEPS):
        gaze.append(step_gaze(gaze[-1], on_road_next))
    chances = np.stack(gaze[:-1], axis=1)
    returning = chances * on_road_next[:, None, : LONGEST_GLANCE_STEPS + 1]
    errors = np.array(
        [error_covariances(model, speed, LONGEST_GLANCE_STEPS + 2) for speed in starts.speed_mps]
    )
    errors = errors.reshape(len(errors), -1, 9)
    unseen, seen = (
        np.reshape(sums, (-1, STEPS, 3, 3)) for sums in (chances @ errors[:, :-1], returning @ errors[:, 1:])
    )

    counts = starts.eyes_off_counts.sum(1)
    perceived, perceived_sum = (
        starts.moments - unseen[:, 0],
        np.zeros_like(starts.moments),
    )  # E[μμᵀ], and its sum
    for step in range(STEPS):
        perceived_sum += perceived
        perceived = closed @ perceived @ closed.mT + counts[:, None, None] * felt + seen[:, step]

    y, heading, steering = (perceived_sum + unseen.sum(1)).diagonal(axis1=1, axis2=2).T
    rate = np.vecdot(gains, np.matvec(perceived_sum, gains)) + STEPS * counts * sigmas**2
    chances, returning = chances[starts.has_gaze], returning[starts.has_gaze]
    switches = returning[..., 1:].sum() + (chances - returning)[..., 0].sum()
    squares = np.sum([y, heading * starts.speed_mps**2, steering, rate], axis=1)
    return np.r_[squares, chances[..., 1:].sum(), switches]


def fit_rewards(model: Model, snippets: Snippets) -> Match:
    """Starts from the model's own rewards, and keeps its steering gain and noise.

    A model that has gaze modes keeps them too, with its θ₅ and θ₆.
    """
    starts, observed = summarise_starts(snippets), np.maximum(observed_features(snippets), [0, 0, 0, 0, 1, 1])
    given, free = np.array(msgspec.structs.astuple(model.reward)), slice(4 if model.gaze else 6)

    def reward_at(point: Floats) -> Reward:
        return Reward(*np.r_[np.exp(point[:4]), point[4:], given[len(point) :]].tolist())

    def log_ratios(point: Floats) -> Floats:
        trial = msgspec.structs.replace(model, reward=reward_at(point))
        return np.log(expected_features(trial, starts).clip(1e-30) / observed)[free]

    def stop_at_match(intermediate_result: scipy.optimize.OptimizeResult) -> None:
        if np.abs(intermediate_result.fun).max() < TOLERANCE / 10:
            raise StopIteration

    first = np.r_[np.log(given[:4] + 1e-9), given[4:]].clip(*_BOUNDS)[free]
    bounds, scales = np.array(_BOUNDS)[:, free], (1, 1, 1, 1, 0.02, 1)[free]
    found = scipy.optimize.least_squares(
        log_ratios, first, bounds=bounds, x_scale=scales, ftol=1e-3, max_nfev=40, callback=stop_at_match
    )
    return Match(reward_at(found.x), np.expm1(found.fun))
