"""Feeds the EKF from real sensors, which spike, jump and see manoeuvres that no lane keeper makes."""

import math

import numpy as np

from lanerisk.driver.dynamics import STEP_S, Loop
from lanerisk.driver.parameters import Model
from lanerisk.driver.state import (
    CALIBRATION,
    CAMERA_ERROR,
    CURVATURE,
    HEADING,
    LANE_WIDTH,
    OFFSET,
    STATE_SIZE,
    STEERING,
)
from lanerisk.estimation.adaptive_noise import (
    SENSOR_STATE,
    SHARED_ERROR,
    innovation_bias_test,
    learn_noise,
    learn_shared_error,
    restart_sensor,
)
from lanerisk.estimation.ekf import (
    EKF,
    Process,
    add_process_noise,
    add_shared_noise,
    innovation_variance,
    predict,
    reset_variable,
    set_prior,
    update,
)
from lanerisk.estimation.gating import follow_lane_change, inflate_covariance
from lanerisk.estimation.measurements import (
    CURVATURE_SENSOR,
    LEFT_LINE,
    MEASUREMENTS,
    PATIENCE_S,
    RIGHT_LINE,
    SENSOR_COUNT,
    Moment,
    expect_reading,
)
from lanerisk.estimation.tuning import (
    CAMERA_PATIENCE_S,
    GATE_SD,
    LANE_LOST_S,
    MANOEUVRE_GAIN,
    MANOEUVRE_MEMORY_S,
    MANOEUVRE_SD,
    MOST_PROCESS_NOISE_SCALE,
    SPIKE_SD,
)
from lanerisk.jit.decorators import Record, kernel

ESTIMATOR = np.dtype(
    [
        ("ekf", EKF),
        ("sensors", SENSOR_STATE, SENSOR_COUNT),
        ("shared_error", SHARED_ERROR),
        ("process_noise_scale", float),  # 1 in lane keeping, and more in a manoeuvre
        ("overruled", float),  # a fading count of the markings' forcing their way through the gate
        ("seen_width_m", float),  # when both markings were last seen
        ("speed_mps", float),
        ("motor_noise_radps", float),
    ],
    align=True,
)


def start_estimator(estimator: Record, model: Model, steering_scale: float) -> None:
    set_prior(estimator.ekf, model, steering_scale)
    estimator.sensors["spread"] = [getattr(model.sensors, one.noise) for one in MEASUREMENTS]
    restart_estimator(estimator)


@kernel
def restart_estimator(estimator: Record) -> None:
    for variable in range(STATE_SIZE):
        reset_variable(estimator.ekf, variable, estimator.ekf.x0[variable])
    estimator.process_noise_scale, estimator.overruled = 1.0, 0.0
    estimator.seen_width_m = estimator.ekf.x0[LANE_WIDTH]
    estimator.shared_error.variance, estimator.shared_error.steps = estimator.ekf.P0[CAMERA_ERROR], 0
    for sensor in range(SENSOR_COUNT):
        restart_sensor(estimator.sensors[sensor])


@kernel
def forget_sensors(estimator: Record) -> None:
    """Forgets the sensors' biases and noise, and doubts the course that was estimated with them."""
    ekf = estimator.ekf
    for variable in CALIBRATION:
        reset_variable(ekf, variable, ekf.x0[variable])
    for variable in (HEADING, STEERING, CURVATURE):
        reset_variable(ekf, variable, ekf.state[variable])
    for sensor in range(SENSOR_COUNT):
        estimator.sensors[sensor].noise_factor = 1.0


@kernel
def lane_seen_s(estimator: Record) -> float:
    return max(estimator.sensors[LEFT_LINE].accepted_s, estimator.sensors[RIGHT_LINE].accepted_s)


