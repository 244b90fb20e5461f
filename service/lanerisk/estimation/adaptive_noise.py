"""Adaptive noise: each sensor's R follows its scatter, and innovations that keep one sign raise Q."""

import math

import numpy as np

from lanerisk.estimation.tuning import (
    LEAST_NOISE_FACTOR,
    LONGEST_NOISE_STEP_S,
    MANOEUVRE_MEMORY_S,
    MOST_NOISE_FACTOR,
    NOISE_MEMORY_S,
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
def innovation_bias_test(sensor: Record, innovation_sd: float, time_s: float) -> float:
    """How far the recent innovations lean to one side, in standard deviations."""
    kept = math.exp(min(sensor.accepted_s - time_s, 0.0) / MANOEUVRE_MEMORY_S)
    sensor.innovation_sum = kept * sensor.innovation_sum + innovation_sd
    sensor.sum_variance = kept**2 * sensor.sum_variance + 1
    return abs(sensor.innovation_sum) / math.sqrt(sensor.sum_variance)
