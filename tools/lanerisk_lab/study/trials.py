"""The situations in which drivers are tested."""

from collections.abc import Iterable
from itertools import chain, cycle, islice
from math import ceil
from typing import NamedTuple

import numpy as np

from lanerisk.errors import InputError
from lanerisk_lab.choices import Others, RoadKind
from lanerisk_lab.drivers.stand_ins import played_out
from lanerisk_lab.world import roads
from lanerisk_lab.world.cars import STEPS_PER_S
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.scenes import around, padded, room_for, traffic
from lanerisk_lab.world.simulator import Scene

LANES = 3
FASTEST_MPS = 50


class Trial(NamedTuple):
    """Unless the policy has them all, only the first car of each scene is tested."""

    scenes: Iterable[Scene]
    """Of one shape, so that they share their compiled code, and made as they are needed."""
    cars: int
    others: Others
    steps: int


def make_road(kind: RoadKind, radius_m: float, seconds: float, generator: np.random.Generator) -> roads.Road:
    if kind == RoadKind.CURVES:
        return roads.curves(LANES, radius_m, roads.STRAIGHT_M + round(FASTEST_MPS * seconds), generator)
    return roads.oval(LANES, radius_m) if kind == RoadKind.OVAL else roads.straight(roads.US101_LANES)


def on_road(
    kind: RoadKind, radius_m: float, vehicles: int, others: Others, seconds: float, runs: int, seed: int
) -> Trial:
    """In generated traffic. What is replayed is a recording of the rule-based driver."""
    generator, steps = np.random.default_rng(seed), round(seconds * STEPS_PER_S)

    def scene() -> Scene:
        road = make_road(kind, radius_m, seconds, generator)
        if vehicles > (room := room_for(road)):
            raise InputError(f"This oval has room for {room:.0f} vehicles. Give a larger --radius-m.")
        start = traffic(road, vehicles, generator)
        return played_out(start, steps, generator) if others == Others.REPLAY else start

    return Trial((scene() for _ in range(runs)), vehicles, others, steps)


def on_recordings(
    recordings: list[Recording], vehicles: int | None, others: Others, seconds: float, runs: int, seed: int
) -> Trial:
    """Each scene equally often, from its start, with the vehicles nearest to one of its cars."""
    generator, presences = np.random.default_rng(seed), [one.scene.cars.is_present for one in recordings]
    most = max(present.shape[1] if others == Others.REPLAY else present[0].sum() for present in presences)
    shape = max(map(len, presences)), min(vehicles or most, most)

    def scenes(recording: Recording) -> Iterable[Scene]:
        present = generator.permutation(np.flatnonzero(recording.scene.cars.is_present[0]))
        for car in islice(cycle(present), ceil(runs / len(recordings))):
            road, cars = around(recording.scene, 0, car)
            yield Scene(road, padded(cars, *shape))

    return Trial(chain.from_iterable(map(scenes, recordings)), shape[1], others, round(seconds * STEPS_PER_S))