@kernel
def step_estimator(
    estimator: Record,
    process: Process,
    loop: Loop,
    eyes_off: float,
    noise_scale: float,
    now_s: float,
) -> None:
    ekf, sensors, speed_mps = estimator.ekf, estimator.sensors, loop.speed_mps
    if process.learns_noise and now_s - lane_seen_s(estimator) < CAMERA_PATIENCE_S:
        learn_shared_error(estimator.shared_error, ekf, process, speed_mps)
    estimator.speed_mps, estimator.motor_noise_radps = (
        speed_mps,
        noise_scale * loop.steering.motor_noise_radps,
    )
    estimator.overruled *= 1 - STEP_S / LANE_LOST_S
    manoeuvre = max(1.0, estimator.process_noise_scale * (1 - STEP_S / MANOEUVRE_MEMORY_S))
    estimator.process_noise_scale = manoeuvre
    predict(ekf, process, loop, eyes_off, noise_scale * manoeuvre)
    add_process_noise(ekf, CAMERA_ERROR, estimator.shared_error.variance * (1 - process.camera_error_kept**2))
    if now_s - sensors[CURVATURE_SENSOR].accepted_s > LANE_LOST_S:
        # Unseen, a sudden turn of the wheel may as well be a bend.
        sudden_radps = (manoeuvre - 1) * estimator.motor_noise_radps
        add_process_noise(ekf, CURVATURE, (process.steering_gain * STEP_S * sudden_radps) ** 2)
    width_variance = process.width_variance_pm * abs(speed_mps) * STEP_S
    left_s, right_s = sensors[LEFT_LINE].accepted_s, sensors[RIGHT_LINE].accepted_s
    if now_s - min(left_s, right_s) < LANE_LOST_S:
        add_process_noise(ekf, LANE_WIDTH, width_variance)
        estimator.seen_width_m = ekf.state[LANE_WIDTH]
    else:
        # The unseen marking grows uncertain. It must not move, or the car would always seem centred.
        share, moved_m = 0.5 if left_s > right_s else -0.5, ekf.state[LANE_WIDTH] - estimator.seen_width_m
        ekf.state[LANE_WIDTH] -= moved_m
        ekf.state[OFFSET] -= share * moved_m
        if ekf.covariance[LANE_WIDTH, LANE_WIDTH] < ekf.P0[LANE_WIDTH]:
            add_shared_noise(ekf, LANE_WIDTH, OFFSET, share, width_variance)
    if now_s - lane_seen_s(estimator) > LANE_LOST_S:  # what is known of the sensors stays
        for variable in (OFFSET, HEADING, STEERING, CURVATURE):
            reset_variable(ekf, variable, 0.0)


@kernel
def gated_update(
    estimator: Record,
    process: Process,
    sensor: int,
    reading: float,
    time_s: float,
    age_s: float,
    quality: float,
) -> bool:
    """Takes a sample that arrived at `time_s`, `age_s` older than the state. False for an outlier."""
    ekf, own = estimator.ekf, estimator.sensors[sensor]
    if sensor > RIGHT_LINE and time_s - lane_seen_s(estimator) > LANE_LOST_S:
        return True  # nothing here places the car, and a bias cannot be learnt without the lane
    moment = Moment(ekf, process, estimator.speed_mps, age_s, estimator.motor_noise_radps)
    expected, noise = expect_reading(sensor, moment)
    noise += process.noise_margin * own.noise_factor * own.spread**2 * quality**-process.quality_power
    innovation = reading - expected
    if sensor <= RIGHT_LINE:
        innovation -= follow_lane_change(ekf, innovation)
    variance = innovation_variance(ekf, noise)

    if innovation**2 > GATE_SD**2 * variance:
        persists = own.rejected and time_s - own.accepted_s > PATIENCE_S[sensor]
        own.rejected = True
        if not (persists and inflate_covariance(estimator, process, sensor, reading, innovation)):
            return False
        variance = innovation_variance(ekf, noise)
    elif sensor <= RIGHT_LINE and ekf.P0[CAMERA_ERROR] and innovation**2 > SPIKE_SD**2 * variance:
        # The camera's error has heavy tails, so it takes what is too sudden for the car.
        add_process_noise(ekf, CAMERA_ERROR, innovation**2 / SPIKE_SD**2 - variance)
        variance = innovation_variance(ekf, noise)
    elif sensor != CURVATURE_SENSOR:
        excess_sd = innovation_bias_test(own, innovation / math.sqrt(variance), time_s) - MANOEUVRE_SD
        manoeuvre = min(1 + MANOEUVRE_GAIN * excess_sd, MOST_PROCESS_NOISE_SCALE)
        estimator.process_noise_scale = max(estimator.process_noise_scale, manoeuvre)
    update(ekf, innovation, variance)
    if process.learns_noise:
        learn_noise(own, innovation, time_s)
    own.residual = innovation * noise / variance
    own.accepted_s, own.rejected = time_s, False
    return True
