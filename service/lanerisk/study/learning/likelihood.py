"""Maximum likelihood of the kinematics, by Fisher scoring on the Kalman filter's innovations.

Expectation-maximisation has the same answer, but crawls wherever a shock is far smaller than the sensors'
noise, or a sensor is nearly exact.
"""

import math
import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import scipy.optimize

from lanerisk.driver.dynamics import STEP_S
from lanerisk.estimation.measurements import MEASUREMENTS
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.study.learning.kinematics import NOISES, Kinematics, linear_system
from lanerisk.study.learning.rts import Observations, System, innovations
from lanerisk.study.learning.segments import Segment

_QUICKLY_KNOWN = (
    *(measurement.noise for measurement in MEASUREMENTS),
    *("curvature_noise_1pm", "curvature_rate_noise_1pms", "width_noise_m", "shared_jitter_m"),
)
STAGES = (3, 2.0, ()), (8, 50.0, ()), (40, 50.0, _QUICKLY_KNOWN)
"""At most so many minutes, until a step promises less log likelihood than this, and what rests. The first
steps have far to go and need few readings. From near the answer, one step is as good as many.
Drives of over an hour give each stage more minutes in proportion, up to `MOST_HOURS`.
"""
MOST_STEPS, MOST_HOURS = 15, 4
SPEED_STEP_MPS = 0.25
NUDGE = 1e-5

# The search's coordinates are logs of each parameter over its first guess, but for the share `bend_lag`.
_FIRST, _NAMES = np.array(Kinematics()), np.array(Kinematics._fields)
_IS_NOISE, _IS_SHARE = np.isin(_NAMES, NOISES), _NAMES == "bend_lag"
_RANGES = {
    "shared_memory_s": (-1.5, 1.5),  # a much longer one could not be told from the car's motion
    "curvature_rate_noise_1pms": (-4.0, 1.5),  # beyond any road's, bends would stand in for swerves
    "steering_scale": (-2.0, 2.0),
    "bend_lag": (0.0, 1.0),
}
_LOWEST, _HIGHEST = np.transpose([_RANGES.get(name, (-4.0, 4.0)) for name in _NAMES])
_PRIOR_PRECISION = 1.0
"""What the readings do not determine stays within a factor of e or so of its first guess."""


class Estimate(NamedTuple):
    kinematics: Kinematics
    draws: list[Kinematics]
    """From the Laplace approximation: others that the readings allow."""


class Recordings:
    """Segments as the filter reads them."""

    def __init__(self, segments: Sequence[Segment], nominal_gain: float) -> None:
        self._gain = nominal_gain
        codes = [self._regime_codes(segment) for segment in segments]
        self._codes = np.unique(np.concatenate(codes))
        self.observations = [
            Observations(np.searchsorted(self._codes, its), *map(np.ascontiguousarray, segment[2:]))
            for its, segment in zip(codes, segments, strict=True)
        ]

    def system(self, kinematics: Kinematics) -> System:
        return linear_system(kinematics, self._gain, self._codes // 2 * SPEED_STEP_MPS, self._codes % 2)

    @staticmethod
    def _regime_codes(segment: Segment) -> Integers:
        is_away_next = np.r_[segment.eyes_off_steps[1:] > 0, False]
        return 2 * np.rint(segment.speed_mps / SPEED_STEP_MPS).astype(int) + is_away_next


def fit_kinematics(segments: Sequence[Segment], nominal_gain: float, fixed: Collection[str]) -> Estimate:
    point: Floats = np.zeros(len(_NAMES))
    minutes = sum(len(one.speed_mps) for one in segments) * STEP_S / 60
    for most_minutes, settled, resting in STAGES:
        count = math.ceil(
            len(segments) * min(most_minutes * np.clip(minutes / 60, 1, MOST_HOURS) / minutes, 1)
        )
        some = [segments[one] for one in np.linspace(0, len(segments) - 1, count).astype(int)]
        free = ~np.isin(_NAMES, [*fixed, *resting])
        point, information = _climb(Recordings(some, nominal_gain), point, free, settled)
        if count == len(segments):
            break
    draws = np.tile(point, (200, 1))
    generator = np.random.default_rng(0)
    draws[:, free] = generator.multivariate_normal(point[free], np.linalg.inv(information), len(draws))
    return Estimate(_at(point), [*map(_at, draws)])


def _at(point: Floats) -> Kinematics:
    return Kinematics(*np.where(_IS_SHARE, point, _FIRST * np.exp(point)).tolist())


def _climb(recordings: Recordings, point: Floats, free: Mask, settled: float) -> tuple[Floats, Floats]:
    """The best point that it finds, and the Fisher information there."""

    def innovations_at(point: Floats) -> Floats:
        """The errors, and the logs of their variances."""
        system = recordings.system(_at(point))
        found = np.hstack([innovations(system, one) for one in recordings.observations])
        np.log(found[1], out=found[1])
        return found

    def cost(point: Floats, found: Floats) -> float:
        return (found[0] ** 2 @ np.exp(-found[1]) + found[1].sum() + _PRIOR_PRECISION * point @ point) / 2

    found, reach = innovations_at(point), 1.0
    for _ in range(MOST_STEPS):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            slopes = np.array([*pool.map(innovations_at, point + NUDGE * np.eye(len(point))[free])])
        weights = np.array([np.exp(-found[1] / 2), np.full_like(found[1], 0.5**0.5)])
        slopes -= found
        slopes *= weights / NUDGE
        slopes, errors = slopes.reshape(len(slopes), -1), found[0] * weights[0]
        score = slopes @ np.r_[-errors, (errors**2 - 1) * 0.5**0.5] - _PRIOR_PRECISION * point[free]
        information = slopes @ slopes.T + _PRIOR_PRECISION * np.eye(len(slopes))
        for _ in range(4):
            trial, promised = _step(point, free, score, information, reach)
            if cost(trial, there := innovations_at(trial)) <= cost(point, found):
                point, found, reach = trial, there, min(2 * reach, 1.0)
                break
            reach /= 3
        if promised < settled:
            break
    return point, information


def _step(
    point: Floats, free: Mask, score: Floats, information: Floats, reach: float
) -> tuple[Floats, float]:
    """The best step within a box. Noises step in their variance, where the problem is nearly linear."""
    is_noise, room = _IS_NOISE[free], np.array([_LOWEST - point, _HIGHEST - point])[:, free]
    longest = reach * np.where(is_noise, 1.5, 0.5)
    room = room.clip(-longest, longest)
    root = np.linalg.cholesky(information)
    bounds = tuple(np.where(is_noise, np.expm1(2 * room) / 2, room))
    step = scipy.optimize.lsq_linear(root.T, np.linalg.solve(root, score), bounds, "bvls").x
    trial = point.copy()
    trial[free] += np.where(is_noise, np.log1p(2 * step * is_noise) / 2, step)
    return trial, float(score @ step - step @ information @ step / 2)
