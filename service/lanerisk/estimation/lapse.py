"""Infers a lapse, in which the driver does not correct, from the correction that is missing.

A two-state hidden Markov model. Its evidence is the lateral speed at which the car would settle if the wheel
were let go. Steering changes that by what the policy says is due; in a lapse it only drifts.
"""

import math

import numpy as np

from lanerisk.driver.bank import Bank
from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.state import HEADING, OFFSET, STEERING
from lanerisk.estimation.tuning import (
    CORRECTION_MEMORY_S,
    LAPSE_EVIDENCE_PS,
    LAPSE_KEPT_ON_LOOK,
    URGENCY_AHEAD_S,
    URGENCY_FROM_M,
    URGENCY_RISE_M,
)
from lanerisk.jit.algebra import Vector
from lanerisk.jit.decorators import Record, inlined, kernel

LAPSE = np.dtype(
    [
        ("chance", float),
        ("settling_mps", float),  # NaN after an interruption
        ("made_mps", float),  # fading sums of the correction that was made, and that which was due
        ("due_mps", float),
        ("was_away", bool),
    ],
    align=True,
)


@inlined
def interrupt_lapse(lapse: Record) -> None:
    lapse.chance, lapse.settling_mps, lapse.made_mps, lapse.due_mps = 0.0, math.nan, 0.0, 0.0


@kernel
def update_lapse(
    lapse: Record, bank: Bank, driver: Record, ekf: Record, units: Vector, is_away: bool
) -> None:
    """One step of lane keeping. A lapse lasts through a glance."""
    lasts = 1.0 if is_away else LAPSE_KEPT_ON_LOOK if lapse.was_away else 1 - STEP_S / bank.lapse_s
    chance = lasts * lapse.chance + (1 - lapse.chance) * bank.lapses_ps * STEP_S
    lapse.was_away = is_away

    hand_s, covariance = -1 / driver.gains[2], ekf.covariance
    by_heading, by_steering = units[HEADING], hand_s * units[STEERING]
    lateral_mps = by_heading * ekf.state[HEADING]
    settling_mps = lateral_mps + by_steering * ekf.state[STEERING]
    if not math.isnan(lapse.settling_mps):
        due_mps3 = driver.gains[0] * (ekf.state[OFFSET] - driver.preferred_m) + driver.gains[1] * lateral_mps
        kept = 1 - STEP_S / CORRECTION_MEMORY_S
        lapse.made_mps = kept * lapse.made_mps + settling_mps - lapse.settling_mps
        lapse.due_mps = kept * lapse.due_mps + hand_s * due_mps3 * STEP_S
        step_variance = (hand_s * bank.jerk_noise_mps3 * STEP_S) ** 2 + bank.disturbance[1] ** 2
        variance = driver.noise_scale**2 * step_variance / (1 - kept**2) + (
            by_heading**2 * covariance[HEADING, HEADING]
            + 2 * by_heading * by_steering * covariance[HEADING, STEERING]
            + by_steering**2 * covariance[STEERING, STEERING]
        )
        # The ratio of two Student-t densities, tempered because successive steps share their evidence.
        ratio = (3 * variance + (lapse.made_mps - lapse.due_mps) ** 2) / (3 * variance + lapse.made_mps**2)
        odds = chance * ratio ** (3 * LAPSE_EVIDENCE_PS * STEP_S)
        chance = odds / (odds + 1 - chance)
    lapse.chance, lapse.settling_mps = chance, settling_mps


@inlined
def urgency(lapse: Record, bank: Bank, ekf: Record, speed_mps: float, limit_m: float) -> float:
    """The opposite of a lapse. A marking matters more to a driver than a quadratic reward says, if seen."""
    ahead_m = abs(ekf.state[OFFSET] + URGENCY_AHEAD_S * speed_mps * ekf.state[HEADING])
    threat = min(max((ahead_m - limit_m + URGENCY_FROM_M) / URGENCY_RISE_M, 0.0), 1.0)
    return 0.0 if lapse.was_away else bank.urgency * threat * (1 - lapse.chance)
