"""Feeds the belief from real sensors, which spike, jump and see manoeuvres that no lane keeper makes."""

import math

import numpy as np

from lanerisk.model.belief import (
    BELIEF,
    CURVATURE,
    HEADING_ZERO,
    STEERING_ZERO,
    WIDTH,
    YAW_RATE_ZERO,
    Process,
    correct,
    expected_variance,
    forget_car,
    predict,
    widen,
    widen_pair,
)
from lanerisk.model.compiled import Record, kernel
from lanerisk.model.dynamics import STEP_S, Steering
from lanerisk.model.sensors import (
    CURVATURE_SENSOR,
    HEADING_SENSOR,
    LEFT_LINE,
    RIGHT_LINE,
    SENSOR_COUNT,
    STEERING_SENSOR,
    expect_reading,
)
from lanerisk.model.trajectory import HEADING, OFFSET, STEERING

OUTLIER_SD = 4.0
CAMERA_PATIENCE_S = 0.25
"""A camera that disagrees for longer is believed. Other sensors are believed the second time."""
LANE_LOST_S = 2.0
NARROWEST_LANE_M, WIDEST_LANE_M = 2.2, 5.2
NOISE_MEMORY_S = 2.0
SURPRISE_MEMORY_S = 0.3
SURPRISE_SD = 3.0
"""Innovations that keep one sign beyond this mean a manoeuvre, and raise the process noise."""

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
TRACKER = np.dtype(
    [
        ("belief", BELIEF),
        ("channels", CHANNEL, SENSOR_COUNT),
        ("agility", float),  # 1 in lane keeping, and more in a manoeuvre
        ("doubt", float),  # how often the markings have lately overruled the belief
        ("speed_mps", float),
        ("tremor_radps", float),
    ],
    align=True,
)


@kernel
def lane_seen_s(tracker: Record) -> float:
    return max(tracker.channels[LEFT_LINE].accepted_s, tracker.channels[RIGHT_LINE].accepted_s)


@kernel
def step_tracker(
    tracker: Record,
    process: Process,
    steering: Steering,
    speed_mps: float,
    blind: float,
    level: float,
    now_s: float,
) -> None:
    tracker.speed_mps, tracker.tremor_radps = speed_mps, level * steering.sigma_radps
    tracker.doubt *= 1 - STEP_S / LANE_LOST_S
    tracker.agility = max(1.0, tracker.agility * (1 - STEP_S / SURPRISE_MEMORY_S))
    predict(tracker.belief, process, steering, speed_mps, blind, level * tracker.agility)
    if now_s - tracker.channels[CURVATURE_SENSOR].accepted_s > LANE_LOST_S:
        # Unseen, a sudden turn of the wheel may as well be a bend.
        sudden_radps = (tracker.agility - 1) * tracker.tremor_radps
        widen(tracker.belief, CURVATURE, (process.steering_gain * STEP_S * sudden_radps) ** 2)
    left, right = tracker.channels[LEFT_LINE], tracker.channels[RIGHT_LINE]
    if now_s - min(left.accepted_s, right.accepted_s) < LANE_LOST_S:  # with one marking, the width stays
        widen(tracker.belief, WIDTH, process.width_variance_pm * abs(speed_mps) * STEP_S)
    if now_s - lane_seen_s(tracker) > LANE_LOST_S:
        forget_car(tracker.belief)


@kernel
def observe(
    tracker: Record,
    process: Process,
    sensor: int,
    reading: float,
    time_s: float,
    age_s: float,
    quality: float,
) -> bool:
    """Takes a sample that arrived at `time_s`, `age_s` older than the belief. False for an outlier."""
    belief, channel = tracker.belief, tracker.channels[sensor]
    if sensor > RIGHT_LINE and time_s - lane_seen_s(tracker) > LANE_LOST_S:
        return True  # nothing here places the car, and an offset cannot be learnt without the lane
    expected, noise = expect_reading(belief, process, sensor, tracker.speed_mps, age_s, tracker.tremor_radps)
    noise += process.noise_margin * channel.noise_factor * channel.spread**2 * quality**-process.quality_power
    innovation = reading - expected
    if sensor <= RIGHT_LINE:
        innovation -= _follow_lane_change(belief, innovation)
    variance = expected_variance(belief) + noise

    if innovation**2 > OUTLIER_SD**2 * variance:
        patience_s = CAMERA_PATIENCE_S if sensor <= CURVATURE_SENSOR else 0.0
        insists = channel.doubted and time_s - channel.accepted_s > patience_s
        channel.doubted = True
        if not (insists and _make_room(tracker, process, sensor, reading, innovation)):
            return False
        variance = expected_variance(belief) + noise
    elif sensor != CURVATURE_SENSOR:
        _watch_for_manoeuvre(tracker, channel, innovation / math.sqrt(variance), time_s)
    correct(belief, innovation, variance)
    if process.learns_noise:
        _learn_noise(channel, innovation, 2 * channel.spread**2, time_s)
    channel.residual = innovation * noise / variance
    channel.accepted_s, channel.doubted = time_s, False
    return True


