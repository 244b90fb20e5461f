"""The paper's two comparisons with its baseline: repeated two-fold, and transfer between speeds.

Folds split by segment, because overlapping snippets would put the same seconds on both sides.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np
import scipy.stats

from lanerisk.driver.gaze_hmm import gaze_hmm_of
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy, speed_rows, tabulate
from lanerisk.errors import InputError
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.study.learning.baseline import fit_logistic_gaze, fit_two_point
from lanerisk.study.learning.ioc import fit_rewards
from lanerisk.study.learning.snippets import LONGEST_GLANCE_STEPS, STEPS, Snippets, step_gaze
from lanerisk.study.simulation.driver import Runs, TwoPoint, draw_disturbances, draw_gaze, steer
from lanerisk.study.simulation.truth import Course

MODELS = "inverse optimal control", "baseline", "baseline, given the bends"
TRAJECTORIES = 100
REPEATS, TRANSFER_REPEATS, SPEED_BANDS = 10, 5, 3
FITS = 2 * (REPEATS + SPEED_BANDS * TRANSFER_REPEATS)


class Comparison(msgspec.Struct):
    """Medians over the test snippets. Ratios and Wilcoxon's signed-rank p are against the first model."""

    protocol: str
    model: str
    squared_error_m2: float
    error_ratio: float
    error_p: float | None
    gaze_kl: float
    kl_ratio: float
    kl_p: float | None


class _Trial(NamedTuple):
    segments: Integers
    errors: Floats
    """[model, metric, snippet]"""


def run_protocols(model: Model, snippets: Snippets, on_fit: Callable[[], None]) -> list[Comparison]:
    """The model gives the steering gain and noise, which both methods share, as in the paper."""
    generator, snippets = np.random.default_rng(0), snippets.chosen(snippets.has_gaze)
    segments, index = np.unique(snippets.segment, return_inverse=True)
    if len(segments) < 4 * SPEED_BANDS:
        raise InputError(
            f"The protocols need {4 * SPEED_BANDS} stretches of lane keeping with gaze, not {len(segments)}."
        )
    speeds_mps = np.bincount(index, snippets.speed_mps.mean(1)) / np.bincount(index)
    bands = speeds_mps.argsort().argsort() * SPEED_BANDS // len(segments)

    def trials(pool: Mask, repeats: int) -> Iterator[_Trial]:
        for _ in range(repeats):
            for half in np.array_split(generator.permutation(np.flatnonzero(pool)), 2):
                train, test = snippets.chosen(np.isin(index, half)), ~np.isin(index, half)
                errors = [
                    _errors(model, *driver, snippets.chosen(test), generator) for driver in _fit(model, train)
                ]
                on_fit()
                yield _Trial(index[test], np.array(errors))

    rows = _compare("two-fold", list(trials(bands >= 0, REPEATS)))
    same, other = [], []
    for band in range(SPEED_BANDS):
        for tested, errors in trials(bands == band, TRANSFER_REPEATS):
            is_same = bands[tested] == band
            same.append(_Trial(tested[is_same], errors[..., is_same]))
            other.append(_Trial(tested[~is_same], errors[..., ~is_same]))
    return rows + _compare("same speed", same) + _compare("other speeds", other)


def _fit(model: Model, train: Snippets) -> Iterator[tuple[Policy, TwoPoint | None]]:
    policy = tabulate(msgspec.structs.replace(model, reward=fit_rewards(model, train).reward))
    yield policy, None
    logistic = policy._replace(on_road_next=fit_logistic_gaze(model, train))
    for is_helped in False, True:
        yield logistic, fit_two_point(model, train, is_helped)


def _errors(
    model: Model, policy: Policy, two_point: TwoPoint | None, test: Snippets, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    disturbances, centre = (
        draw_disturbances(model, generator, TRAJECTORIES, STEPS),
        np.zeros((TRAJECTORIES, STEPS)),
    )
    squared_errors, gaze_hmm = [], gaze_hmm_of(model)
    for one in map(Snippets._make, zip(*test, strict=True)):
        is_away = (
            draw_gaze(policy, gaze_hmm, one.speed_mps, TRAJECTORIES, one.eyes_off_steps[0], generator) >= 0
        )
        course, start = (
            Course(one.speed_mps, one.curvature_1pm, one.width_m),
            np.r_[one.means[0, :3], one.gaps[0]],
        )
        cars = steer(
            policy, two_point, model.steering_gain, course, start, Runs(is_away, disturbances, centre)
        )
        squared_errors.append(np.mean((cars[..., 0] - one.means[:, 0]) ** 2))
    return np.array(squared_errors), gaze_divergences(policy, test)


def gaze_divergences(policy: Policy, snippets: Snippets) -> Floats:
    """KL from each snippet's distribution of the time into a glance to the policy's, which is exact."""
    cases = np.c_[speed_rows(snippets.speed_mps.mean(1)), snippets.eyes_off_steps[:, 0]]
    cases, case_of = np.unique(cases, axis=0, return_inverse=True)
    chances, on_road_next = np.eye(LONGEST_GLANCE_STEPS + 1)[cases[:, 1]], policy.on_road_next[cases[:, 0], 0]
    expected = np.zeros_like(chances)
    for _ in range(STEPS):
        chances = step_gaze(chances, on_road_next)
        expected += chances / STEPS
    seen = [np.bincount(steps[1:], minlength=LONGEST_GLANCE_STEPS + 1) for steps in snippets.eyes_off_steps]
    return scipy.stats.entropy(seen, expected[case_of] + 1e-12, axis=1)


def _compare(protocol: str, trials: list[_Trial]) -> list[Comparison]:
    """Repeats test the same seconds again, so each segment counts once for significance."""
    segments, errors = (np.concatenate(parts, axis=-1) for parts in zip(*trials, strict=True))
    medians = np.median(errors, axis=-1)
    by_segment = np.stack(
        [np.median(errors[..., segments == one], axis=-1) for one in np.unique(segments)], axis=-1
    )
    rows = []
    for index, name in enumerate(MODELS):
        (error, kl), (error_ratio, kl_ratio) = medians[index].tolist(), (medians[index] / medians[0]).tolist()
        error_p, kl_p = (
            scipy.stats.wilcoxon(*by_segment[[0, index]], axis=-1).pvalue.tolist() if index else (None, None)
        )
        rows.append(Comparison(protocol, name, error, error_ratio, error_p, kl, kl_ratio, kl_p))
    return rows
