"""The paper's experiments."""

import operator
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from lanerisk_lab.choices import OVAL_RADIUS_M, ROAD_S, SCENE_S, TIGHT_RADIUS_M, TRAFFIC, Others, RoadKind
from lanerisk_lab.drivers.catalogue import Entry
from lanerisk_lab.study.measures import Measures, measure, measure_recordings
from lanerisk_lab.study.trials import Trial, on_recordings, on_road
from lanerisk_lab.world.recordings import Recording

SINGLE, MULTI = "US-101, one agent among replayed traffic", "US-101, every vehicle an agent"
NEIGHBOURS = 0, 1, 2, 5, 10, 20
RECORDED = "recorded"
ROADS = {
    "Oval, alone": (RoadKind.OVAL, OVAL_RADIUS_M, 1),
    "Oval, in traffic": (RoadKind.OVAL, OVAL_RADIUS_M, TRAFFIC),
    "Tight oval, alone": (RoadKind.OVAL, TIGHT_RADIUS_M, 1),
    "Tight oval, in traffic": (RoadKind.OVAL, TIGHT_RADIUS_M, TRAFFIC),
    "Curves, in traffic": (RoadKind.CURVES, OVAL_RADIUS_M, TRAFFIC),
}


class Result(NamedTuple):
    experiment: str
    driver: str
    seeds: list[Measures]


def thinned(others: Others, neighbours: int) -> str:
    return f"US-101, {neighbours} others driven by the {others}"


def experiments(recordings: list[Recording], runs: int) -> dict[str, Callable[[int], Trial]]:
    """Each makes its trial from a seed. One car a run gives little, so those have more runs."""
    recorded = partial(on_recordings, recordings)
    return {
        SINGLE: partial(recorded, None, Others.REPLAY, SCENE_S, 10 * runs),
        MULTI: partial(recorded, None, Others.POLICY, SCENE_S, runs),
        **{
            thinned(others, count): partial(recorded, 1 + count, others, ROAD_S, 2 * runs)
            for others in (Others.RULES, Others.POLICY)
            for count in NEIGHBOURS
        },
        **{
            name: partial(
                on_road, kind, radius_m, cars, Others.POLICY, ROAD_S, runs * (10 if cars == 1 else 1)
            )
            for name, (kind, radius_m, cars) in ROADS.items()
        },
    }


def run_study(
    entries: list[Entry], recordings: list[Recording], seeds: int, runs: int, advance: Callable[[float], None]
) -> list[Result]:
    """`advance` is given each finished share of the work."""
    makers = experiments(recordings, runs)

    def run(name: str, entry: Entry) -> Result:
        found = [measure(entry.driver, makers[name](seed), seed) for seed in range(seeds)]
        return Result(name, entry.name, found)

    # By driver first, so that two threads seldom wait for the same code to compile.
    jobs = [partial(run, name, entry) for entry in entries for name in makers]
    results = [Result(SINGLE, RECORDED, [measure_recordings(recordings)])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(operator.call, jobs):
            results.append(result)
            advance(1 / len(jobs))
    return results
