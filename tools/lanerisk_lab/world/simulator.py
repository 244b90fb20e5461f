"""Drives scenes at 10 Hz."""

from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array, pick
from lanerisk_lab.world.cars import Action, Cars, action_between, feasible, move
from lanerisk_lab.world.roads import Road
from lanerisk_lab.world.sight import View, look


class Scene(NamedTuple):
    road: Road
    cars: Cars
    """[step, car]: a recording, or only its first step."""


class Driver(Protocol):
    """A tuple of arrays that drives many cars, each by its own view and memory."""

    def start(self, view: View, key: Array) -> Any:
        """The first memory."""

    def act(self, memory: Any, view: View, key: Array) -> tuple[Any, Action]: ...


class Run(NamedTuple):
    """[step, agent]"""

    cars: Cars
    view: View
    wish: Action
    action: Action


@partial(jax.jit, static_argnames=("agents", "steps"))
def drive(driver: Driver, scene: Scene, key: Array, agents: int, steps: int) -> Run:
    """The driver takes over the first cars, for good. The others are replayed while they are recorded."""
    recording = scene.cars

    def step(state: tuple[Cars, Any], now: Array) -> tuple[tuple[Cars, Any], Run]:
        cars, memory = state
        replayed = pick(recording, (now, slice(agents, None)))
        replayed = replayed._replace(is_present=replayed.is_present & (now < len(recording.is_present)))
        view = look(scene.road, jax.tree.map(jnp.append, cars, replayed), agents)
        memory, wish = driver.act(memory, view, jax.random.fold_in(key, now))
        action = feasible(wish, cars.speed_mps)
        return (move(scene.road, cars, action), memory), Run(cars, view, wish, action)

    first = pick(recording, 0)
    memory = driver.start(look(scene.road, first, agents), jax.random.fold_in(key, steps))
    return jax.lax.scan(step, (pick(first, slice(agents)), memory), jnp.arange(steps))[1]


@partial(jax.jit, static_argnames=("agents", "steps"))
def drive_all(driver: Driver, scenes: Scene, key: Array, agents: int, steps: int) -> Run:
    """[step, scene, agent], from a stack of scenes."""
    keys = jax.random.split(key, len(scenes.road.lanes))
    return jax.vmap(lambda scene, key: drive(driver, scene, key, agents, steps), out_axes=1)(scenes, keys)


def first_step_off_road(run: Run) -> int:
    """Of a run of one car, or the run's length if it never left."""
    return int(np.append(run.view.is_off_road, True).argmax())


def watch(scene: Scene, agents: int) -> Run:
    """What the first cars of a recording saw and did."""
    views = jax.lax.map(lambda cars: look(scene.road, cars, agents), pick(scene.cars, np.s_[:-1]))
    before, after = (pick(scene.cars, (part, slice(agents))) for part in np.s_[:-1, 1:])
    action = action_between(scene.road, before, after)
    return Run(before._replace(is_present=before.is_present & after.is_present), views, action, action)
