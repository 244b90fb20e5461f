"""The car and its sensors as a linear system, for the smoother.

The steering rate is not measured. It is taken as linear feedback plus white noise, which assumes
neither the paper's driver nor the baseline's.
"""

from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import car_step
from lanerisk.estimation.measurements import (
    CURVATURE_SENSOR,
    HEADING_SENSOR,
    LEFT_LINE,
    RIGHT_LINE,
    SENSOR_COUNT,
    STEERING_SENSOR,
    YAW_RATE_SENSOR,
)
from lanerisk.jit.decorators import Floats
from lanerisk.study.learning.rts import System

Y, PHI, ALPHA, KAPPA, WIDTH, STEERING_ZERO, YAW_RATE_ZERO, HEADING_ZERO = range(8)
SIZE, SHOCKS = 8, 5
"""The first five variables each have a shock. That of α is on the steering rate."""
FIRST_SD = np.array([1.0, 0.05, 0.1, 5e-3, 5.0, 0.1, 0.02, 0.015])


class Kinematics(NamedTuple):
    nominal_gain: float
    """α is counted as on a car with this steering gain."""
    steering_scale: float = 1.0
    """What the steering sensor reads for each radian of α."""
    shock_sd: Floats = np.array([0.002, 5e-4, 0.07, 3e-5, 0.005])
    sensor_sd: Floats = np.array([0.03, 0.03, 0.002, 1e-4, 0.002, 0.003])
    feedback: Floats = np.array([-0.04, -4.0, -2.0])

    @property
    def steering_gain(self) -> float:
        return self.nominal_gain / self.steering_scale


def linear_system(kinematics: Kinematics, speed_mps: Floats, counts: Floats, phases: Floats) -> System:
    """`counts` says how many samples each reading averages, and `phases` how far into the step they lie."""
    gain, scale, shape = kinematics.nominal_gain, kinematics.steering_scale, speed_mps.shape
    a, b = car_step(speed_mps, gain)
    transitions, effects = (
        np.tile(np.eye(SIZE), (*shape, 1, 1)),
        np.tile(np.eye(SIZE, SHOCKS), (*shape, 1, 1)),
    )
    for row in range(3):
        effects[..., row, ALPHA] = b[row]
        for column in range(3):
            transitions[..., row, column] = a[row][column] + b[row] * kinematics.feedback[column]

    h = np.zeros((*shape, SENSOR_COUNT, SIZE))
    h[..., LEFT_LINE, [Y, WIDTH]] = -1, 0.5
    h[..., RIGHT_LINE, [Y, WIDTH]] = -1, -0.5
    h[..., HEADING_SENSOR, [PHI, HEADING_ZERO]] = h[..., CURVATURE_SENSOR, KAPPA] = 1
    h[..., STEERING_SENSOR, [ALPHA, KAPPA, STEERING_ZERO]] = scale, scale / gain, 1
    h[..., YAW_RATE_SENSOR, [ALPHA, KAPPA]] = speed_mps[..., None] * (gain, 1)
    h[..., YAW_RATE_SENSOR, YAW_RATE_ZERO] = 1
    moves = np.concatenate([transitions, effects * kinematics.shock_sd], axis=-1)
    sensitivities = phases[..., None] * (h @ moves)
    sensitivities[..., :SIZE] += (1 - phases[..., None]) * h
    return System(FIRST_SD**2, moves, sensitivities, kinematics.sensor_sd**2 / counts)


def motion_of_state(kinematics: Kinematics) -> Floats:
    """The matrix from a step's state and shocks to y, φ, α and the steering rate."""
    matrix = np.eye(4, SIZE + SHOCKS)
    matrix[3] = 0
    matrix[3, :3], matrix[3, SIZE + ALPHA] = kinematics.feedback, kinematics.shock_sd[ALPHA]
    return matrix
