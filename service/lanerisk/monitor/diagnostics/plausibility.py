"""Parity relations: pairs of values from different sensors that physics makes equal.

Each has two checks. The residual check is quick, and needs a large error. The gain check finds a wrong sign
or scale in gentle weaving, from the two sides' correlation. Both look at changes, so a bias is no fault.
"""

import math

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.estimation.measurements import SENSOR_COUNT
from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.monitor.diagnostics.motion import Motion, either
from lanerisk.monitor.diagnostics.tuning import (
    BASELINE_S,
    CLEAR_CORRELATION,
    EXACT_RATIO,
    FAULTY_BASELINE_S,
    FLIPPED_CORRELATION,
    GAIN_MEMORY_S,
    LEAST_EVIDENCE,
    LEAST_MOTION,
    LOST_CORRELATION,
    MOST_MOTION,
    MOST_SCATTER,
    RESIDUAL_DEBOUNCE_S,
    SCATTERS,
    SIGN_MEMORY_S,
    STEERED_RATIO,
    SURE_EVIDENCE_S,
    TREND_S,
    UNSEEN_BEND_MPS2,
    UPRIGHT_CORRELATION,
    WRONG_SPEED_RATIO,
)

LEFT_BIT, RIGHT_BIT, HEADING_BIT, CURVATURE_BIT, STEERING_BIT, YAW_RATE_BIT, *_, SPEED_BIT = (
    1 << bit for bit in range(SENSOR_COUNT + 1)
)
"""A bit for each sensor, in their order."""

RELATIONS = np.array(
    [
        # The sensors whose fault would break it, the residual allowed in m/s or m/s², and the ratio allowed.
        (LEFT_BIT | RIGHT_BIT, math.inf, 1.7),  # a lane can widen quickly
        (LEFT_BIT | HEADING_BIT | SPEED_BIT, 0.25, EXACT_RATIO),
        (RIGHT_BIT | HEADING_BIT | SPEED_BIT, 0.25, EXACT_RATIO),
        (YAW_RATE_BIT | STEERING_BIT | SPEED_BIT, 0.3, STEERED_RATIO),
        (YAW_RATE_BIT | HEADING_BIT | CURVATURE_BIT, 0.3, EXACT_RATIO),
        (STEERING_BIT | HEADING_BIT | CURVATURE_BIT | SPEED_BIT, 0.3, STEERED_RATIO),
        (YAW_RATE_BIT | LEFT_BIT | RIGHT_BIT | CURVATURE_BIT | SPEED_BIT, 0.4, EXACT_RATIO),
        (STEERING_BIT | LEFT_BIT | RIGHT_BIT | CURVATURE_BIT | SPEED_BIT, 0.4, STEERED_RATIO),
    ]
)

PARITY = np.dtype(
    [
        ("baselines", float, 2),
        ("baseline_speed_mps", float),
        ("baseline_s", float),
        ("scatter", float),
        ("failing_s", float),
        ("has_residual", bool),
        ("trends", float, 2),
        ("moments", float, 3),  # a², ab, b²
        ("evidence_s", float),
        ("gain", float),  # 0 until it is clear
        ("wrong_gain", float),  # 0 while it is right
        ("is_bend_unseen", bool),
    ],
    align=True,
)


@kernel
def check_relations(parities: Record, motion: Motion, speed_mps: float) -> None:
    bend_mps2 = either(motion.bend_mps2, 0.0)
    by_heading_mps2, by_markings_mps2 = motion.heading_mps2 + bend_mps2, motion.markings_mps2 + bend_mps2
    # The third is slack: in a swerve the camera lags and the car slips, by as much as the swerve itself.
    sides = (
        (motion.left_mps, motion.right_mps, 0.0),
        (motion.heading_mps, motion.left_mps, 0.0),
        (motion.heading_mps, motion.right_mps, 0.0),
        (motion.steering_mps2, motion.yaw_rate_mps2, 0.0),
        (motion.yaw_rate_mps2, by_heading_mps2, motion.heading_mps2),
        (motion.steering_mps2, by_heading_mps2, motion.heading_mps2),
        (motion.yaw_rate_mps2, by_markings_mps2, motion.markings_mps2),
        (motion.steering_mps2, by_markings_mps2, motion.markings_mps2),
    )
    for relation in range(len(RELATIONS)):
        parity, (a, b, slack) = parities[relation], sides[relation]
        is_bend_unseen = math.isnan(motion.bend_mps2) and int(RELATIONS[relation, 0]) & CURVATURE_BIT > 0
        if math.isnan(a + b + parity.trends[0]) or is_bend_unseen != parity.is_bend_unseen:
            parity.trends[0], parity.trends[1], parity.is_bend_unseen = a + 0 * b, b, is_bend_unseen
            parity.failing_s, parity.has_residual = 0.0, False
            continue
        quick_a, quick_b = _high_pass(parity.trends, a, b, TREND_S)
        if is_bend_unseen:
            _debounce(parity, abs(quick_a - quick_b) > UNSEEN_BEND_MPS2 + 2 * abs(quick_b))
            _check_sign(parity, quick_a, quick_b)
        else:
            scatter = min(abs(quick_a - quick_b), MOST_SCATTER)
            parity.scatter += STEP_S / min(parity.baseline_s + 1, BASELINE_S) * (scatter - parity.scatter)
            allowed = max(RELATIONS[relation, 1], SCATTERS * parity.scatter) + abs(slack)
            _check_residual(parity, a, b, speed_mps, allowed, RELATIONS[relation, 2])
            _check_gain(parity, quick_a, quick_b, RELATIONS[relation, 2])


