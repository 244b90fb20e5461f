"""Steering wheel reversals by Markkula and Engström (2006), with their settings for visual tasks."""

import math

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.study.lane_keeping import runs

CUT_OFF_HZ, GAP_DEG = 0.6, 3
_REACH = 5 * STEPS_PER_S
"""The filter's response has fallen to a millionth this many cycles away."""


def find_reversals(steering_rad: Floats) -> Mask:
    """True at each cycle where a reversal ends. None spans a NaN."""
    ends = np.zeros(len(steering_rad), bool)
    for run in runs(np.isfinite(steering_rad)):
        angles_deg = low_pass(np.degrees(steering_rad[run]))
        slopes = np.sign(np.diff(angles_deg, prepend=angles_deg[0]))
        stationary = np.flatnonzero((slopes[:-1] * slopes[1:] < 0) | (slopes[:-1] == 0))
        for direction in (1, -1):
            ends[run][stationary[_rises(direction * angles_deg[stationary])]] = True
    return ends


def low_pass(values: Floats) -> Floats:
    """A second-order Butterworth filter, run forwards and backwards.

    It is applied as its impulse response, because importing scipy.signal would cost each worker a second.
    """
    warped = np.tan(np.pi * np.fft.rfftfreq(2 * _REACH + 1)) / math.tan(math.pi * CUT_OFF_HZ / STEPS_PER_S)
    response = np.fft.fftshift(np.fft.irfft(1 / (1 + warped**4), 2 * _REACH + 1))
    return np.convolve(np.pad(values, _REACH, "reflect", reflect_type="odd"), response, "valid")


def _rises(angles_deg: Floats) -> Integers:
    """Each angle that lies over the gap above the lowest since the last such."""
    found, lowest_deg = [], math.inf
    for index, angle_deg in enumerate(angles_deg.tolist()):
        if angle_deg - lowest_deg > GAP_DEG:
            found.append(index)
            lowest_deg = angle_deg
        lowest_deg = min(lowest_deg, angle_deg)
    return np.array(found, int)
