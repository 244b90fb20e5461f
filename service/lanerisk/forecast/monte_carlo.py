"""Plain Monte Carlo: the forecast as one would first write it. Start reading here.

The service runs `conditional`, which estimates the same probability far more precisely. The tests hold it
to this one, and the bench times it against this one.
"""

import numpy as np

from lanerisk.driver.dynamics import Shocks, look, step
from lanerisk.driver.policy import Policy, speed_rows
from lanerisk.driver.state import DRIVER_STATE_SIZE, State
from lanerisk.forecast.types import InitialState
from lanerisk.jit.decorators import Floats, entry


def monte_carlo(
    initial: InitialState, policy: Policy, generator: np.random.Generator, trajectories: int, steps: int
) -> Floats:
    """[trajectory, step]: the offset, up to and including the step at which the car departs; then NaN."""
    mean, covariance = (
        initial.mean[:DRIVER_STATE_SIZE],
        initial.covariance[:DRIVER_STATE_SIZE, :DRIVER_STATE_SIZE],
    )
    starts = generator.multivariate_normal(mean, covariance, trajectories)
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
    for trajectory, start in enumerate(starts):
        looks_back = on_road_next[np.searchsorted(mode_bounds, generator.random())]
        noise_scale = initial.noise_scale * np.exp(initial.noise_spread * generator.standard_normal())
        away_steps = initial.attention.eyes_off_steps
        state = look(
            State(start[0], start[1], start[2], start[3], start[4], start[5]), 1.0 * (away_steps > 0)
        )
        for index in range(offsets_m.shape[1]):
            is_back = generator.random() < looks_back[min(away_steps, len(looks_back) - 1)]
            away_steps = 0 if is_back else away_steps + 1
            wheel = generator.standard_normal() if initial.loop.disturbance[2] else 0.0
            shocks = Shocks(
                generator.standard_normal(), generator.standard_normal(), generator.standard_normal(), wheel
            )
            state = step(state, initial.loop, shocks, noise_scale, 1.0 * (away_steps > 0))
            offsets_m[trajectory, index] = state.offset_m
            if abs(state.offset_m) > initial.limit_m:
                departures += 1
                break
    return departures
