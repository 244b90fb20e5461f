"""Readings that are far from the belief and yet true: a new lane, another marking, a sudden turn."""

import math

from lanerisk.model.belief import (
    CURVATURE,
    HEADING_ZERO,
    STEERING_ZERO,
    WIDTH,
    YAW_RATE_ZERO,
    Process,
    widen,
    widen_pair,
)
from lanerisk.model.compiled import Record, kernel
from lanerisk.model.sensors import (
    CURVATURE_SENSOR,
    HEADING_SENSOR,
    LEFT_LINE,
    RIGHT_LINE,
    STEERING_SENSOR,
)
from lanerisk.model.trajectory import HEADING, OFFSET, STEERING

LANE_LOST_S = 2.0
NARROWEST_LANE_M, WIDEST_LANE_M = 2.2, 5.2


@kernel
def follow_lane_change(belief: Record, innovation_m: float) -> float:
    """A marking that jumps one lane width while the car straddles that line belongs to the next lane."""
    width_m = belief.state[WIDTH]
    jump_m = math.copysign(width_m, innovation_m)
    if abs(innovation_m - jump_m) > 0.3 * width_m or abs(belief.state[OFFSET] - jump_m / 2) > 0.8:
        return 0.0
    belief.state[OFFSET] -= jump_m
    widen_pair(belief, OFFSET, WIDTH, math.copysign(2.0, jump_m), 0.1**2)  # the new lane's width may differ
    return jump_m


@kernel
def make_room(tracker: Record, process: Process, sensor: int, reading: float, innovation: float) -> bool:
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
            missed_rad = (0.1 + abs(innovation)) / max(tracker.speed_mps, 5.0)
            widen(belief, HEADING, tracker.doubt * missed_rad**2)  # overruled again: its course is wrong too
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
