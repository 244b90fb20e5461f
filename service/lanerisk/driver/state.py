"""The state vector: every variable, with its unit. Left is positive."""

from typing import Any, NamedTuple


class State(NamedTuple):
    """What a trajectory carries. Elements are numbers, arrays or SIMD vectors."""

    offset_m: Any = 0.0
    """y, from the lane's centre."""
    heading_rad: Any = 0.0
    """φ, against the lane."""
    steering_rad: Any = 0.0
    """α, the wheel's angle beyond what the bend needs."""
    offset_error_m: Any = 0.0
    """The perception error e: the truth, less where the driver thinks that the car is."""
    heading_error_rad: Any = 0.0
    preferred_offset_m: Any = 0.0
    """What the driver steers for."""


DRIVER_STATE_SIZE = len(State._fields)
OFFSET, HEADING, STEERING, OFFSET_ERROR, HEADING_ERROR, PREFERRED_OFFSET = range(DRIVER_STATE_SIZE)

# The Kalman filter's state goes on with these.
(
    STEERING_RATE,  # rad/s, during the last step
    CURVATURE,  # 1/m
    LANE_WIDTH,  # m
    CAMERA_ERROR,  # m, which both markings share
    STEERING_BIAS,  # rad
    YAW_RATE_BIAS,  # rad/s
    HEADING_BIAS,  # rad
    STEERING_SCALE,  # what this car's wheel turns for each radian of the model's
) = _FILTER_ONLY = range(DRIVER_STATE_SIZE, DRIVER_STATE_SIZE + 8)
STATE_SIZE = _FILTER_ONLY.stop
CALIBRATION = STEERING_BIAS, YAW_RATE_BIAS, HEADING_BIAS, STEERING_SCALE
"""What belongs to the car's sensors, and to no drive."""
