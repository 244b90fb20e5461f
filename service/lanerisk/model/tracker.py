"""Feeds the belief from real sensors, which spike, jump and see manoeuvres that no lane keeper makes."""

import math

import numpy as np

from lanerisk.model.belief import (
    BELIEF,
    CURVATURE,
    SIZE,
    STEERING_ZERO,
    WIDTH,
    Process,
    correct,
    expected_variance,
    forget_car,
    predict,
    reset_variable,
    restart_belief,
    widen,
)
from lanerisk.model.channel import CHANNEL, SURPRISE_MEMORY_S, lasting_surprise, learn_noise, restart_channel
from lanerisk.model.compiled import Record, kernel
from lanerisk.model.dynamics import STEP_S, Steering
from lanerisk.model.jumps import LANE_LOST_S, follow_lane_change, make_room
from lanerisk.model.sensors import (
    CURVATURE_SENSOR,
    LEFT_LINE,
    RIGHT_LINE,
    SENSOR_COUNT,
    expect_reading,
)
from lanerisk.model.trajectory import HEADING, STEERING

OUTLIER_SD = 4.0
CAMERA_PATIENCE_S = 0.25
"""A camera that disagrees for longer is believed. Other sensors are believed the second time."""
SURPRISE_SD = 3.0
"""Innovations that keep one sign beyond this mean a manoeuvre, and raise the process noise."""
MOST_AGILITY = 10.0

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
def restart_tracker(tracker: Record) -> None:
    restart_belief(tracker.belief)
    tracker.agility, tracker.doubt = 1.0, 0.0
    for sensor in range(SENSOR_COUNT):
        restart_channel(tracker.channels[sensor])


@kernel
def forget_sensors(tracker: Record) -> None:
    """Forgets the sensors' biases and noise, and doubts the course that was estimated with them."""
    belief = tracker.belief
    for variable in range(STEERING_ZERO, SIZE):
        reset_variable(belief, variable, belief.first_state[variable], belief.first_variances[variable])
    for variable in (HEADING, STEERING, CURVATURE):
        reset_variable(belief, variable, belief.state[variable], belief.first_variances[variable])
    for sensor in range(SENSOR_COUNT):
        tracker.channels[sensor].noise_factor = 1.0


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
        innovation -= follow_lane_change(belief, innovation)
    variance = expected_variance(belief) + noise

    if innovation**2 > OUTLIER_SD**2 * variance:
        patience_s = CAMERA_PATIENCE_S if sensor <= CURVATURE_SENSOR else 0.0
        insists = channel.doubted and time_s - channel.accepted_s > patience_s
        channel.doubted = True
        if not (insists and make_room(tracker, process, sensor, reading, innovation)):
            return False
        variance = expected_variance(belief) + noise
    elif sensor != CURVATURE_SENSOR:
        excess_sd = lasting_surprise(channel, innovation / math.sqrt(variance), time_s) - SURPRISE_SD
        tracker.agility = max(tracker.agility, min(1 + 4 * excess_sd, MOST_AGILITY))
    correct(belief, innovation, variance)
    if process.learns_noise:
        learn_noise(channel, innovation, time_s)
    channel.residual = innovation * noise / variance
    channel.accepted_s, channel.doubted = time_s, False
    return True
