"""How a driver does in a trial."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from math import ceil
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array, as_numpy, pick, stack
from lanerisk_lab.choices import Others
from lanerisk_lab.drivers.rules import Rules
from lanerisk_lab.drivers.wrappers import Among
from lanerisk_lab.study.trials import Trial
from lanerisk_lab.world.cars import HARD_BRAKING_MPS2, STEP_S, STEPS_PER_S
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.simulator import Driver, Run, Scene, drive, watch

BATCH_CARS = 64
ERROR_STEP = 5 * STEPS_PER_S


class Measures(NamedTuple):
    collision_rate: float
    off_road_rate: float
    hard_brake_rate: float
    mean_speed_mps: float
    survival_rate: float
    mean_time_on_road_s: float
    position_error_m: float | None
    """Root mean square against the recording after 5 s, where there is one."""
    lane_error_m: float | None
    """The part of it across the road."""
    vehicles: int


class _Tally(NamedTuple):
    """[car]"""

    steps: Array
    colliding: Array
    off_road: Array
    braking: Array
    speeds_mps: Array
    steps_on_road: Array
    miss_along_m: Array
    miss_across_m: Array


def measure(driver: Driver, trial: Trial, seed: int) -> Measures:
    def tallies() -> Iterator[_Tally]:
        runs, size = enumerate(trial.scenes), ceil(BATCH_CARS / trial.cars)
        while batch := list(islice(runs, size)):
            numbers, scenes = stack(batch + batch[:1] * (size - len(batch)))  # one shape compiles once
            found = as_numpy(_try_all(driver, scenes, seed, numbers, trial.others, trial.steps))
            yield from (pick(found, run) for run in range(len(batch)))

    return _summed(tallies())


def measure_recordings(recordings: list[Recording]) -> Measures:
    """The recorded drivers themselves."""
    found = _summed(_watch(recording.scene) for recording in recordings)
    return found._replace(position_error_m=None, lane_error_m=None)


@partial(jax.jit, static_argnames=("others", "steps"))
def _try_all(driver: Driver, scenes: Scene, seed: int, numbers: Array, others: Others, steps: int) -> _Tally:
    keys = jax.vmap(partial(jax.random.fold_in, jax.random.key(seed)))(numbers)
    return jax.vmap(lambda scene, key: _try(driver, scene, key, others, steps))(scenes, keys)


def _try(driver: Driver, scene: Scene, key: Array, others: Others, steps: int) -> _Tally:
    recorded_steps, cars = scene.cars.is_present.shape
    if others == Others.REPLAY:  # the traffic ends with the recording, so the test does too
        run = drive(driver, scene, key, 1, min(steps, recorded_steps))
        return _tally(run, scene, scene.cars.is_present[:steps, :1])
    if others == Others.RULES:
        run = pick(drive(Among(driver, Rules()), scene, key, cars, steps), np.s_[:, :1])
    else:
        run = drive(driver, scene, key, cars, steps)
    return _tally(run, scene, run.cars.is_present)


@jax.jit
def _watch(scene: Scene) -> _Tally:
    run = watch(scene, scene.cars.is_present.shape[1])
    return _tally(run, scene, run.cars.is_present)


def _tally(run: Run, scene: Scene, is_counted: Array) -> _Tally:
    is_braking = run.action.acceleration_mps2 < -HARD_BRAKING_MPS2
    was_never_off = jnp.cumsum(run.view.is_off_road & is_counted, axis=0) == 0
    counted = 1, run.view.is_colliding, run.view.is_off_road, is_braking, run.cars.speed_mps, was_never_off
    misses = jnp.full((2, is_counted.shape[1]), jnp.nan)
    if min(len(is_counted), len(scene.cars.is_present)) > ERROR_STEP:
        own, real = pick((run.cars, scene.cars), np.s_[ERROR_STEP, : is_counted.shape[1]])
        misses = jnp.stack([own.along_m - real.along_m, own.across_m - real.across_m])
        misses = jnp.where(real.is_present & own.is_present, misses, jnp.nan)
    return _Tally(*(jnp.where(is_counted, values, 0).sum(axis=0) for values in counted), *misses)


def _summed(tallies: Iterable[_Tally]) -> Measures:
    cars = jax.tree.map(lambda *parts: np.concatenate(parts, dtype=float), *map(as_numpy, tallies))
    cars = pick(cars, cars.steps > 0)

    def error(misses_m: Array) -> float | None:
        known_m = misses_m[np.isfinite(misses_m)]
        return float(np.sqrt(np.mean(known_m**2))) if len(known_m) else None

    totals = cars.colliding, cars.off_road, cars.braking, cars.speeds_mps
    collision_rate, off_road_rate, hard_brake_rate, speed_mps = np.sum(totals, axis=1) / cars.steps.sum()
    return Measures(
        float(collision_rate),
        float(off_road_rate),
        float(hard_brake_rate),
        float(speed_mps),
        float(np.mean(cars.off_road == 0)),
        float(np.mean(cars.steps_on_road) * STEP_S),
        error(np.hypot(cars.miss_along_m, cars.miss_across_m)),
        error(cars.miss_across_m),
        len(cars.steps),
    )
