"""What a car's sensors report of a simulated drive: each at its own rate, with noise and a zero error."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.parameters import Sensors
from lanerisk.jit.decorators import Floats
from lanerisk.samples import SAMPLE, Quantity, Samples
from lanerisk.study.simulation.truth import Truth, wander

SPEED_NOISE_MPS = 0.03
STEERING_ZERO_RAD, YAW_RATE_ZERO_RADPS, HEADING_ZERO_RAD = 0.02, 0.005, 0.003
"""Standard deviations from car to car."""


class Series(NamedTuple):
    """The readings that travel together in one kind of frame."""

    times_s: Floats
    readings: dict[Quantity, Floats]


def sense(truth: Truth, sensors: Sensors, generator: np.random.Generator) -> list[Series]:
    steps_s = np.arange(len(truth.gaze)) * STEP_S
    (speed_mps, curvature_1pm, width_m), (offset_m, heading_rad, excess_rad) = truth.course, truth.car.T[:3]
    steering_rad = excess_rad + curvature_1pm / truth.steering_gain
    yaw_rate_radps = speed_mps * truth.steering_gain * steering_rad

    def times(rate_hz: float) -> Floats:
        return np.arange(generator.random() / rate_hz, steps_s[-1], 1 / rate_hz).round(6)

    def read(times_s: Floats, values: Floats, noise: float, zero: float = 0) -> Floats:
        exact = np.interp(times_s, steps_s, values)
        return exact + generator.normal(0, zero) + generator.normal(0, noise, len(exact))

    speed_s, yaw_s, wheel_s, camera_s, eyes_s, controls_s = map(times, (25, 50, 50, 20, 30, 10))
    if sensors.shared_line_m:
        shared = wander(generator, len(steps_s), sensors.shared_line_memory_s / STEP_S)
        offset_m = offset_m + sensors.shared_line_m * shared
    markings = {
        Quantity.LEFT_QUALITY: np.ones(len(camera_s)),
        Quantity.RIGHT_QUALITY: np.ones(len(camera_s)),
        Quantity.LEFT_LINE_M: read(camera_s, width_m / 2 - offset_m, sensors.line_m),
        Quantity.RIGHT_LINE_M: read(camera_s, -width_m / 2 - offset_m, sensors.line_m),
    }
    shape = {
        Quantity.HEADING_RAD: read(camera_s, heading_rad, sensors.heading_rad, HEADING_ZERO_RAD),
        Quantity.CURVATURE_1PM: read(camera_s, curvature_1pm, sensors.curvature_1pm),
    }
    yaw = read(yaw_s, yaw_rate_radps, sensors.yaw_rate_radps, YAW_RATE_ZERO_RADPS)
    wheel = read(wheel_s, steering_rad, sensors.steering_rad, STEERING_ZERO_RAD)
    controls = Quantity.TURN_SIGNAL, Quantity.ASSIST_ACTIVE, Quantity.BRAKING
    return [
        Series(speed_s, {Quantity.SPEED_MPS: read(speed_s, speed_mps, SPEED_NOISE_MPS)}),
        Series(yaw_s, {Quantity.YAW_RATE_RADPS: yaw}),
        Series(wheel_s, {Quantity.STEERING_RAD: wheel}),
        Series(camera_s, markings),
        Series(camera_s, shape),
        Series(eyes_s, {Quantity.GAZE: truth.gaze[np.rint(eyes_s / STEP_S).astype(int)]}),
        Series(controls_s, dict.fromkeys(controls, np.zeros(len(controls_s)))),
    ]


def as_samples(series: list[Series], quantities: Iterable[Quantity] = Quantity) -> Samples:
    def columns() -> Iterator[Samples]:
        for times_s, readings in series:
            for quantity in sorted(readings.keys() & set(quantities)):
                column = np.empty(len(times_s), SAMPLE)
                column["time_s"], column["quantity"], column["value"] = times_s, quantity, readings[quantity]
                yield column

    samples = np.concatenate(list(columns()))
    return samples[np.argsort(samples["time_s"], kind="stable")]
