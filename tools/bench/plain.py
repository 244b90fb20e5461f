"""The baseline: count departures among plain trajectories, in the numba loop that one would write first."""

from collections.abc import Callable

import numba
import numpy as np

from lanerisk.model.compiled import Floats
from lanerisk.model.dynamics import STEPS_PER_S, car_step
from lanerisk.model.parameters import Model
from lanerisk.model.policy import TABULATED_GLANCE_STEPS, Policy, on_road_next_at, steering_at


def plain_estimator(model: Model, policy: Policy, situation: Floats) -> Callable[[], float]:
    """Each call is one estimate. The policy is looked up here, outside the timed part."""
    speed, curvature, y, heading, steering, believed_y, believed_heading, eyes_off_s, width = situation[:9]
    (gains, sigma), noise = steering_at(policy, speed), model.noise
    arguments = (
        np.random.default_rng(0),
        *car_step(speed, model.steering_gain),
        gains,
        sigma,
        (noise.offset_m, noise.heading_rad, noise.steering_rad),
        np.array([on_road_next_at(policy, speed, 0, d) for d in range(TABULATED_GLANCE_STEPS + 1)]),
        (y, heading, steering - curvature / model.steering_gain, believed_y, believed_heading),
        round(eyes_off_s * STEPS_PER_S),
        (width - 1.8) / 2,
    )
    return lambda: _count_departures(*arguments)


@numba.njit(fastmath=True)
def _count_departures(
    generator: np.random.Generator,
    a: Floats,
    b: Floats,
    gains: Floats,
    sigma: float,
    noise: Floats,
    on_road_next: Floats,
    start: Floats,
    eyes_off_steps: int,
    limit_m: float,
) -> float:
    departures = 0
    for _ in range(100):
        y, heading, steering, believed_y, believed_heading = start
        away = eyes_off_steps
        for _ in range(125):
            u = gains[0] * believed_y + gains[1] * believed_heading + gains[2] * steering
            u += sigma * generator.standard_normal()
            away = 0 if generator.random() < on_road_next[min(away, len(on_road_next) - 1)] else away + 1
            sideways, turn = a[0][2] * steering + b[0] * u, a[1][2] * steering + b[1] * u
            y += a[0][1] * heading + sideways + noise[0] * generator.standard_normal()
            heading += turn + noise[1] * generator.standard_normal()
            steering += b[2] * u
            if noise[2]:
                steering += noise[2] * generator.standard_normal()
            if away:
                believed_y += a[0][1] * believed_heading + sideways
                believed_heading += turn
            else:
                believed_y, believed_heading = y, heading
            if abs(y) > limit_m:
                departures += 1
                break
    return departures / 100
