"""The table of measurements: what each sensor should read, given the state and how long ago it measured.

A sample from between two steps, or from a sensor with a delay, measures the state a little while ago. That
is a linear function of the state now, plus the noise since.
"""

from collections.abc import Callable
from typing import NamedTuple

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.state import (
    CAMERA_ERROR,
    CURVATURE,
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
)
from lanerisk.estimation.ekf import Process
from lanerisk.estimation.tuning import CAMERA_PATIENCE_S
from lanerisk.jit.decorators import Record, inlined, kernel, switch
from lanerisk.samples import Quantity


class Moment(NamedTuple):
    """When a sample was measured."""

    ekf: Record
    process: Process
    speed_mps: float
    age_s: float
    motor_noise_radps: float


# Each h sets its entries of H, and returns the variance that the sample's age adds to R.


@inlined
def _marking(at: Moment, side: float) -> float:
    H, travel_m = at.ekf.H, at.speed_mps * at.age_s
    H[LANE_WIDTH], H[OFFSET], H[HEADING] = side / 2, -1.0, travel_m
    H[CAMERA_ERROR], H[STEERING] = -1.0, -at.process.steering_gain * travel_m**2 / 2
    offset_noise, heading_noise, _ = at.process.disturbance
    return at.age_s / STEP_S * (offset_noise**2 + (travel_m * heading_noise) ** 2 / 3)


@inlined
def _heading(at: Moment) -> float:
    at.ekf.H[HEADING], at.ekf.H[STEERING] = 1.0, -at.process.steering_gain * at.speed_mps * at.age_s
    return at.age_s / STEP_S * at.process.disturbance[1] ** 2


@inlined
def _curvature(at: Moment) -> float:
    at.ekf.H[CURVATURE] = 1.0
    return 0.0


@inlined
def _wheel(at: Moment, scale: float) -> float:
    """The whole angle, α + κ/c, times a scale."""
    H, steps = at.ekf.H, at.age_s / STEP_S
    H[STEERING], H[STEERING_RATE] = scale, -scale * min(at.age_s, STEP_S)
    H[CURVATURE] = scale / at.process.steering_gain
    motor_variance = (at.motor_noise_radps * STEP_S) ** 2 * max(steps - 1, 0.0)
    return scale**2 * (at.process.disturbance[2] ** 2 * steps + motor_variance)


class Measurement(NamedTuple):
    quantity: Quantity
    h: Callable[[Moment], float]
    noise: str
    """R is the square of this key of the model's [sensors]."""
    patience_s: float
    """The gate: how long its outliers are rejected before the filter gives way."""
    largest_step: float
    """No car moves so far between two samples."""
    bias: int = -1
    scale: int = -1
    """The variables that add to its reading and multiply it, if any."""


_left, _right = inlined(lambda at: _marking(at, 1.0)), inlined(lambda at: _marking(at, -1.0))
_steering = inlined(lambda at: _wheel(at, at.ekf.state[STEERING_SCALE]))
_yaw_rate = inlined(lambda at: _wheel(at, at.process.steering_gain * at.speed_mps))

MEASUREMENTS = (
    Measurement(Quantity.LEFT_LINE_M, _left, "line_m", CAMERA_PATIENCE_S, 0.3),
    Measurement(Quantity.RIGHT_LINE_M, _right, "line_m", CAMERA_PATIENCE_S, 0.3),
    Measurement(Quantity.HEADING_RAD, _heading, "heading_rad", CAMERA_PATIENCE_S, 0.03, HEADING_BIAS),
    Measurement(Quantity.CURVATURE_1PM, _curvature, "curvature_1pm", CAMERA_PATIENCE_S, 0.002),
    Measurement(Quantity.STEERING_RAD, _steering, "steering_rad", 0.0, 0.2, STEERING_BIAS, STEERING_SCALE),
    Measurement(Quantity.YAW_RATE_RADPS, _yaw_rate, "yaw_rate_radps", 0.0, 0.08, YAW_RATE_BIAS),
)
LEFT_LINE, RIGHT_LINE, HEADING_SENSOR, CURVATURE_SENSOR, STEERING_SENSOR, YAW_RATE_SENSOR = range(6)
SENSOR_COUNT = len(MEASUREMENTS)

# Compiled code reads the table by its columns.
_, _H, _, PATIENCE_S, LARGEST_STEP, BIAS, _SCALE = zip(*MEASUREMENTS, strict=True)
QUANTITY_OF = tuple(measurement.quantity.value for measurement in MEASUREMENTS)
_set_h = switch(_H)


@kernel
def expect_reading(sensor: int, at: Moment) -> tuple[float, float]:
    """Sets H. Returns h(x), and the variance that the sample's age adds."""
    H, state = at.ekf.H, at.ekf.state
    for variable in range(STATE_SIZE):
        H[variable] = 0.0
    variance, reading = _set_h(sensor, at), 0.0
    for variable in range(STATE_SIZE):
        reading += H[variable] * state[variable]
    if _SCALE[sensor] >= 0:  # the one product of two unknowns, linearised
        H[_SCALE[sensor]] = reading / state[_SCALE[sensor]]
    if BIAS[sensor] >= 0:
        H[BIAS[sensor]], reading = 1.0, reading + state[BIAS[sensor]]
    return reading, variance