@kernel
def _learn_noise(channel: Record, innovation: float, variance: float, time_s: float) -> None:
    """From the change since the last sample's residual, which an error of the belief hardly touches."""
    square = (innovation - channel.residual) ** 2 / variance
    gain = min(time_s - channel.accepted_s, 0.1) / NOISE_MEMORY_S
    channel.noise_factor = min(max(channel.noise_factor + gain * (square - channel.noise_factor), 0.05), 25.0)


@kernel
def _follow_lane_change(belief: Record, innovation_m: float) -> float:
    """A marking that jumps one lane width while the car straddles that line belongs to the next lane."""
    width_m = belief.state[WIDTH]
    jump_m = math.copysign(width_m, innovation_m)
    if abs(innovation_m - jump_m) > 0.3 * width_m or abs(belief.state[OFFSET] - jump_m / 2) > 0.8:
        return 0.0
    belief.state[OFFSET] -= jump_m
    widen_pair(belief, OFFSET, WIDTH, math.copysign(2.0, jump_m), 0.1**2)  # the new lane's width may differ
    return jump_m


@kernel
def _make_room(tracker: Record, process: Process, sensor: int, reading: float, innovation: float) -> bool:
    """Widens the belief where this sensor insists that it is wrong, unless that cannot be."""
    belief, square = tracker.belief, innovation**2
    if sensor <= RIGHT_LINE:
        side = 1.0 if sensor == LEFT_LINE else -1.0
        other_m = side * (belief.state[WIDTH] / 2 + side * belief.state[OFFSET])
        other = tracker.channels[LEFT_LINE + RIGHT_LINE - sensor]
        alone = other.doubted or tracker.channels[sensor].accepted_s - other.accepted_s > LANE_LOST_S
        if not alone and NARROWEST_LANE_M < side * (reading + other_m) < WIDEST_LANE_M:
            widen_pair(belief, OFFSET, WIDTH, -2.0 * side, square)  # moves this marking only
        elif alone or abs(reading) < abs(other_m):  # of two that make no lane, trust the nearer
            widen(belief, OFFSET, square)
            widen(
                belief,
                HEADING,
                (0.1 + abs(innovation)) ** 2 / max(tracker.speed_mps, 5.0) ** 2 * tracker.doubt,
            )
            widen_pair(belief, STEERING, CURVATURE, -process.steering_gain, tracker.doubt * 0.02**2)
            tracker.doubt += 1
        else:
            return False
    elif sensor == CURVATURE_SENSOR:
        widen(belief, CURVATURE, square)
    elif sensor == HEADING_SENSOR:
        widen(belief, HEADING, square)
        widen(belief, HEADING_ZERO, square / 10)
    else:
        angle_variance = square / max(belief.sensitivity[STEERING] ** 2, process.steering_gain**2)
        widen(belief, STEERING, angle_variance)
        widen(belief, CURVATURE, angle_variance * process.steering_gain**2)
        widen(belief, STEERING_ZERO if sensor == STEERING_SENSOR else YAW_RATE_ZERO, square / 10)
    return True


@kernel
def _watch_for_manoeuvre(tracker: Record, channel: Record, surprise: float, time_s: float) -> None:
    kept = math.exp(min(channel.accepted_s - time_s, 0.0) / SURPRISE_MEMORY_S)
    channel.drift = kept * channel.drift + surprise
    channel.drift_variance = kept**2 * channel.drift_variance + 1
    excess = abs(channel.drift) / math.sqrt(channel.drift_variance) - SURPRISE_SD
    tracker.agility = max(tracker.agility, min(1 + 4 * excess, 10.0))
