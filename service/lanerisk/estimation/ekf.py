"""The extended Kalman filter (EKF): where the car is, the driver's error about it, and the sensors' biases.

It predicts on the 40 ms grid with the driver's own closed loop as its process model, so the steering is also
evidence about the driver's error. `measurements` has each sensor's H and R.
"""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import (
    AT_REST,
    NO_SHOCKS,
    STEP_S,
    UNIT_SHOCKS,
    UNIT_STATES,
    Loop,
    Shocks,
    steering_rate,
    step,
)
from lanerisk.driver.parameters import Model
from lanerisk.driver.state import (
    CALIBRATION,
    CAMERA_ERROR,
    CURVATURE,
    DRIVER_STATE_SIZE,
    HEADING,
    HEADING_BIAS,
    LANE_WIDTH,
    OFFSET,
    STATE_SIZE,
    STEERING,
    STEERING_BIAS,
    STEERING_RATE,
    STEERING_SCALE,
    YAW_RATE_BIAS,
    State,
)
from lanerisk.estimation.tuning import (
    CALIBRATION_DRIFT_PER_S,
    FASTEST_ROAD_MPS,
    LANE_WIDTH_SPREAD_M,
    LEAST_STEERING_SCALE,
    MOST_STEERING_SCALE,
    SLOWEST_ROAD_MPS,
    UNSEEN_CURVATURE_1PM,
    UNSEEN_HEADING_RAD,
    UNSEEN_OFFSET_M,
    UNSEEN_STEERING_RAD,
    USUAL_LANE_WIDTH_M,
    USUAL_SPEED_MPS,
)
from lanerisk.jit.decorators import Floats, Record, inlined, kernel

MOVING = STEERING_RATE + 1
"""The variables before this index move each other. The others move alone."""

EKF = np.dtype(
    [
        ("state", float, STATE_SIZE),  # x
        ("covariance", float, (STATE_SIZE, STATE_SIZE)),  # P
        ("x0", float, STATE_SIZE),
        ("P0", float, STATE_SIZE),  # its diagonal
        ("F", float, (MOVING, DRIVER_STATE_SIZE)),
        ("H", float, STATE_SIZE),  # of the sample at hand
        ("PHt", float, STATE_SIZE),
    ]
)


class Process(NamedTuple):
    """The model's constants, in the form that the filter uses."""

    steering_gain: float
    disturbance: tuple[float, float, float]
    curvature_variance_pm: float
    width_variance_pm: float
    camera_error_kept: float
    """The share of it that survives a step."""
    learns_noise: bool
    quality_power: float
    bend_length_m: float
    noise_margin: float


def process_of(model: Model) -> Process:
    return Process(
        model.steering_gain,
        model.disturbance,
        model.road.curvature_1pm**2 / 100,
        model.road.width_m**2 / 100,
        math.exp(-STEP_S / model.sensors.shared_line_memory_s),
        model.adaptation.sensor_noise,
        model.adaptation.quality_power,
        model.road.bend_length_m,
        model.adaptation.noise_margin,
    )


def set_prior(ekf: Record, model: Model, steering_scale: float) -> None:
    means_and_spreads = {
        OFFSET: (0, UNSEEN_OFFSET_M),
        HEADING: (0, UNSEEN_HEADING_RAD),
        STEERING: (0, UNSEEN_STEERING_RAD),
        CAMERA_ERROR: (0, model.sensors.shared_line_m),
        CURVATURE: (0, UNSEEN_CURVATURE_1PM),
        LANE_WIDTH: (USUAL_LANE_WIDTH_M, LANE_WIDTH_SPREAD_M),
        STEERING_BIAS: (0, model.sensors.steering_zero_rad),
        YAW_RATE_BIAS: (0, model.sensors.yaw_rate_zero_radps),
        HEADING_BIAS: (0, model.sensors.heading_zero_rad),
        STEERING_SCALE: (steering_scale, model.adaptation.steering_gain * steering_scale),
    }
    for variable, (mean, spread) in means_and_spreads.items():
        ekf.x0[variable], ekf.P0[variable] = mean, spread**2