@inlined
def _high_pass(means: Record, a: float, b: float, memory_s: float) -> tuple[float, float]:
    means[0] += STEP_S / memory_s * (a - means[0])
    means[1] += STEP_S / memory_s * (b - means[1])
    return a - means[0], b - means[1]


@kernel
def _check_residual(
    parity: Record, a: float, b: float, speed_mps: float, allowed: float, ratio: float
) -> None:
    parity.baseline_s = min(parity.baseline_s + STEP_S, BASELINE_S)
    memory_s = FAULTY_BASELINE_S if parity.failing_s else parity.baseline_s
    parity.baseline_speed_mps += STEP_S / memory_s * (speed_mps - parity.baseline_speed_mps)
    allowed += (
        2 * abs(1 - parity.baseline_speed_mps / speed_mps) * max(abs(a), abs(b))
    )  # biases grow with speed
    a, b = _high_pass(parity.baselines, a, b, memory_s)
    if parity.gain and ratio > EXACT_RATIO:
        a, ratio = a / parity.gain, EXACT_RATIO
    smaller = min(abs(a), abs(b)) * (a * b > 0)
    _debounce(parity, abs(a - b) > allowed + (ratio - 1) * smaller)


@inlined
def _debounce(parity: Record, fails: bool) -> None:
    parity.failing_s = min(max(parity.failing_s + (STEP_S if fails else -STEP_S), 0.0), RESIDUAL_DEBOUNCE_S)
    parity.has_residual = parity.failing_s > (
        0.0 if parity.has_residual else RESIDUAL_DEBOUNCE_S - STEP_S / 2
    )


@kernel
def _correlation(parity: Record, a: float, b: float, memory_s: float) -> float:
    """NaN until there has been enough motion for long enough."""
    moments, weight = parity.moments, 1 / max((a * a + b * b) / MOST_MOTION**2, 1.0)
    for index, product in enumerate((a * a, a * b, b * b)):
        moments[index] += STEP_S / memory_s * (weight * product - moments[index])
    parity.evidence_s += STEP_S
    if parity.evidence_s < LEAST_EVIDENCE * memory_s or moments[0] + moments[2] < LEAST_MOTION**2:
        return math.nan
    return moments[1] / math.sqrt(moments[0] * moments[2] + 1e-30)


@kernel
def _check_gain(parity: Record, a: float, b: float, ratio: float) -> None:
    correlation = _correlation(parity, a, b, GAIN_MEMORY_S)
    ratio *= max(SURE_EVIDENCE_S / parity.evidence_s, 1.0) ** 0.5
    gain = math.copysign(math.sqrt(parity.moments[0] / (parity.moments[2] + 1e-30)), correlation)
    if abs(correlation) < LOST_CORRELATION or (correlation > 0 and 1 / ratio < gain < ratio):
        parity.wrong_gain = 0.0
        if correlation > CLEAR_CORRELATION and not parity.failing_s:
            parity.gain = gain
    # Noise on either side can move the gain by a factor as large as the correlation falls short.
    elif abs(correlation) > CLEAR_CORRELATION and not correlation / ratio < gain < ratio / correlation:
        parity.wrong_gain = gain


@kernel
def _check_sign(parity: Record, a: float, b: float) -> None:
    correlation = _correlation(parity, a, b, SIGN_MEMORY_S)
    if correlation < FLIPPED_CORRELATION:
        parity.wrong_gain = -1.0
    elif correlation > UPRIGHT_CORRELATION:
        parity.wrong_gain = 0.0


@kernel
def suspects(parity: Record, relation: int) -> int:
    """A bit for each sensor that could have broken the relation. None if it holds."""
    if not (parity.has_residual or parity.wrong_gain):
        return 0
    is_speed_cleared = not 1 / WRONG_SPEED_RATIO < parity.wrong_gain < WRONG_SPEED_RATIO
    return int(RELATIONS[relation, 0]) & ~(
        SPEED_BIT * is_speed_cleared | CURVATURE_BIT * parity.is_bend_unseen
    )
