"""Finds, with hindsight, when a driver was keeping a lane and when the car left it."""

from typing import Any, NamedTuple

import numpy as np
import scipy  # loads ndimage when it is first used, which a plain replay never does
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.monitor.tuning import ACTIVE_FROM_MPS
from lanerisk.samples import Quantity, TurnSignal
from lanerisk.study.signals import Signals

BEFORE_MANOEUVRE_S, AFTER_MANOEUVRE_S = 7, 3
NARROWEST_LANE_M, WIDEST_LANE_M = 2.7, 4.5
DEPARTURE_S = 0.3
"""A side of the car is past a marking for this long in a departure. A spike of the camera is shorter."""
DEPARTURE_CYCLES = round(DEPARTURE_S * STEPS_PER_S) - 2
"""Fewer, since interpolation between samples widens an excursion."""
DISTRACTED_S, DISTRACTION_WINDOW_S = 1, 3
"""A departure is distracted if the eyes were off the road for this long of the seconds before it."""
HARD_BRAKING_MPS2, HARD_SWERVE_MPS2 = 4.0, 2.0
RECOVERY_S = 4
ASTRIDE_M = 0.5


class LaneKeeping(NamedTuple):
    """Each field has a value for each of the drive's cycles."""

    speed_mps: Floats
    gaze: Floats
    margin_m: Floats
    """From the car's side to the nearer marking."""
    lasting_margin_m: Floats
    """The same, where it lasts DEPARTURE_S. Negative in a departure."""
    is_lane: Mask
    """Both markings are seen, a lane's width apart."""
    is_steady: Mask
    """Fast enough, and with no manoeuvre near, not even a recovery: the paper's valid lane keeping."""
    is_moment: Mask
    """Inside a well-seen lane, with no manoeuvre near but a recovery: a fair time to ask for a forecast."""
    is_left_nearer: Mask
    changes_lane: Mask
    is_keeping: Mask
    """Fast enough, with no manoeuvre near but a recovery. A departure is lane keeping that failed."""


def find_lane_keeping(drive: Signals) -> LaneKeeping:
    speed_mps, left_m = drive.resampled(Quantity.SPEED_MPS), drive.resampled(Quantity.LEFT_LINE_M)
    right_m = -drive.resampled(Quantity.RIGHT_LINE_M)
    nearer_m = np.fmin(left_m, right_m)
    margin_m = nearer_m - drive.vehicle.width_m / 2
    lasting_m = _ahead(np.nan_to_num(margin_m, nan=np.inf), DEPARTURE_CYCLES, np.inf)

    swerve_mps2 = np.abs(_change(drive.resampled(Quantity.YAW_RATE_RADPS), STEPS_PER_S // 2) * speed_mps)
    is_hard = (-_change(speed_mps, STEPS_PER_S) > HARD_BRAKING_MPS2) | (swerve_mps2 > HARD_SWERVE_MPS2)
    # The worst departures end in a swerve back. Leaving those out would teach the model to be calm.
    is_recovery = _near(margin_m < 0, 0.8, RECOVERY_S)
    changes_lane = _changes_lane(left_m, right_m)
    manoeuvre = (
        np.isin(drive.resampled(Quantity.TURN_SIGNAL), (TurnSignal.LEFT, TurnSignal.RIGHT))
        | (drive.resampled(Quantity.ASSIST_ACTIVE) == 1)
        | changes_lane
        | (is_hard & ~is_recovery)
    )
    is_free = (speed_mps >= ACTIVE_FROM_MPS) & ~_near(manoeuvre, BEFORE_MANOEUVRE_S, AFTER_MANOEUVRE_S)
    width_m = left_m + right_m
    is_lane = (width_m >= NARROWEST_LANE_M) & (width_m <= WIDEST_LANE_M)
    return LaneKeeping(
        speed_mps,
        drive.resampled(Quantity.GAZE),
        margin_m,
        np.where(np.isfinite(lasting_m), lasting_m, np.nan),
        is_lane,
        is_free & ~_near(is_hard | (nearer_m < ASTRIDE_M), AFTER_MANOEUVRE_S, AFTER_MANOEUVRE_S),
        is_free & is_lane & (margin_m > 0),
        left_m == nearer_m,
        changes_lane,
        is_free,
    )


def find_departures(keeping: LaneKeeping, horizon_s: float) -> tuple[Integers, Integers]:
    """The moments to score, and for each the step at which the car departs within the horizon, or -1."""
    horizon, has_gaze = round(horizon_s * STEPS_PER_S), np.isfinite(keeping.gaze)
    steps = np.flatnonzero((keeping.is_moment & (has_gaze | ~has_gaze.any()))[:-horizon])
    out = np.r_[np.flatnonzero(keeping.lasting_margin_m < 0), 2 * len(has_gaze) + horizon]
    departure = out[np.searchsorted(out, steps)]
    return steps, np.where(departure - steps <= horizon, departure, -1)


def runs(mask: Mask) -> list[slice]:
    return [found for (found,) in scipy.ndimage.find_objects(scipy.ndimage.label(mask)[0])]


def _ahead(values: NDArray[Any], steps: int, beyond: float) -> NDArray[Any]:
    """The greatest of each value and the following ones."""
    return scipy.ndimage.maximum_filter1d(values, steps, origin=-(steps // 2), mode="constant", cval=beyond)


def _near(mask: Mask, before_s: float, after_s: float) -> Mask:
    before, after = round(before_s * STEPS_PER_S), round(after_s * STEPS_PER_S)
    return _ahead(np.r_[np.zeros(after, bool), mask], before + after + 1, 0)[: len(mask)]


def _change(values: Floats, steps: int) -> Floats:
    return np.r_[values[steps:] - values[:-steps], np.full(min(steps, len(values)), np.nan)]


def _changes_lane(left_m: Floats, right_m: Floats) -> Mask:
    """The nearer marking changes sides under the car, and stays there. A car that comes back only strayed."""
    is_right = np.nan_to_num(right_m, nan=np.inf) < np.nan_to_num(left_m, nan=np.inf)
    seen = np.flatnonzero(np.isfinite(np.fmin(left_m, right_m)))
    is_astride = _near(np.fmin(left_m, right_m) < ASTRIDE_M, 0.2, 0.2)[seen]
    crossings = np.zeros(len(left_m))
    crossings[seen[1:]] = np.diff(is_right[seen].astype(int)) * (is_astride[1:] & is_astride[:-1])
    lane = scipy.ndimage.median_filter(crossings.cumsum(), 2 * RECOVERY_S * STEPS_PER_S + 1, mode="nearest")
    return np.diff(lane, prepend=lane[:1]) != 0
