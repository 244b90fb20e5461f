"""Samples: what every input produces and the monitor consumes. SI units; left is positive."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Quantity(IntEnum):
    """What a sample measures. In lower case, each name is its column in a signal table.

    Samples of one frame or table row come in this order, so a quality precedes its marking.
    """

    SPEED_MPS = 0
    STEERING_RAD = 1
    YAW_RATE_RADPS = 2
    LEFT_QUALITY = 3
    RIGHT_QUALITY = 4
    LEFT_LINE_M = 5
    RIGHT_LINE_M = 6
    HEADING_RAD = 7
    CURVATURE_1PM = 8
    GAZE = 9
    TURN_SIGNAL = 10
    ASSIST_ACTIVE = 11
    BRAKING = 12


class Gaze(IntEnum):
    UNKNOWN = 0
    ROAD = 1
    PERIPHERY = 2
    MIRROR = 3
    SIDE_WINDOW = 4
    CLUSTER = 5
    CONSOLE = 6
    OBJECT = 7
    PASSENGER = 8
    EYES_CLOSED = 9
    OFF_ROAD = 10


GAZE_NAMES = [region.name.lower() for region in Gaze]


class TurnSignal(IntEnum):
    OFF = 0
    LEFT = 1
    RIGHT = 2
    HAZARD = 3


SAMPLE = np.dtype([("time_s", np.float64), ("quantity", np.int64), ("value", np.float64)])
"""`time_s` is when the sample arrived. `value` is NaN where the sensor said that it is invalid."""

type Samples = NDArray[np.void]
"""A one-dimensional array of SAMPLE, in order of arrival."""
