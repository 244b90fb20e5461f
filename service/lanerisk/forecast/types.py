"""What a forecast starts from, and what it gives."""

from typing import NamedTuple

from lanerisk.driver.dynamics import Loop
from lanerisk.jit.decorators import Floats, Record

GAZE_NOT_KNOWN = -1


class Attention(NamedTuple):
    """What is known of the driver's gaze now."""

    eyes_off_steps: int
    """0 on the road, or GAZE_NOT_KNOWN."""
    mode_chances: Floats


class Effort(NamedTuple):
    """How hard the driver corrects. One quantile q decides it for a trajectory."""

    lapse_chance: float = 0.0
    """Under this, not at all for a while."""
    lapse_steps: float = 0.0
    """The mean of that while, unless a glance outlasts it."""
    urgency: float = 0.0
    """The gains on offset and heading rise by this times q²."""


class InitialState(NamedTuple):
    mean: Floats
    """The filter's state, of which a trajectory takes those of State and the lane's width."""
    covariance: Floats
    loop: Loop
    drivers: Record
    """Rows of DRIVER, if any. One gives a trajectory its gains, noise scale and preferred offset."""
    effort: Effort
    attention: Attention
    noise_spread: float
    """The standard deviation, over trajectories, of the logarithm of a factor on the driver's noise."""
    limit_m: float
    """The offset at which a side of the car is on a marking, in a lane of the mean width."""


class Forecast(NamedTuple):
    p_departure: float
    p_left: float
    p_error: float
    p_if_attentive: float
