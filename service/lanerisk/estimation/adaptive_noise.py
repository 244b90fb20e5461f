"""Adaptive noise: each sensor's R follows its scatter, and innovations that keep one sign raise Q."""

import math

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.state import CAMERA_ERROR, OFFSET, STEERING
from lanerisk.estimation.ekf import Process
from lanerisk.estimation.tuning import (
    LARGEST_SQUARE,
    LEAST_NOISE_FACTOR,
    LEAST_SHARED_FACTOR,
    LONGEST_NOISE_STEP_S,
    MANOEUVRE_MEMORY_S,
    MOST_NOISE_FACTOR,
    NOISE_MEMORY_S,
    SHARED_ERROR_MEMORY_S,
    SHARED_ERROR_PRIOR_S,
    SHARED_ERROR_SHARE,
    UPDATE_STEPS,
)
from lanerisk.jit.decorators import Record, kernel

SENSOR_STATE = np.dtype(
    [
        ("spread", float),
        ("noise_factor", float),  # on the variance, learnt from the samples' scatter
        ("residual", float),  # of the last accepted sample
        ("accepted_s", float),
        ("rejected", bool),  # the last sample failed the gate
        ("innovation_sum", float),  # fading, in standard deviations
        ("sum_variance", float),
    ],
    align=True,
)
SHARED_ERROR = np.dtype([("variance", float), ("steps", int), ("seen_m", float, 2), ("turn_mps2", float)])


@kernel
def restart_sensor(sensor: Record) -> None:
    sensor.noise_factor, sensor.accepted_s, sensor.rejected = 1.0, -math.inf, False
    sensor.residual = sensor.innovation_sum = sensor.sum_variance = 0.0


@kernel
def learn_noise(sensor: Record, innovation: float, time_s: float) -> None:
    """From the change since the last sample's residual, which an error of the state hardly touches."""
    square = (innovation - sensor.residual) ** 2 / (2 * sensor.spread**2)
    gain = min(time_s - sensor.accepted_s, LONGEST_NOISE_STEP_S) / NOISE_MEMORY_S
    factor = sensor.noise_factor + gain * (square - sensor.noise_factor)
    sensor.noise_factor = min(max(factor, LEAST_NOISE_FACTOR), MOST_NOISE_FACTOR)


@kernel
def learn_shared_error(error: Record, ekf: Record, process: Process, speed_mps: float) -> None:
    """From the second difference of the offset that the camera sees: no car's path bends that sharply."""
    error.steps += 1
    if error.steps % UPDATE_STEPS:
        return
    seen_m, interval_s = ekf.state[OFFSET] + ekf.state[CAMERA_ERROR], UPDATE_STEPS * STEP_S
    if error.steps > 2 * UPDATE_STEPS:
        kink_m = seen_m - 2 * error.seen_m[0] + error.seen_m[1] - error.turn_mps2 * interval_s**2
        kept = process.camera_error_kept**UPDATE_STEPS
        square = min(
            SHARED_ERROR_SHARE * kink_m**2 / (6 - 8 * kept + 2 * kept**2), LARGEST_SQUARE * error.variance
        )
        gain = interval_s / min(error.steps * STEP_S + SHARED_ERROR_PRIOR_S, SHARED_ERROR_MEMORY_S)
        error.variance += gain * (square - error.variance)
        error.variance = max(error.variance, LEAST_SHARED_FACTOR * ekf.P0[CAMERA_ERROR])
    error.seen_m[0], error.seen_m[1] = seen_m, error.seen_m[0]
    error.turn_mps2 = speed_mps**2 * process.steering_gain * ekf.state[STEERING]


@kernel
def innovation_bias_test(sensor: Record, innovation_sd: float, time_s: float) -> float:
    """How far the recent innovations lean to one side, in standard deviations."""
    kept = math.exp(min(sensor.accepted_s - time_s, 0.0) / MANOEUVRE_MEMORY_S)
    sensor.innovation_sum = kept * sensor.innovation_sum + innovation_sd
    sensor.sum_variance = kept**2 * sensor.sum_variance + 1
    return abs(sensor.innovation_sum) / math.sqrt(sensor.sum_variance)
