"""The Kalman belief: where the car is, where the driver thinks it is, and what the sensors get wrong.

The filter steps on the 40 ms grid with the driver's own policy as its process model, so the steering
is also evidence about the driver's error. A sample from between two steps measures the state a little
while ago, which is a linear function of the state now.
"""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.model.compiled import Floats, Record, inlined, kernel
from lanerisk.model.dynamics import STEP_S, Steering, car_step
from lanerisk.model.parameters import Model
from lanerisk.model.trajectory import GAP_HEADING, GAP_OFFSET, HEADING, OFFSET, PREFERRED_OFFSET, STEERING

STEERING_RATE, CURVATURE, WIDTH, STEERING_ZERO, YAW_RATE_ZERO, HEADING_ZERO, STEERING_SCALE = range(6, 13)
MOVING = 7
"""The variables before this index move each other. The others only drift."""
SIZE = 13

BELIEF = np.dtype(
    [
        ("state", float, SIZE),
        ("covariance", float, (SIZE, SIZE)),
        ("first_state", float, SIZE),
        ("first_variances", float, SIZE),
        ("transition", float, (MOVING, MOVING)),
        ("sensitivity", float, SIZE),  # h, of the sample at hand
        ("cross", float, SIZE),  # P hᵀ
    ]
)

USUAL_LANE_WIDTH_M, USUAL_SPEED_MPS = 3.5, 25.0
UNSEEN_CAR_SD = (1.0, 0.01, 0.01)
"""Of y, φ and α, before the lane is seen."""
UNSEEN_CURVATURE_SD = 1e-3
DRIFT_PER_S = 0.003**2, 0.005**2, 0.002**2, 0.02**2
"""The share of its first variance that each zero, and the steering scale, regains in a second."""


class Process(NamedTuple):
    """The model's constants, in the form that the filter uses."""

    steering_gain: float
    disturbance: tuple[float, float, float]
    curvature_variance_pm: float
    width_variance_pm: float
    preference_kept: float
    """The share of the preferred offset that survives a step."""
    learns_noise: bool
    quality_power: float
    bend_length_m: float
    noise_margin: float


def process_of(model: Model) -> Process:
    noise, road = model.noise, model.road
    disturbance = noise.offset_m, noise.heading_rad, noise.steering_rad
    return Process(
        model.steering_gain,
        disturbance,
        road.curvature_1pm**2 / 100,
        road.width_m**2 / 100,
        math.exp(-STEP_S / model.preference.memory_s),
        model.adaptation.sensor_noise,
        model.adaptation.quality_power,
        model.road.bend_length_m,
        model.adaptation.noise_margin,
    )


def set_first_belief(belief: Record, model: Model, steering_scale: float) -> None:
    """`steering_scale` is the angle that this car's wheel turns for each radian of the model's."""
    spreads = np.zeros(SIZE)
    spreads[[OFFSET, HEADING, STEERING]] = UNSEEN_CAR_SD
    spreads[[PREFERRED_OFFSET, CURVATURE, WIDTH]] = model.preference.offset_m, UNSEEN_CURVATURE_SD, 0.4
    spreads[STEERING_ZERO] = model.sensors.steering_zero_rad
    spreads[YAW_RATE_ZERO] = model.sensors.yaw_rate_zero_radps
    spreads[HEADING_ZERO] = model.sensors.heading_zero_rad
    spreads[STEERING_SCALE] = model.adaptation.steering_gain * steering_scale
    belief.first_variances[:] = spreads**2
    belief.first_state[[WIDTH, STEERING_SCALE]] = USUAL_LANE_WIDTH_M, steering_scale


@kernel
def restart_belief(belief: Record) -> None:
    for variable in range(SIZE):
        reset_variable(belief, variable, belief.first_state[variable], belief.first_variances[variable])


