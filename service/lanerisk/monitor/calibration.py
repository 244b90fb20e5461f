"""What the filter has learnt about the car's sensors. It holds nothing about the driver."""

from typing import Annotated

from msgspec import Meta, Struct

from lanerisk.driver.state import CALIBRATION
from lanerisk.jit.decorators import Record
from lanerisk.monitor.tuning import KEPT_DOUBT


class Estimate(Struct, frozen=True, forbid_unknown_fields=True):
    mean: Annotated[float, Meta(ge=-100, le=100)]
    sd: Annotated[float, Meta(ge=0, le=100)]


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    steering_zero_rad: Estimate
    yaw_rate_zero_radps: Estimate
    heading_zero_rad: Estimate
    steering_scale: Estimate


def read_calibration(ekf: Record) -> Calibration:
    spreads = ekf.covariance.diagonal().clip(0) ** 0.5
    return Calibration(*(Estimate(float(ekf.state[one]), float(spreads[one])) for one in CALIBRATION))


def apply_calibration(ekf: Record, calibration: Calibration) -> None:
    """To a filter that has just been started."""
    for variable, name in zip(CALIBRATION, Calibration.__struct_fields__, strict=True):
        estimate, first_variance = getattr(calibration, name), ekf.covariance[variable, variable]
        ekf.state[variable] = estimate.mean
        ekf.covariance[variable, variable] = min(
            estimate.sd**2 + KEPT_DOUBT**2 * first_variance, first_variance
        )
