"""The lab's simulator beside highway-env's `highway-fast-v0`, in vehicle-steps a second of CPU time."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import gymnasium
import jax

from bench.figure import Figure
from lanerisk_lab.arrays import stack
from lanerisk_lab.choices import Others, RoadKind
from lanerisk_lab.drivers.catalogue import find_driver
from lanerisk_lab.study.trials import on_road
from lanerisk_lab.world.simulator import drive_all

USUAL_VEHICLES, TURNS = 21, 3


def figures() -> Iterator[Figure]:
    for vehicles, runs in (USUAL_VEHICLES, 16), (10 * USUAL_VEHICLES, 1):
        theirs = _highway_env(vehicles)
        for name in "rules", "rail-plus":
            ours = _simulator(name, vehicles, runs)
            yield _figure(f"{vehicles} vehicles, {name}", ours, theirs)
        if vehicles == USUAL_VEHICLES:
            for command_runs in 100, 1000:
                yield _figure(
                    f"All of `evaluate --runs {command_runs}`", _command(command_runs), theirs, None
                )


def _figure(measure: str, ours: float, theirs: float, target: int | None = 100) -> Figure:
    figure = Figure(measure, f"{ours:,.0f} /s", f"{theirs:,.0f} /s", f"{ours / theirs:.0f}")
    return figure._replace(target=str(target), met=ours / theirs >= target) if target else figure


def _highway_env(vehicles: int) -> float:
    """Each of the five inner steps of its `step` counts, and its resets are not timed."""
    world = gymnasium.make("highway_env:highway-fast-v0", config={"vehicles_count": vehicles - 1})
    inner, rates = world.unwrapped, []
    for turn in range(TURNS):
        world.reset(seed=turn)
        moved, spent_s = 0, 0.0
        while spent_s < 2:
            began_s = time.process_time()
            _, _, is_crashed, is_over, _ = world.step(1)
            spent_s += time.process_time() - began_s
            moved += len(inner.road.vehicles) * inner.config["simulation_frequency"]
            if is_crashed or is_over:
                world.reset()
        rates.append(moved / spent_s)
    return max(rates)


def _simulator(name: str, vehicles: int, runs: int) -> float:
    """Compiled already. Every vehicle's whole view is computed and kept."""
    trial = on_road(RoadKind.CURVES, 200, vehicles, Others.POLICY, 50, runs, 7)
    driver, scenes, times_s = find_driver(name).driver, stack(list(trial.scenes)), []
    for turn in range(1 + TURNS):
        began_s = time.process_time()
        jax.block_until_ready(drive_all(driver, scenes, jax.random.key(turn), vehicles, trial.steps))
        times_s.append(time.process_time() - began_s)
    return vehicles * runs * trial.steps / min(times_s)


def _command(runs: int) -> float:
    """By the wall clock, with starting and compiling."""
    command = f"evaluate --policy rail-plus --road oval --vehicles {USUAL_VEHICLES} --runs {runs}"
    began_s = time.perf_counter()
    subprocess.run(
        [Path(sys.executable).with_name("lanerisk-lab"), *command.split()], check=True, capture_output=True
    )
    return USUAL_VEHICLES * runs * 500 / (time.perf_counter() - began_s)