@kernel
def predict(
    belief: Record, process: Process, steering: Steering, speed_mps: float, blind: float, level: float
) -> None:
    """One step. `blind` is the share of the gap that survives it, and `level` scales the driver's noise."""
    a, b = car_step(speed_mps, process.steering_gain)
    gains, transition = steering.gains, belief.transition
    # u = F(x − gap − preferred offset), then x' = Ax + Bu
    rate = gains[0], gains[1], gains[2], -gains[0], -gains[1], -gains[0]
    for column in range(len(rate)):
        transition[STEERING_RATE, column] = rate[column]
        for row in range(3):
            transition[row, column] = b[row] * rate[column] + (a[row][column] if column < 3 else 0.0)
    transition[GAP_OFFSET, GAP_OFFSET] = transition[GAP_HEADING, GAP_HEADING] = blind
    transition[GAP_OFFSET, GAP_HEADING] = blind * a[0][1]
    transition[PREFERRED_OFFSET, PREFERRED_OFFSET] = process.preference_kept

    _move(belief.state, transition, belief.cross)
    for row in range(SIZE):
        _move(belief.covariance[row], transition, belief.cross)
    for column in range(SIZE):
        _move(belief.covariance[:, column], transition, belief.cross)

    tremor_variance = (level * steering.sigma_radps) ** 2
    moved = (OFFSET, b[0]), (HEADING, b[1]), (STEERING, b[2]), (STEERING_RATE, 1.0)
    for row, row_share in moved:
        for column, column_share in moved:
            belief.covariance[row, column] += tremor_variance * row_share * column_share
    widen_pair(belief, OFFSET, GAP_OFFSET, blind, (level * process.disturbance[0]) ** 2)
    widen_pair(belief, HEADING, GAP_HEADING, blind, (level * process.disturbance[1]) ** 2)
    widen(belief, STEERING, (level * process.disturbance[2]) ** 2)
    # The driver steers into a bend as it comes, so a change of curvature leaves the excess angle alone.
    widen(belief, CURVATURE, _bend_variance_pm(belief, process, speed_mps) * abs(speed_mps) * STEP_S)
    widen(
        belief, PREFERRED_OFFSET, belief.first_variances[PREFERRED_OFFSET] * (1 - process.preference_kept**2)
    )
    for variable in range(STEERING_ZERO, SIZE):
        widen(
            belief,
            variable,
            belief.first_variances[variable] * DRIFT_PER_S[variable - STEERING_ZERO] * STEP_S,
        )
    usual_scale = belief.first_state[STEERING_SCALE]
    belief.state[STEERING_SCALE] = min(max(belief.state[STEERING_SCALE], usual_scale / 3), usual_scale * 4)


@inlined
def _bend_variance_pm(belief: Record, process: Process, speed_mps: float) -> float:
    """Slower roads bend more sharply, and a bend that has begun will end."""
    sharpness = (USUAL_SPEED_MPS / min(max(speed_mps, 8.0), 40.0)) ** 4
    return process.curvature_variance_pm * sharpness + belief.state[CURVATURE] ** 2 / process.bend_length_m


@inlined
def _move(vector: Floats, transition: Floats, scratch: Floats) -> None:
    for row in range(MOVING):
        moved = 0.0
        for column in range(STEERING_RATE):  # the last step's rate moves nothing
            moved += transition[row, column] * vector[column]
        scratch[row] = moved
    for row in range(MOVING):
        vector[row] = scratch[row]


@inlined
def widen(belief: Record, variable: int, variance: float) -> None:
    belief.covariance[variable, variable] += variance


@inlined
def widen_pair(belief: Record, variable: int, partner: int, share: float, variance: float) -> None:
    """Adds one disturbance to a variable, and `share` of it to its partner."""
    belief.covariance[variable, variable] += variance
    belief.covariance[variable, partner] += share * variance
    belief.covariance[partner, variable] += share * variance
    belief.covariance[partner, partner] += share * share * variance


@kernel
def reset_variable(belief: Record, variable: int, value: float, variance: float) -> None:
    for other in range(SIZE):
        belief.covariance[variable, other] = belief.covariance[other, variable] = 0.0
    belief.state[variable], belief.covariance[variable, variable] = value, variance


@kernel
def forget_car(belief: Record) -> None:
    """For when the lane has been out of sight for long. What is known of the sensors stays."""
    for variable in (OFFSET, HEADING, STEERING):
        reset_variable(belief, variable, 0.0, UNSEEN_CAR_SD[variable] ** 2)
    reset_variable(belief, CURVATURE, 0.0, UNSEEN_CURVATURE_SD**2)


@kernel
def expected_variance(belief: Record) -> float:
    """h P hᵀ. Call it after setting the sensitivity, and before `correct`."""
    variance = 0.0
    for row in range(SIZE):
        belief.cross[row] = 0.0
    for column in range(SIZE):
        if belief.sensitivity[column]:
            for row in range(SIZE):
                belief.cross[row] += belief.covariance[column, row] * belief.sensitivity[column]
    for row in range(SIZE):
        variance += belief.sensitivity[row] * belief.cross[row]
    return variance


@kernel
def correct(belief: Record, innovation: float, innovation_variance: float) -> None:
    precision = 1 / innovation_variance
    for row in range(SIZE):
        gain = belief.cross[row] * precision  # K = P hᵀ / S
        belief.state[row] += gain * innovation  # x += K ν
        for column in range(SIZE):
            belief.covariance[row, column] -= gain * belief.cross[column]  # P −= K h P


@kernel
def is_finite(belief: Record) -> bool:
    total = 0.0
    for variable in range(SIZE):
        total += belief.state[variable] + belief.covariance[variable, variable]
    return math.isfinite(total)
