"""What each sensor should read, given the belief and how long ago it measured."""

from lanerisk.model.belief import (
    CURVATURE,
    HEADING_ZERO,
    SIZE,
    STEERING_RATE,
    STEERING_SCALE,
    STEERING_ZERO,
    WIDTH,
    YAW_RATE_ZERO,
    Process,
)
from lanerisk.model.compiled import Record, kernel
from lanerisk.model.dynamics import STEP_S
from lanerisk.model.parameters import Sensors
from lanerisk.model.trajectory import HEADING, OFFSET, STEERING

LEFT_LINE, RIGHT_LINE, HEADING_SENSOR, CURVATURE_SENSOR, STEERING_SENSOR, YAW_RATE_SENSOR = range(6)
SENSOR_COUNT = 6


def sensor_spreads(sensors: Sensors) -> tuple[float, ...]:
    """Each sensor's standard deviation, in the order above."""
    line_m = sensors.line_m
    return (
        line_m,
        line_m,
        sensors.heading_rad,
        sensors.curvature_1pm,
        sensors.steering_rad,
        sensors.yaw_rate_radps,
    )


@kernel
def expect_reading(
    belief: Record, process: Process, sensor: int, speed_mps: float, age_s: float, tremor_radps: float
) -> tuple[float, float]:
    """Sets the belief's sensitivity. Returns the expected reading, and the variance that its age adds."""
    h, gain, steps = belief.sensitivity, process.steering_gain, age_s / STEP_S
    for variable in range(SIZE):
        h[variable] = 0.0
    travel_m, rate_s = speed_mps * age_s, min(age_s, STEP_S)
    offset_noise, heading_noise, wheel_noise = process.disturbance
    wheel_variance = wheel_noise**2 * steps + (tremor_radps * STEP_S) ** 2 * max(steps - 1, 0.0)

    if sensor <= RIGHT_LINE:
        h[WIDTH] = 0.5 if sensor == LEFT_LINE else -0.5
        h[OFFSET], h[HEADING], h[STEERING] = -1.0, travel_m, -gain * travel_m**2 / 2
        variance = steps * (offset_noise**2 + (travel_m * heading_noise) ** 2 / 3)
    elif sensor == HEADING_SENSOR:
        h[HEADING], h[STEERING], h[HEADING_ZERO] = 1.0, -gain * travel_m, 1.0
        variance = steps * heading_noise**2
    elif sensor == CURVATURE_SENSOR:
        h[CURVATURE], variance = 1.0, 0.0
    else:
        scale = belief.state[STEERING_SCALE] if sensor == STEERING_SENSOR else gain * speed_mps
        h[STEERING], h[STEERING_RATE], h[CURVATURE] = scale, -scale * rate_s, scale / gain
        h[STEERING_ZERO if sensor == STEERING_SENSOR else YAW_RATE_ZERO] = 1.0
        variance = scale**2 * wheel_variance

    reading = 0.0
    for variable in range(SIZE):
        reading += h[variable] * belief.state[variable]
    if sensor == STEERING_SENSOR:  # the one product of two unknowns, linearised
        h[STEERING_SCALE] = (reading - belief.state[STEERING_ZERO]) / belief.state[STEERING_SCALE]
    return reading, variance
