"""What the belief has learnt about the car's sensors. It holds nothing about the driver."""

from typing import Annotated

from msgspec import Meta, Struct

from lanerisk.model.belief import HEADING_ZERO, STEERING_SCALE, STEERING_ZERO, YAW_RATE_ZERO
from lanerisk.model.compiled import Record

_VARIABLES = STEERING_ZERO, YAW_RATE_ZERO, HEADING_ZERO, STEERING_SCALE
KEPT_DOUBT = 0.15
"""Sensors shift while a car is parked, so a start keeps this share of the doubt of a first one."""


class Estimate(Struct, frozen=True, forbid_unknown_fields=True):
    mean: Annotated[float, Meta(ge=-100, le=100)]
    sd: Annotated[float, Meta(ge=0, le=100)]


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    steering_zero_rad: Estimate
    yaw_rate_zero_radps: Estimate
    heading_zero_rad: Estimate
    steering_scale: Estimate


def read_calibration(belief: Record) -> Calibration:
    spreads = belief.covariance.diagonal().clip(0) ** 0.5
    return Calibration(*(Estimate(float(belief.state[one]), float(spreads[one])) for one in _VARIABLES))


def apply_calibration(belief: Record, calibration: Calibration) -> None:
    """To a belief that has just been started."""
    for variable, name in zip(_VARIABLES, Calibration.__struct_fields__, strict=True):
        estimate, first_variance = getattr(calibration, name), belief.covariance[variable, variable]
        belief.state[variable] = estimate.mean
        belief.covariance[variable, variable] = min(
            estimate.sd**2 + KEPT_DOUBT**2 * first_variance, first_variance
        )
