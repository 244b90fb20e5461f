"""Recordings of the rule-based driver, where there is no real traffic."""

import jax
import numpy as np

from lanerisk_lab.arrays import as_numpy
from lanerisk_lab.drivers.rules import Rules
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.roads import US101_LANES, straight
from lanerisk_lab.world.scenes import traffic
from lanerisk_lab.world.simulator import Scene, drive


def played_out(start: Scene, steps: int, generator: np.random.Generator) -> Scene:
    key, count = jax.random.key(generator.integers(2**31)), start.cars.is_present.shape[1]
    return start._replace(cars=as_numpy(drive(Rules(), start, key, count, steps).cars))


def rule_recordings(seed: int) -> list[Recording]:
    """From slow traffic to brisk."""
    generator, road = np.random.default_rng(seed), straight(US101_LANES)
    starts = [traffic(road, 40, generator, speed_mps) for speed_mps in np.linspace(8, 18, 12)]
    return [
        Recording(f"rules-{seed}@{number}", played_out(start, 200, generator), frozenset())
        for number, start in enumerate(starts)
    ]
