"""Five-second snippets that overlap by half: what the paper's method and its baseline learn from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.study.learning.motion import Motion

STEPS = 5 * STEPS_PER_S
LONGEST_GLANCE_STEPS = 2 * STEPS
"""A snippet that starts over 5 s into a glance counts as starting at 5 s."""


class Snippets(NamedTuple):
    """Motion's fields as [snippet, step, ...], with the gaze of one step more."""

    speed_mps: Floats
    eyes_off_steps: Integers
    curvature_1pm: Floats
    width_m: Floats
    means: Floats
    gaps: Floats
    bend_response: Floats
    first_covariance: Floats
    total_covariance: Floats
    segment: Integers
    has_gaze: Mask
    """Where it has none, `eyes_off_steps` is 0."""

    def chosen(self, mask: Mask) -> Snippets:
        fields: list[Any] = [field[mask] for field in self]
        return Snippets(*fields)


def cut_snippets(motions: Sequence[Motion]) -> Snippets:
    rows = []
    for segment, motion in enumerate(motions):
        for first in range(0, len(motion.speed_mps) - STEPS, STEPS // 2):
            steps, gaze = slice(first, first + STEPS), motion.eyes_off_steps[first : first + STEPS + 1]
            has_gaze = np.isfinite(gaze).all()
            gaze = np.fmin(np.where(has_gaze, gaze, 0), STEPS + np.arange(STEPS + 1)).astype(int)
            road = motion.curvature_1pm[steps], motion.width_m[steps]
            covariances = motion.covariances[first], motion.covariances[steps].sum(0)
            car = motion.means[steps], motion.gaps[steps], motion.bend_response[steps]
            rows.append((motion.speed_mps[steps], gaze, *road, *car, *covariances, segment, has_gaze))
    return Snippets(*map(np.array, zip(*rows, strict=True)))


def step_gaze(chances: Floats, on_road_next: Floats) -> Floats:
    """Moves a distribution over d, in the last axis, on by one step."""
    returning = chances * on_road_next[..., : chances.shape[-1]]
    return np.concatenate([returning.sum(-1, keepdims=True), (chances - returning)[..., :-1]], axis=-1)
