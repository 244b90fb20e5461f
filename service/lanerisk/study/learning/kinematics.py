"""The car, its road and its sensors as a linear system, for the smoother.

The steering rate is not measured. It is taken as linear feedback on the perceived state plus white noise,
which assumes neither the paper's driver nor the baseline's.
"""

from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S, Loop, Shocks, Steering, steering_rate, step
from lanerisk.driver.state import HEADING, HEADING_ERROR, OFFSET, OFFSET_ERROR, STEERING, State
from lanerisk.estimation.measurements import (
    CURVATURE_SENSOR,
    HEADING_SENSOR,
    LEFT_LINE,
    MEASUREMENTS,
    RIGHT_LINE,
    SENSOR_COUNT,
    STEERING_SENSOR,
    YAW_RATE_SENSOR,
)
from lanerisk.jit.decorators import Floats
from lanerisk.study.learning.rts import System

# The state begins as `State` does, with the car and the perception error. These follow, and then the shocks.
CURVATURE, CURVATURE_RATE, LANE_WIDTH, CAMERA_ERROR, _STEERING_BIAS, _YAW_RATE_BIAS, _HEADING_BIAS = range(
    5, 12
)
_MOTOR, _PUSH, _TURN, _KINK, _BEND, _WIDEN, _WANDER, _JITTER = range(12, 20)
SIZE, _UNIT = 12, np.eye(20)
USUAL_SPEED_MPS = 27.0
FEEDBACK_POWERS = 0, 2 / 3, 3 / 4
"""How the gains on y, φ and α grow with speed, roughly as an optimal driver's do."""
BEND_S = 10.0
"""How long the curvature keeps changing one way."""


class Kinematics(NamedTuple):
    """What is estimated, and where the search starts. Noises are standard deviations in a step or sample."""

    motor_noise_radps: float = 0.07
    offset_noise_m: float = 0.002
    heading_noise_rad: float = 5e-4
    curvature_noise_1pm: float = 5e-6
    curvature_rate_noise_1pms: float = 5e-6
    width_noise_m: float = 0.002
    shared_jitter_m: float = 0.01
    """The camera's error that moves both markings alike, and is new in each sample."""
    shared_wander_m: float = 0.01
    """The same, where it lasts for `shared_memory_s`."""
    line_m: float = 0.03
    heading_rad: float = 0.002
    curvature_1pm: float = 1e-4
    steering_rad: float = 0.002
    yaw_rate_radps: float = 0.003

    shared_memory_s: float = 0.4
    offset_feedback: float = 0.04
    heading_feedback: float = 4.0
    steering_feedback: float = 2.0
    steering_scale: float = 1.0
    """What the steering sensor reads for each radian of α, which is counted as on the nominal car."""
    bend_lag: float = 0.0
    """The share of a change of curvature that the driver leaves to feedback, not steering for it at once."""


NOISES = Kinematics._fields[:13]


def linear_system(kinematics: Kinematics, gain: float, speeds_mps: Floats, eyes_off: Floats) -> System:
    """A regime is a speed, and the gaze at the step's end. Each variable below is its row of a matrix."""
    k, speed_mps = kinematics, speeds_mps[:, None]
    disturbance = k.offset_noise_m, k.heading_noise_rad, 0.0
    loop = Loop(speed_mps, gain, _steering(k, speed_mps), disturbance)
    driver = step(State(*_UNIT[:5]), loop, Shocks(*_UNIT[[_MOTOR, _PUSH, _TURN]]), 1.0, eyes_off[:, None])
    bend_1pm = STEP_S * _UNIT[CURVATURE_RATE] + k.curvature_noise_1pm * _UNIT[_KINK]
    kept = np.exp(-STEP_S / k.shared_memory_s)

    moves = np.tile(_UNIT[:SIZE], (len(speeds_mps), 1, 1))
    moves[:, :5] = np.stack(driver[:5], axis=1)
    moves[:, STEERING] -= k.bend_lag * bend_1pm / gain
    moves[:, CURVATURE] += bend_1pm
    moves[:, CURVATURE_RATE, [CURVATURE_RATE, _BEND]] = 1 - STEP_S / BEND_S, k.curvature_rate_noise_1pms
    moves[:, LANE_WIDTH, _WIDEN] = k.width_noise_m
    moves[:, CAMERA_ERROR, [CAMERA_ERROR, _WANDER]] = kept, k.shared_wander_m * np.sqrt(1 - kept**2)

    seen_offset = _UNIT[OFFSET] + _UNIT[CAMERA_ERROR] + k.shared_jitter_m * _UNIT[_JITTER]
    wheel = _UNIT[STEERING] + _UNIT[CURVATURE] / gain
    h = np.empty((len(speeds_mps), SENSOR_COUNT, len(_UNIT)))
    h[:, LEFT_LINE] = _UNIT[LANE_WIDTH] / 2 - seen_offset
    h[:, RIGHT_LINE] = -_UNIT[LANE_WIDTH] / 2 - seen_offset
    h[:, HEADING_SENSOR] = _UNIT[HEADING] + _UNIT[_HEADING_BIAS]
    h[:, CURVATURE_SENSOR] = _UNIT[CURVATURE]
    h[:, STEERING_SENSOR] = k.steering_scale * wheel + _UNIT[_STEERING_BIAS]
    h[:, YAW_RATE_SENSOR] = gain * speed_mps * wheel + _UNIT[_YAW_RATE_BIAS]
    h_at_end = h[..., :SIZE] @ moves + h @ np.diag(np.arange(len(_UNIT)) >= SIZE)

    sensor_sd = np.array([getattr(k, measurement.noise) for measurement in MEASUREMENTS])
    return System(_first_variances(k), moves, np.stack([h, h_at_end], axis=1), sensor_sd**2)


def motion_of_state(kinematics: Kinematics, speeds_mps: Floats) -> Floats:
    """[speed]: the matrix from a step's state and shocks to y, φ, α and the steering rate."""
    matrices = np.tile(_UNIT[:4], (len(speeds_mps), 1, 1))
    steering = _steering(kinematics, speeds_mps[:, None])
    matrices[:, 3] = steering_rate(State(*_UNIT[:5]), steering, _UNIT[_MOTOR])
    return matrices


def _first_variances(k: Kinematics) -> tuple[float, ...]:
    """Stationary, where the estimates say what that is. Too wide a start would bias them in every segment."""
    sd = np.ones(len(_UNIT))
    sd[[HEADING, OFFSET_ERROR, HEADING_ERROR, LANE_WIDTH]] = 0.02, 0.0, 0.0, 5.0
    sd[[_STEERING_BIAS, _YAW_RATE_BIAS, _HEADING_BIAS]] = 0.1, 0.02, 0.015
    sd[STEERING] = k.motor_noise_radps * np.sqrt(STEP_S / k.steering_feedback)
    sd[CURVATURE] = 3e-3 / k.steering_scale  # a bend that only the wheel shows says nothing of the scale
    sd[CURVATURE_RATE] = k.curvature_rate_noise_1pms * np.sqrt(BEND_S / STEP_S / 2)
    sd[CAMERA_ERROR] = k.shared_wander_m
    return tuple((sd**2).tolist())


def _steering(kinematics: Kinematics, speed_mps: Floats) -> Steering:
    usual = kinematics.offset_feedback, kinematics.heading_feedback, kinematics.steering_feedback
    offset, heading, steering = (
        -gain * (speed_mps / USUAL_SPEED_MPS) ** power
        for gain, power in zip(usual, FEEDBACK_POWERS, strict=True)
    )
    return Steering((offset, heading, steering), kinematics.motor_noise_radps)
