"""Each sensor's account of the car's sideways acceleration, on one grid of times.

With lane offset y, heading φ, yaw rate r, steering α, curvature κ and speed v,

    y'' = vφ' = vr − v²κ = v²cα − v²κ

so any two accounts must rise and fall together, by as much and at the same time.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lanerisk.jit.decorators import Floats
from lanerisk.monitor.tuning import LEAST_QUALITY
from lanerisk.samples import Quantity, Samples
from lanerisk.vehicle import Vehicle

GRID_S = 0.04
LONGEST_S = 1200.0
SLOWEST_MPS = 3.0
LONGEST_HOLE_S = 0.35
LARGEST_STEP = 0.25
"""Of a marking between two samples, as a share of its usual distance. More is a lane change or a spike."""
USUAL_STEERING_GAIN_1PM = 1 / (2.8 * 16)

MARKINGS = {Quantity.LEFT_LINE_M: Quantity.LEFT_QUALITY, Quantity.RIGHT_LINE_M: Quantity.RIGHT_QUALITY}
LINES = Quantity.LEFT_LINE_M
"""Stands for both markings where they act as one sensor of the offset."""
SPEED_POWER = {
    LINES: 0,
    Quantity.HEADING_RAD: 1,
    Quantity.YAW_RATE_RADPS: 1,
    Quantity.STEERING_RAD: 2,
    Quantity.CURVATURE_1PM: 2,
}
"""The power of the speed in each account."""


type Signals = dict[Quantity, Floats]
"""On the grid. NaN where a signal is missing or invalid."""


def on_grid(samples: Samples, vehicle: Vehicle) -> Signals:
    # Gaps and jumps of the clock shrink to holes, so the grid is no larger than the recording.
    steps_s = np.diff(samples["time_s"], prepend=samples["time_s"][:1])
    times_s = np.cumsum(np.where(np.abs(steps_s) > 2.0, 2.0, steps_s))
    grid_s = np.arange(0, min(times_s.max(initial=0), LONGEST_S) + 3 * GRID_S, GRID_S)
    signals = {}
    for quantity in (Quantity.SPEED_MPS, Quantity.TURN_SIGNAL, *MARKINGS, *MARKINGS.values(), *SPEED_POWER):
        own = samples["quantity"] == quantity
        if np.isfinite(samples["value"][own]).sum() > 1:
            signals[quantity] = _resampled(samples["value"][own], times_s[own], grid_s, quantity, vehicle)
    for side, quality in MARKINGS.items():
        if side in signals:
            is_seen = signals.get(quality, np.ones(len(grid_s))) >= LEAST_QUALITY
            signals[side] = np.where(is_seen, signals[side], np.nan)
    return signals


def accelerations(signals: Signals, vehicle: Vehicle) -> Signals:
    if Quantity.SPEED_MPS not in signals:
        return {}
    speed = np.abs(signals[Quantity.SPEED_MPS])
    speed[speed < SLOWEST_MPS] = np.nan
    accounts = {quantity: signals[quantity] for quantity in SPEED_POWER.keys() & signals.keys() - {LINES}}
    if lines := [signals[side] for side in MARKINGS if np.isfinite(signals.get(side, np.nan)).any()]:
        accounts[LINES] = -rate_of(rate_of(np.mean([*map(_without_jumps, lines)], axis=0)))
    if Quantity.HEADING_RAD in accounts:
        accounts[Quantity.HEADING_RAD] = rate_of(accounts[Quantity.HEADING_RAD])
    if Quantity.STEERING_RAD in accounts:
        accounts[Quantity.STEERING_RAD] = accounts[Quantity.STEERING_RAD] * steering_gain_1pm(vehicle)
    return {quantity: account * speed ** SPEED_POWER[quantity] for quantity, account in accounts.items()}


def lateral_speeds(signals: Signals) -> Signals:
    """By each marking, and by heading."""
    sides = [side for side in MARKINGS if np.isfinite(signals.get(side, np.nan)).any()]
    speeds = {side: -rate_of(_without_jumps(signals[side])) for side in sides}
    if Quantity.HEADING_RAD in signals:
        speeds[Quantity.HEADING_RAD] = signals[Quantity.HEADING_RAD] * np.abs(signals[Quantity.SPEED_MPS])
    return speeds


def steering_gain_1pm(vehicle: Vehicle) -> float:
    return vehicle.steering_gain_1pm or USUAL_STEERING_GAIN_1PM


def smoothed(values: Floats, width_s: float) -> Floats:
    return gaussian_filter1d(values, width_s / GRID_S, mode="constant", cval=np.nan, truncate=3.5)


def rate_of(values: Floats) -> Floats:
    return np.gradient(values, GRID_S)


def _resampled(
    values: Floats, times_s: Floats, grid_s: Floats, quantity: Quantity, vehicle: Vehicle
) -> Floats:
    times_s = np.maximum.accumulate(times_s) - vehicle.delay_s.get(quantity, 0)
    after = np.searchsorted(times_s, grid_s).clip(1, len(times_s) - 1)
    if quantity in vehicle.sent_on_change or quantity == Quantity.TURN_SIGNAL:
        return values[after - 1]
    longest_s = max(LONGEST_HOLE_S, min(3 * float(np.median(np.diff(times_s))), 1.5))
    is_covered = times_s[after] - times_s[after - 1] <= longest_s
    return np.where(is_covered, np.interp(grid_s, times_s, values, left=np.nan, right=np.nan), np.nan)


def _without_jumps(line_m: Floats) -> Floats:
    step_m = LARGEST_STEP * np.median(np.abs(line_m[np.isfinite(line_m)]))
    return np.where(np.abs(np.gradient(line_m)) > step_m / 2, np.nan, line_m)
