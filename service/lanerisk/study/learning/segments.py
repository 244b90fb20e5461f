"""Stretches of valid lane keeping, with each sensor's readings on the 25 Hz grid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.estimation.measurements import LEFT_LINE, MEASUREMENTS, RIGHT_LINE
from lanerisk.jit.decorators import Floats
from lanerisk.samples import Gaze, Quantity
from lanerisk.study.drives import Drive
from lanerisk.study.lane_keeping import runs

SHORTEST_STEPS, LONGEST_STEPS = 5 * STEPS_PER_S + 1, 30 * STEPS_PER_S
LONGEST_DROPOUT_STEPS = STEPS_PER_S // 2
SPIKE_SD = 5.0


class Segment(NamedTuple):
    speed_mps: Floats
    eyes_off_steps: Floats
    """NaN where gaze is not known."""
    readings: Floats
    """[step, sensor]: the mean of the samples within the step, or NaN."""
    counts: Floats
    phases: Floats
    """The mean share of the step that had passed."""


def find_segments(drive: Drive) -> Iterator[Segment]:
    keeping = drive.keeping
    readings, counts, phases = np.stack([_binned(drive, one.quantity) for one in MEASUREMENTS], axis=-1)
    readings[~keeping.is_lane, LEFT_LINE] = readings[~keeping.is_lane, RIGHT_LINE] = np.nan
    is_seen = ndimage.binary_closing(keeping.is_lane, np.ones(LONGEST_DROPOUT_STEPS))
    columns = keeping.speed_mps, _eyes_off_steps(keeping.gaze), readings, counts, phases
    for run in runs(keeping.is_steady & is_seen):
        if run.stop - run.start >= SHORTEST_STEPS:
            pieces = -((run.start - run.stop) // LONGEST_STEPS)
            yield from map(Segment, *(np.array_split(column[run], pieces) for column in columns), strict=True)


def _binned(drive: Drive, quantity: Quantity) -> Floats:
    """Interpolating would smooth a sensor's noise, which would then pass for the car's own motion."""
    times_s, values = drive.readings(quantity)
    steps = times_s * STEPS_PER_S - drive.cycles[0] + 1e-4  # a sample on the grid starts its step
    kept = np.isfinite(values) & (steps >= 0) & (steps < len(drive.cycles))
    steps, values = steps[kept], values[kept]
    if len(values) > 1:
        stray = np.abs(values - ndimage.median_filter(values, 5))
        calm = stray <= SPIKE_SD * 1.25 * stray.mean() + 1e-12
        steps, values = steps[calm], values[calm]
    counts, sums, phases = (
        np.bincount(steps.astype(int), of, len(drive.cycles)) for of in (None, values, steps % 1)
    )
    return np.array([sums / np.where(counts, counts, np.nan), counts, phases / np.maximum(counts, 1)])


def _eyes_off_steps(gaze: Floats) -> Floats:
    steps, is_away = np.arange(len(gaze)), gaze > Gaze.ROAD
    return np.where(np.isnan(gaze), np.nan, steps - np.maximum.accumulate(np.where(is_away, -1, steps)))