@kernel
def predict(ekf: Record, process: Process, loop: Loop, eyes_off: float, noise_scale: float) -> None:
    """One step. `eyes_off` is the share of the perception error that survives it."""
    speed_mps = loop.speed_mps
    for column in range(DRIVER_STATE_SIZE):
        for row, value in enumerate(_moved(UNIT_STATES[column], loop, NO_SHOCKS, noise_scale, eyes_off)):
            ekf.F[row, column] = value

    _multiply(ekf.state, ekf.F, ekf.PHt)  # x = F x
    for row in range(STATE_SIZE):  # P = F P Fᵀ
        _multiply(ekf.covariance[row], ekf.F, ekf.PHt)
    for column in range(STATE_SIZE):
        _multiply(ekf.covariance[:, column], ekf.F, ekf.PHt)

    for shocks in UNIT_SHOCKS:  # P += G Gᵀ
        effect = _moved(AT_REST, loop, shocks, noise_scale, eyes_off)
        for row in range(MOVING):
            for column in range(MOVING):
                ekf.covariance[row, column] += effect[row] * effect[column]
    # The driver steers into a bend as it comes, so a change of curvature leaves the excess angle alone.
    add_process_noise(ekf, CURVATURE, _bend_variance_pm(ekf, process, speed_mps) * abs(speed_mps) * STEP_S)
    ekf.state[CAMERA_ERROR] *= process.camera_error_kept
    for other in range(STATE_SIZE):
        ekf.covariance[CAMERA_ERROR, other] *= process.camera_error_kept
        ekf.covariance[other, CAMERA_ERROR] *= process.camera_error_kept
    for index, variable in enumerate(CALIBRATION):
        add_process_noise(ekf, variable, ekf.P0[variable] * CALIBRATION_DRIFT_PER_S[index] * STEP_S)
    scale = ekf.state[STEERING_SCALE] / ekf.x0[STEERING_SCALE]
    ekf.state[STEERING_SCALE] = ekf.x0[STEERING_SCALE] * min(
        max(scale, LEAST_STEERING_SCALE), MOST_STEERING_SCALE
    )


@inlined
def _moved(
    state: State, loop: Loop, shocks: Shocks, noise_scale: float, eyes_off: float
) -> tuple[float, ...]:
    rate_radps = steering_rate(state, loop.steering, noise_scale * shocks.motor)
    return (*step(state, loop, shocks, noise_scale, eyes_off)[:], rate_radps)


@inlined
def _bend_variance_pm(ekf: Record, process: Process, speed_mps: float) -> float:
    """Slower roads bend more sharply, and a bend that has begun will end."""
    sharpness = (USUAL_SPEED_MPS / min(max(speed_mps, SLOWEST_ROAD_MPS), FASTEST_ROAD_MPS)) ** 4
    return process.curvature_variance_pm * sharpness + ekf.state[CURVATURE] ** 2 / process.bend_length_m


@inlined
def _multiply(vector: Floats, transition: Floats, scratch: Floats) -> None:
    for row in range(MOVING):
        moved = 0.0
        for column in range(DRIVER_STATE_SIZE):
            moved += transition[row, column] * vector[column]
        scratch[row] = moved
    for row in range(MOVING):
        vector[row] = scratch[row]


@kernel
def innovation_variance(ekf: Record, noise_variance: float) -> float:
    """S = H P Hᵀ + R. Call it after setting H, and before `update`."""
    for row in range(STATE_SIZE):
        ekf.PHt[row] = 0.0
    for column in range(STATE_SIZE):
        if ekf.H[column]:
            for row in range(STATE_SIZE):
                ekf.PHt[row] += ekf.covariance[column, row] * ekf.H[column]
    for row in range(STATE_SIZE):
        noise_variance += ekf.H[row] * ekf.PHt[row]
    return noise_variance


@kernel
def update(ekf: Record, innovation: float, variance: float) -> None:
    """`variance` is S. The Joseph form keeps P positive whatever the rounding of K."""
    precision = 1 / variance
    for row in range(STATE_SIZE):
        gain = ekf.PHt[row] * precision  # K = P Hᵀ / S
        ekf.state[row] += gain * innovation  # x += K ν
        rest = ekf.PHt[row] - gain * variance
        for column in range(STATE_SIZE):  # P = (I − KH) P (I − KH)ᵀ + K R Kᵀ = P − K H P − (P Hᵀ − K S) Kᵀ
            ekf.covariance[row, column] -= gain * ekf.PHt[column] + rest * ekf.PHt[column] * precision


@inlined
def add_process_noise(ekf: Record, variable: int, variance: float) -> None:
    ekf.covariance[variable, variable] += variance


@inlined
def add_shared_noise(ekf: Record, variable: int, partner: int, share: float, variance: float) -> None:
    """Adds one disturbance to a variable, and `share` of it to its partner."""
    ekf.covariance[variable, variable] += variance
    ekf.covariance[variable, partner] += share * variance
    ekf.covariance[partner, variable] += share * variance
    ekf.covariance[partner, partner] += share * share * variance


@kernel
def reset_variable(ekf: Record, variable: int, mean: float) -> None:
    """With the variance of the prior."""
    for other in range(STATE_SIZE):
        ekf.covariance[variable, other] = ekf.covariance[other, variable] = 0.0
    ekf.state[variable], ekf.covariance[variable, variable] = mean, ekf.P0[variable]


@kernel
def is_finite(ekf: Record) -> bool:
    total = 0.0
    for variable in range(STATE_SIZE):
        total += ekf.state[variable] + ekf.covariance[variable, variable]
    return math.isfinite(total)
