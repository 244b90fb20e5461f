"""Expectation-maximisation for the steering gain, the process noise and the sensor noise.

Plain EM crawls where a shock is far smaller than the sensors' noise. So the variances take MacKay's form
of the M step, and the gain a secant step. Both have the fixed points of the plain one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.estimation.measurements import STEERING_SENSOR
from lanerisk.jit.decorators import Floats
from lanerisk.study.learning import kinematics as car
from lanerisk.study.learning.kinematics import SHOCKS, SIZE, Kinematics
from lanerisk.study.learning.rts import smooth
from lanerisk.study.learning.segments import Segment

FIRST_ITERATIONS, LAST_ITERATIONS = 8, 3
"""The first ones, which have far to go, take only one batch of segments."""
BATCH_SEGMENTS = 30


class Motion(NamedTuple):
    """A segment, smoothed."""

    speed_mps: Floats
    eyes_off_steps: Floats
    curvature_1pm: Floats
    width_m: Floats
    means: Floats
    """[step]: y, φ, α beyond what the bend needs, and the steering rate."""
    covariances: Floats
    gaps: Floats
    """[step]: how far y and φ have been disturbed since the driver last saw them."""


class _Evidence(NamedTuple):
    squares: Floats
    """For each shock and then each sensor: the sum of its smoothed errors' squares, over its variance."""
    freedom: Floats
    """How many of those errors the readings determine."""
    moments: Floats
    """Of y, φ, α and the steering rate."""
    scale_score: Floats
    """The log likelihood's slope by the log of the steering scale, and the curvature that EM assumes."""


def fit_kinematics(
    segments: Sequence[Segment], nominal_gain: float, fits_gain: bool
) -> tuple[Kinematics, list[Motion]]:
    some = segments[:: len(segments) // BATCH_SEGMENTS + 1]
    kinematics, _ = _iterate(some, Kinematics(nominal_gain), fits_gain, FIRST_ITERATIONS)
    return _iterate(segments, kinematics, fits_gain, LAST_ITERATIONS)


def _iterate(
    segments: Sequence[Segment], kinematics: Kinematics, fits_gain: bool, iterations: int
) -> tuple[Kinematics, list[Motion]]:
    segments = sorted(segments, key=lambda segment: len(segment.speed_mps))
    batches = [segments[first : first + BATCH_SEGMENTS] for first in range(0, len(segments), BATCH_SEGMENTS)]
    step = last_score = 0.0
    for _ in range(iterations):
        evidences, motions = zip(*(_expect(kinematics, batch) for batch in batches), strict=True)
        squares, freedom, moments, (score, curvature) = (
            np.sum(sums, 0) for sums in zip(*evidences, strict=True)
        )
        factors = np.sqrt((squares + 1) / (freedom + 1)).clip(1 / 3, 3)  # what is not seen stays as it is
        if fits_gain:
            secant = (last_score - score) / step if step else curvature / 10
            step, last_score = np.clip(score / np.clip(secant, curvature / 100, curvature), -0.4, 0.4), score
        kinematics = Kinematics(
            kinematics.nominal_gain,
            kinematics.steering_scale * np.exp(step),
            kinematics.shock_sd * factors[:SHOCKS],
            kinematics.sensor_sd * factors[SHOCKS:],
            np.linalg.solve(moments[:3, :3], moments[:3, 3]),
        )
    return kinematics, [motion for batch in motions for motion in batch]


def _expect(kinematics: Kinematics, segments: Sequence[Segment]) -> tuple[_Evidence, list[Motion]]:
    speed_mps, eyes_off_steps, readings, counts, phases = map(_side_by_side, zip(*segments, strict=True))
    system = car.linear_system(
        kinematics, np.nan_to_num(speed_mps, nan=25), np.fmax(counts, 1), np.nan_to_num(phases)
    )
    means, covariances = smooth(system, readings)

    h, precisions = system.sensitivities, np.isfinite(readings) / system.sensor_variances
    errors, crosses = np.nan_to_num(readings) - np.matvec(h, means), h @ covariances
    sensor_freedom = np.isfinite(readings) - precisions * np.vecdot(crosses, h)
    shock_freedom = 1 - covariances.diagonal(axis1=-2, axis2=-1)[..., SIZE:]

    wheel = h[..., STEERING_SENSOR, :] * (np.arange(SIZE + SHOCKS) != car.STEERING_ZERO)
    angles, precision = np.vecdot(means, wheel), precisions[..., STEERING_SENSOR]
    slopes = errors[..., STEERING_SENSOR] * angles - np.vecdot(crosses[..., STEERING_SENSOR, :], wheel)

    to_motion = car.motion_of_state(kinematics)
    motion_means, motion_covariances = means @ to_motion.T, to_motion @ covariances @ to_motion.T
    is_real = np.isfinite(speed_mps)
    evidence = _Evidence(
        np.r_[(means[..., SIZE:] ** 2).sum((0, 1)), (precisions * errors**2).sum((0, 1))],
        np.r_[shock_freedom.sum((0, 1)), sensor_freedom.sum((0, 1))],
        motion_means[is_real].T @ motion_means[is_real] + motion_covariances[is_real].sum(0),
        np.array([(precision * slopes).sum(), (precision * angles**2).sum()]),
    )
    units = np.array([1, 1, kinematics.steering_scale, kinematics.steering_scale])
    columns = (
        means[..., car.KAPPA],
        means[..., car.WIDTH],
        motion_means * units,
        motion_covariances * np.outer(units, units),
        _gaps(means[..., SIZE : SIZE + 2] * kinematics.shock_sd[:2], speed_mps, eyes_off_steps),
    )
    return evidence, [
        Motion(*segment[:2], *(column[: len(segment.speed_mps), member].copy() for column in columns))
        for member, segment in enumerate(segments)
    ]


def _side_by_side(columns: Sequence[Floats]) -> Floats:
    padded = np.full((max(map(len, columns)), len(columns), *columns[0].shape[1:]), np.nan)
    for member, column in enumerate(columns):
        padded[: len(column), member] = column
    return padded


def _gaps(disturbances: Floats, speed_mps: Floats, eyes_off_steps: Floats) -> Floats:
    gaps = np.zeros_like(disturbances)
    for step in range(1, len(gaps)):
        moved = gaps[step - 1] + disturbances[step - 1]
        moved[:, 0] += speed_mps[step - 1] * STEP_S * gaps[step - 1, :, 1]
        gaps[step] = np.where(eyes_off_steps[step, :, None] > 0, moved, 0)
    return gaps
