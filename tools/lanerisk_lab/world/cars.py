"""Cars in the road's coordinates, and how they move."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array
from lanerisk_lab.world.roads import Road, curvature_at, pose_at, stretch

STEPS_PER_S = 10
STEP_S = 1 / STEPS_PER_S
GRIP_MPS2 = 8.0
STRONGEST_PULL_MPS2 = 4.0
TURNING_RADIUS_M = 5.0
HARD_BRAKING_MPS2 = 3.0


class Cars(NamedTuple):
    """The place is that of a car's centre, and the heading is against the road."""

    along_m: Array
    across_m: Array
    heading_rad: Array
    speed_mps: Array
    length_m: Array
    width_m: Array
    is_present: Array


class Action(NamedTuple):
    acceleration_mps2: Array
    turn_rate_radps: Array


def no_cars(*shape: int) -> Cars:
    """Empty places to fill. They have a size, so that nothing divides by zero."""
    motion, size = np.zeros((4, *shape), np.float32), np.ones((2, *shape), np.float32)
    return Cars._make([*motion, *size, np.zeros(shape, bool)])


def feasible(action: Action, speed_mps: Array) -> Action:
    """What engine, tyres and steering lock make of a wish."""
    pace_mps = jnp.abs(speed_mps)
    sharpest_radps = jnp.minimum(pace_mps / TURNING_RADIUS_M, GRIP_MPS2 / (pace_mps + 1e-6))
    return Action(
        jnp.clip(action.acceleration_mps2, -GRIP_MPS2, STRONGEST_PULL_MPS2),
        jnp.clip(action.turn_rate_radps, -sharpest_radps, sharpest_radps),
    )


def move(road: Road, cars: Cars, action: Action) -> Cars:
    """One step, by the midpoint rule."""
    travel_m = (cars.speed_mps + action.acceleration_mps2 * STEP_S / 2) * STEP_S
    curvature_1pm = curvature_at(road, cars.along_m + travel_m / 2, 0)
    turn_rad, across_m, middle_rad = action.turn_rate_radps * STEP_S, cars.across_m, cars.heading_rad
    for _ in range(2):
        forward_m = travel_m * jnp.cos(middle_rad) / stretch(curvature_1pm, across_m)
        middle_rad = cars.heading_rad + (turn_rad - curvature_1pm * forward_m) / 2
        across_m = cars.across_m + travel_m * jnp.sin(middle_rad) / 2
    bend = pose_at(road, cars.along_m + forward_m, 0).seen_from(pose_at(road, cars.along_m, 0))
    heading_rad = cars.heading_rad + turn_rad - jnp.arctan2(bend.sin, bend.cos)
    return cars._replace(
        along_m=cars.along_m + forward_m,
        across_m=2 * across_m - cars.across_m,
        heading_rad=heading_rad - 2 * jnp.pi * jnp.round(heading_rad / (2 * jnp.pi)),
        speed_mps=cars.speed_mps + action.acceleration_mps2 * STEP_S,
    )


def action_between(road: Road, before: Cars, after: Cars) -> Action:
    """What a recorded driver must have done, had the recording been made on this road."""
    bend_radps = before.speed_mps * curvature_at(road, before.along_m, before.across_m)
    return Action(
        (after.speed_mps - before.speed_mps) / STEP_S,
        (after.heading_rad - before.heading_rad) / STEP_S + bend_radps,
    )
