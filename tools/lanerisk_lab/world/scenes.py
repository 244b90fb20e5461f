"""Makes scenes up, and cuts episodes from them."""

import numpy as np

from lanerisk_lab.arrays import pick
from lanerisk_lab.world.cars import Cars, no_cars
from lanerisk_lab.world.roads import LANE_WIDTH_M, STRAIGHT_M, Road
from lanerisk_lab.world.simulator import Scene

FRONT_M = STRAIGHT_M - 60
ROW_M = 28.0
TRAFFIC_MPS = 13.0
"""The mean speed in the US-101 scenes."""


def room_for(road: Road) -> float:
    """How many cars `traffic` can place."""
    return road.lanes * np.floor(road.lap_m / ROW_M)


def traffic(road: Road, count: int, generator: np.random.Generator, speed_mps: float = TRAFFIC_MPS) -> Scene:
    """Cars in loose rows, which end before the oval's first bend."""
    lanes = int(road.lanes)
    places = int(min(max(1.25 * count, lanes), room_for(road)))
    row, lane = np.divmod(generator.permutation(places)[:count], lanes)
    cars = Cars(
        FRONT_M - ROW_M * (row + generator.uniform(0, 0.4, count)),
        (lane + 0.5) * LANE_WIDTH_M - road.half_width_m + generator.normal(0, 0.25, count),
        generator.normal(0, 0.005, count),
        speed_mps * generator.uniform(0.88, 1.12, count),
        generator.uniform(4, 5.5, count),
        generator.uniform(1.7, 2.1, count),
        np.ones(count, bool),
    )
    return Scene(road, padded(pick(cars, None), 1, count))


def padded(cars: Cars, steps: int, count: int) -> Cars:
    """Cut or filled to one shape, so that scenes can be stacked."""
    filled, kept = no_cars(steps, count), pick(cars, np.s_[:steps, :count])
    for target, source in zip(filled, kept, strict=True):
        target[: source.shape[0], : source.shape[1]] = source
    return filled


def around(scene: Scene, step: int, car: int) -> Scene:
    """From a step on: that car first, then those present by their distance, then those that come later."""
    now = pick(scene.cars, step)
    distance_m = np.hypot(now.along_m - now.along_m[car], now.across_m - now.across_m[car])
    order = np.argsort(np.where(now.is_present, distance_m, np.inf), kind="stable")
    return Scene(scene.road, pick(scene.cars, np.s_[step:, order]))
