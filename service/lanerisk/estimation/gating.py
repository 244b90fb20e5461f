"""Readings that fail the gate and yet are true: a new lane, another marking, a sudden turn."""

import math

from lanerisk.driver.state import CURVATURE, HEADING, LANE_WIDTH, OFFSET, STEERING
from lanerisk.estimation.ekf import Process, add_process_noise, add_shared_noise
from lanerisk.estimation.measurements import BIAS, LEFT_LINE, RIGHT_LINE, STEERING_SENSOR, YAW_RATE_SENSOR
from lanerisk.estimation.tuning import (
    BIAS_INFLATION,
    LANE_JUMP_ASTRIDE_M,
    LANE_JUMP_TOLERANCE,
    LANE_LOST_S,
    LEAST_MISS_M,
    MISSED_STEERING_RAD,
    NARROWEST_LANE_M,
    NEXT_LANE_M,
    SLOWEST_MISS_MPS,
    WIDEST_LANE_M,
)
from lanerisk.jit.decorators import Record, kernel


@kernel
def follow_lane_change(ekf: Record, innovation_m: float) -> float:
    """A marking that jumps one lane width while the car straddles that line belongs to the next lane."""
    width_m = ekf.state[LANE_WIDTH]
    jump_m = math.copysign(width_m, innovation_m)
    is_astride = abs(ekf.state[OFFSET] - jump_m / 2) <= LANE_JUMP_ASTRIDE_M
    if not (is_astride and abs(innovation_m - jump_m) <= LANE_JUMP_TOLERANCE * width_m):
        return 0.0
    ekf.state[OFFSET] -= jump_m
    add_shared_noise(ekf, OFFSET, LANE_WIDTH, math.copysign(2.0, jump_m), NEXT_LANE_M**2)
    return jump_m


@kernel
def inflate_covariance(
    estimator: Record, process: Process, sensor: int, reading: float, innovation: float
) -> bool:
    """Covariance inflation after repeated gate failures. False if the reading cannot be true."""
    ekf, square = estimator.ekf, innovation**2
    if sensor <= RIGHT_LINE:
        return _inflate_for_marking(estimator, process, sensor, reading, innovation)
    if sensor in (STEERING_SENSOR, YAW_RATE_SENSOR):  # the wheel, or the road, has turned
        angle_variance = square / max(ekf.H[STEERING] ** 2, process.steering_gain**2)
        add_process_noise(ekf, STEERING, angle_variance)
        add_process_noise(ekf, CURVATURE, angle_variance * process.steering_gain**2)
    else:
        add_process_noise(ekf, HEADING if ekf.H[HEADING] else CURVATURE, square)
    if BIAS[sensor] >= 0:
        add_process_noise(ekf, BIAS[sensor], square * BIAS_INFLATION)
    return True


@kernel
def _inflate_for_marking(
    estimator: Record, process: Process, sensor: int, reading_m: float, innovation_m: float
) -> bool:
    ekf, side = estimator.ekf, 1.0 if sensor == LEFT_LINE else -1.0
    other_m = side * (ekf.state[LANE_WIDTH] / 2 + side * ekf.state[OFFSET])
    other = estimator.sensors[LEFT_LINE + RIGHT_LINE - sensor]
    is_alone = other.rejected or estimator.sensors[sensor].accepted_s - other.accepted_s > LANE_LOST_S
    if not is_alone and NARROWEST_LANE_M < side * (reading_m + other_m) < WIDEST_LANE_M:
        add_shared_noise(ekf, OFFSET, LANE_WIDTH, -2.0 * side, innovation_m**2)  # moves this marking only
        return True
    if not is_alone and abs(reading_m) >= abs(other_m):  # of two that make no lane, trust the nearer
        return False
    add_process_noise(ekf, OFFSET, innovation_m**2)
    # Overruled again and again, the filter has the course wrong too.
    missed_rad = (LEAST_MISS_M + abs(innovation_m)) / max(estimator.speed_mps, SLOWEST_MISS_MPS)
    add_process_noise(ekf, HEADING, estimator.overruled * missed_rad**2)
    variance = estimator.overruled * MISSED_STEERING_RAD**2
    add_shared_noise(ekf, STEERING, CURVATURE, -process.steering_gain, variance)
    estimator.overruled += 1
    return True
