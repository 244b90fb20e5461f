"""What the belief has learnt of one sensor: its noise, and whether it keeps being surprised by it."""

import math

import numpy as np

from lanerisk.model.compiled import Record, kernel

NOISE_MEMORY_S = 2.0
LEAST_NOISE_FACTOR, MOST_NOISE_FACTOR = 0.05, 25.0
SURPRISE_MEMORY_S = 0.3

CHANNEL = np.dtype(
    [
        ("spread", float),
        ("noise_factor", float),  # on the variance, learnt from the samples' scatter
        ("residual", float),  # of the last accepted sample
        ("accepted_s", float),
        ("doubted", bool),
        ("drift", float),  # a fading sum of standardised innovations
        ("drift_variance", float),
    ],
    align=True,
)


@kernel
def restart_channel(channel: Record) -> None:
    channel.noise_factor, channel.accepted_s, channel.doubted = 1.0, -math.inf, False
    channel.residual = channel.drift = channel.drift_variance = 0.0


@kernel
def learn_noise(channel: Record, innovation: float, time_s: float) -> None:
    """From the change since the last sample's residual, which an error of the belief hardly touches."""
    square = (innovation - channel.residual) ** 2 / (2 * channel.spread**2)
    gain = min(time_s - channel.accepted_s, 0.1) / NOISE_MEMORY_S
    factor = channel.noise_factor + gain * (square - channel.noise_factor)
    channel.noise_factor = min(max(factor, LEAST_NOISE_FACTOR), MOST_NOISE_FACTOR)


@kernel
def lasting_surprise(channel: Record, surprise_sd: float, time_s: float) -> float:
    """How far the recent innovations lean to one side, in standard deviations."""
    kept = math.exp(min(channel.accepted_s - time_s, 0.0) / SURPRISE_MEMORY_S)
    channel.drift = kept * channel.drift + surprise_sd
    channel.drift_variance = kept**2 * channel.drift_variance + 1
    return abs(channel.drift) / math.sqrt(channel.drift_variance)
