"""Runs the checks on the raw readings, and decides which sensor is at fault."""

import math

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.estimation.measurements import LEFT_LINE, RIGHT_LINE, SENSOR_COUNT
from lanerisk.jit.decorators import Floats, Record, kernel
from lanerisk.monitor.diagnostics.motion import SMOOTHED, lateral_motion, smooth_reading
from lanerisk.monitor.diagnostics.plausibility import (
    LEFT_BIT,
    PARITY,
    RELATIONS,
    RIGHT_BIT,
    SPEED_BIT,
    check_relations,
    suspects,
)
from lanerisk.monitor.diagnostics.stuck_signal import STUCK, check_stuck, note_reading
from lanerisk.monitor.diagnostics.tuning import (
    BACK_OFF,
    LAG_S,
    LEAST_PLAUSIBLE_WIDTH_M,
    LONGEST_HEALING_S,
    LONGEST_ODD_WIDTH_S,
    MOST_PLAUSIBLE_WIDTH_M,
    RELAPSE_S,
    SHORTEST_HEALING_S,
)

NOT_ISOLATED = SENSOR_COUNT
"""The verdict after those on each sensor: a fault, but it cannot be told whose, or it is the speed's."""

DIAGNOSIS = np.dtype(
    [
        ("readings", float, SENSOR_COUNT),  # this cycle's; NaN where there is no valid one
        ("smoothed", SMOOTHED, SENSOR_COUNT + 1),  # the last is the speed
        ("stuck", STUCK),
        ("parities", PARITY, len(RELATIONS)),
        ("odd_width_s", float),
        ("passed_s", float, NOT_ISOLATED + 1),
        ("healing_s", float, NOT_ISOLATED + 1),
        ("faults", int),  # a bit for each verdict
    ],
    align=True,
)


def start_diagnosis(diagnosis: Record) -> None:
    diagnosis.smoothed["readings"] = diagnosis.stuck["readings"] = diagnosis.parities["trends"] = math.nan
    diagnosis.passed_s[:] = math.inf


@kernel
def diagnose(diagnosis: Record, speed_mps: float, steering_gain: float) -> None:
    """Sets `faults` from `readings`. With NaN for the speed, as in town, the verdicts stand."""
    erratic = still = silent = 0
    for sensor in range(SENSOR_COUNT):
        reading = diagnosis.readings[sensor] + 0 * speed_mps
        smooth_reading(diagnosis.smoothed[sensor], sensor, reading)
        note_reading(diagnosis.stuck, sensor, reading)
        erratic |= diagnosis.smoothed[sensor].is_erratic << sensor
        silent |= math.isnan(reading) << sensor
        still |= (diagnosis.stuck.still_s[sensor] > LAG_S) << sensor
    trusted = lateral_motion(diagnosis.smoothed, diagnosis.faults, speed_mps, steering_gain)
    check_stuck(diagnosis.stuck, trusted, speed_mps, steering_gain)
    # A sensor that was left out by the relations stays in them, or it could never clear itself.
    motion = lateral_motion(diagnosis.smoothed, diagnosis.stuck.sensors, speed_mps, steering_gain)
    check_relations(diagnosis.parities, motion, speed_mps)
    if not math.isnan(speed_mps):
        failing = (
            erratic
            | diagnosis.stuck.sensors
            | _isolate(diagnosis.parities, diagnosis.faults & ~SPEED_BIT, still)
        )
        if _is_width_odd(diagnosis, (failing | diagnosis.faults) & (LEFT_BIT | RIGHT_BIT) > 0):
            failing |= 1 << NOT_ISOLATED
        diagnosis.faults = _heal(diagnosis.passed_s, diagnosis.healing_s, failing, silent)


@kernel
def is_speed_erratic(diagnosis: Record, speed_mps: float) -> bool:
    smooth_reading(diagnosis.smoothed[SENSOR_COUNT], SENSOR_COUNT, speed_mps)
    return diagnosis.smoothed[SENSOR_COUNT].is_erratic


@kernel
def _is_width_odd(diagnosis: Record, is_explained: bool) -> bool:
    """Markings that share a wrong scale agree with each other, and make the lane look safe or hopeless."""
    width_m = diagnosis.readings[LEFT_LINE] - diagnosis.readings[RIGHT_LINE]
    if math.isnan(width_m):
        return False
    is_odd = not (is_explained or LEAST_PLAUSIBLE_WIDTH_M <= width_m <= MOST_PLAUSIBLE_WIDTH_M)
    diagnosis.odd_width_s = is_odd * (diagnosis.odd_width_s + STEP_S)
    return diagnosis.odd_width_s > LONGEST_ODD_WIDTH_S


@kernel
def _isolate(parities: Record, known: int, still: int) -> int:
    """The one sensor that is in every broken relation, besides those that known faults explain."""
    common, explaining = -1, 0
    for relation in range(len(RELATIONS)):
        suspected = suspects(parities[relation], relation)
        if math.isnan(parities[relation].trends[0]):  # a gap in its readings clears nobody, nor accuses
            suspected &= known
        if suspected & still & (LEFT_BIT | RIGHT_BIT):  # a frozen camera must not get a sound sensor left out
            suspected &= still & (LEFT_BIT | RIGHT_BIT)
            known |= suspected
        explaining |= suspected & known
        if suspected and not suspected & known:
            common &= suspected
    if common == -1:
        return explaining
    if common & (LEFT_BIT | RIGHT_BIT) == LEFT_BIT | RIGHT_BIT:  # they vouch for each other
        common &= ~(LEFT_BIT | RIGHT_BIT)
    return explaining | (common if common and not common & (common - 1) else 1 << NOT_ISOLATED)


@kernel
def _heal(passed_s: Floats, healing_s: Floats, failing: int, silent: int) -> int:
    faults = 0
    for verdict in range(len(passed_s)):
        healed_s = passed_s[verdict] - healing_s[verdict]
        if failing >> verdict & 1 and healed_s >= 0:
            longer_s = min(BACK_OFF * healing_s[verdict], LONGEST_HEALING_S)
            healing_s[verdict] = longer_s if healed_s < RELAPSE_S + healing_s[verdict] else SHORTEST_HEALING_S
        passed_s[verdict] += STEP_S * (not silent >> verdict & 1)
        if failing >> verdict & 1:
            passed_s[verdict] = 0.0
        faults |= (passed_s[verdict] < healing_s[verdict]) << verdict
    return faults
