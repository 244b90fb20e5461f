"""What a forecast starts from, and what it gives."""

from typing import NamedTuple

from lanerisk.driver.dynamics import Loop
from lanerisk.jit.decorators import Floats

GAZE_NOT_KNOWN = -1


class Attention(NamedTuple):
    """What is known of the driver's gaze now."""

    eyes_off_steps: int
    """0 on the road, or GAZE_NOT_KNOWN."""
    mode_chances: Floats


class InitialState(NamedTuple):
    mean: Floats
    """Its first entries, and that corner of the covariance, are those of State."""
    covariance: Floats
    loop: Loop
    attention: Attention
    noise_scale: float
    """The median factor on the driver's noise. Over trajectories, its logarithm has `noise_spread`."""
    noise_spread: float
    limit_m: float
    """The offset at which a side of the car is on a marking."""


class Forecast(NamedTuple):
    p_departure: float
    p_left: float
    p_error: float
    p_if_attentive: float
