"""Plain Monte Carlo: the forecast as one would first write it. Start reading here.

The service runs `conditional`, which estimates the same probability far more precisely. The tests hold it
to this one, and the bench times it against this one.
"""

import numpy as np

from lanerisk.driver.bank import with_gains
from lanerisk.driver.dynamics import Shocks, look, step
from lanerisk.driver.policy import Policy, speed_rows
from lanerisk.driver.state import (
    DRIVER_STATE_SIZE,
    HEADING,
    HEADING_ERROR,
    LANE_WIDTH,
    OFFSET,
    OFFSET_ERROR,
    State,
)
from lanerisk.forecast.types import InitialState
from lanerisk.jit.decorators import Floats, entry


def monte_carlo(
    initial: InitialState, policy: Policy, generator: np.random.Generator, trajectories: int, steps: int
) -> Floats:
    """[trajectory, step]: the offset, up to and including the step at which the car departs; then NaN."""
    starts = generator.multivariate_normal(initial.mean, initial.covariance, trajectories)
    offsets_m = np.full((trajectories, steps), np.nan)
    count_departures(
        offsets_m,
        starts,
        initial,
        policy.on_road_next[speed_rows(np.array(initial.loop.speed_mps))],
        generator,
    )
    return offsets_m


@entry
def count_departures(
    offsets_m: Floats,
    starts: Floats,
    initial: InitialState,
    on_road_next: Floats,
    generator: np.random.Generator,
) -> int:
    """Rolls out from each start. The gaze must be known; `on_road_next` is the policy's, at this speed."""
    departures, mode_bounds = 0, np.cumsum(initial.attention.mode_chances[: len(on_road_next) - 1])
    member_bounds = np.cumsum(initial.drivers.weight[:-1])
    for trajectory, start in enumerate(starts):
        looks_back = on_road_next[np.searchsorted(mode_bounds, generator.random())]
        noise_scale, loop = np.exp(initial.noise_spread * generator.standard_normal()), initial.loop
        y, heading, steering, error_m, error_rad, preferred_m = start[:DRIVER_STATE_SIZE]
        effort = generator.random() if len(initial.drivers) else 1.0
        if len(initial.drivers):
            driver = initial.drivers[np.searchsorted(member_bounds, generator.random())]
            factor = 1 + initial.effort.urgency * effort**2
            loop = with_gains(loop, (factor * driver.gains[0], factor * driver.gains[1], driver.gains[2]))
            noise_scale, preferred_m = noise_scale * driver.noise_scale, driver.preferred_m
        wider_m = start[LANE_WIDTH] - initial.mean[LANE_WIDTH]
        lapse_steps, away_steps = 0, initial.attention.eyes_off_steps
        if effort < initial.effort.lapse_chance:
            lapse_steps = 1 + round(initial.effort.lapse_steps * generator.standard_exponential())
            error_m += initial.mean[OFFSET] - preferred_m - initial.mean[OFFSET_ERROR]
            error_rad += initial.mean[HEADING] - initial.mean[HEADING_ERROR]
        state = State(y, heading, steering, error_m, error_rad, preferred_m)
        state = look(state, 1.0 * (away_steps > 0 or lapse_steps > 0))
        for index in range(offsets_m.shape[1]):
            is_back = generator.random() < looks_back[min(away_steps, len(looks_back) - 1)]
            away_steps = 0 if is_back else away_steps + 1
            wheel = generator.standard_normal() if initial.loop.disturbance[2] else 0.0
            shocks = Shocks(
                generator.standard_normal(), generator.standard_normal(), generator.standard_normal(), wheel
            )
            state = step(state, loop, shocks, noise_scale, 1.0 * (away_steps > 0 or lapse_steps > index + 1))
            offsets_m[trajectory, index] = state.offset_m
            if abs(state.offset_m) > initial.limit_m + wider_m / 2:
                departures += 1
                break
    return departures
