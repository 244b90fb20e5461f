"""What really happens in a simulated drive, at each 40 ms step."""

from typing import NamedTuple

import numpy as np
import scipy.signal

from lanerisk.driver.dynamics import STEP_S
from lanerisk.jit.decorators import Floats

LANE_WIDTH_M = 3.5
BEND_LENGTH_M = 500.0


class Course(NamedTuple):
    speed_mps: Floats
    curvature_1pm: Floats
    width_m: Floats


class Truth(NamedTuple):
    course: Course
    gaze: Floats
    """Codes of Gaze."""
    car: Floats
    """[step]: offset, heading, the steering beyond what the bend needs, and the gap in the first two."""
    steering_gain: float


def wander(generator: np.random.Generator, steps: int, memory_steps: float) -> Floats:
    """A stationary Gauss-Markov process of unit variance."""
    kept = np.exp(-1 / memory_steps)
    shocks = generator.standard_normal(steps) * np.r_[1, np.full(steps - 1, np.sqrt(1 - kept**2))]
    return scipy.signal.lfilter([1], [1, -kept], shocks)


def motorway(generator: np.random.Generator, steps: int, speed_mps: float | None = None) -> Course:
    """Gentle bends. Unless it is given, the speed swings slowly between 80 and 120 km/h."""
    swing = np.sin(2 * np.pi * (np.arange(steps) * STEP_S / 300 + generator.random()))
    speeds_mps = np.full(steps, speed_mps) if speed_mps else (100 + 20 * swing) / 3.6
    curvature_1pm = 4e-4 * wander(generator, steps, BEND_LENGTH_M / (speeds_mps.mean() * STEP_S))
    return Course(speeds_mps, curvature_1pm, np.full(steps, LANE_WIDTH_M))
