"""Draws the scenes that a learner watches and those that it practises in."""

import jax
import numpy as np

from lanerisk_lab.arrays import stack
from lanerisk_lab.learning.recipes import Stage
from lanerisk_lab.learning.steps import Steps, steps_of
from lanerisk_lab.world.cars import GRIP_MPS2
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.roads import Road, curves, straight
from lanerisk_lab.world.scenes import around, padded, traffic
from lanerisk_lab.world.simulator import Scene, watch

PLACES = 40
"""The nearest cars, which are all that an episode keeps."""
WATCHED = Stage(1, agents=16, scenes=256, steps=60)
ROAD_M = 1000
TIGHTEST_M, TIGHTEST_SHOWN_M = 20, 40
TIGHTEST_FOR_RECORDED_M = 80
"""Recorded cars stand so close that the inside of a tighter bend would push them together."""


def demonstrations(recordings: list[Recording], varies_roads: bool, generator: np.random.Generator) -> Steps:
    scenes = [_recorded(recordings, WATCHED, generator) for _ in range(WATCHED.scenes)]
    if varies_roads:
        scenes = [
            scene._replace(road=_any_road(scene.road.lanes, TIGHTEST_SHOWN_M, generator)) for scene in scenes
        ]
    return _watch(stack(scenes))


def practice(
    recordings: list[Recording], stage: Stage, varies_roads: bool, generator: np.random.Generator
) -> Scene:
    def draw(number: int) -> Scene:
        if varies_roads and number % 2:
            speed_mps, lanes = generator.uniform(7, 21), int(generator.integers(1, 6))
            road = _any_road(lanes, max(TIGHTEST_M, speed_mps**2 / GRIP_MPS2), generator)
            count = int(generator.choice([stage.agents // 4, stage.agents, stage.agents]))
            cars = traffic(road, count, generator, speed_mps).cars
            return Scene(road, padded(cars, 1, stage.agents))
        road, cars = _recorded(recordings, stage, generator)
        if varies_roads:
            road = _any_road(road.lanes, TIGHTEST_FOR_RECORDED_M, generator)
        return Scene(road, cars)

    return stack([draw(number) for number in range(stage.scenes)])


def _any_road(lanes: int, radius_m: float, generator: np.random.Generator) -> Road:
    if generator.random() < 0.25:
        return straight(lanes, ROAD_M)
    return curves(lanes, radius_m * 2 ** generator.random(), ROAD_M, generator)


def _recorded(recordings: list[Recording], stage: Stage, generator: np.random.Generator) -> Scene:
    """Around a car of the first part of a scene, since its recording has to last a while."""
    scene = recordings[generator.integers(len(recordings))].scene
    is_present = scene.cars.is_present
    starts = np.argwhere(is_present[: len(is_present) // 2])
    step, car = starts[generator.choice(len(starts))]
    shape = (stage.steps, PLACES) if stage.is_replaying else (1, stage.agents)
    return Scene(scene.road, padded(around(scene, step, car).cars, *shape))


@jax.jit
def _watch(scenes: Scene) -> Steps:
    run = jax.vmap(lambda scene: watch(scene, WATCHED.agents), out_axes=1)(scenes)
    return steps_of(run.view, run.action, run.cars.is_present & run.cars.is_present[0])
