"""Drivers made from other drivers."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from lanerisk_lab.arrays import Array
from lanerisk_lab.world.cars import Action
from lanerisk_lab.world.sight import View
from lanerisk_lab.world.simulator import Driver


class Among(NamedTuple):
    """One driver has the first car, and another all the rest."""

    first: Driver
    rest: Driver

    def start(self, view: View, key: Array) -> Any:
        return self.first.start(view, key), self.rest.start(view, key)

    def act(self, memory: Any, view: View, key: Array) -> tuple[Any, Action]:
        own_memory, own = self.first.act(memory[0], view, key)
        their_memory, theirs = self.rest.act(memory[1], view, jax.random.fold_in(key, 1))
        return (own_memory, their_memory), jax.tree.map(lambda a, b: b.at[0].set(a[0]), own, theirs)


class Glancing(NamedTuple):
    """While it looks away, the driver goes on acting on its last view."""

    driver: Driver
    is_away: Array
    """[step]"""

    def start(self, view: View, key: Array) -> Any:
        return 0, view, self.driver.start(view, key)

    def act(self, memory: Any, view: View, key: Array) -> tuple[Any, Action]:
        step, last_view, inner = memory
        view = jax.tree.map(lambda old, new: jnp.where(self.is_away[step], old, new), last_view, view)
        inner, action = self.driver.act(inner, view, key)
        return (step + 1, view, inner), action


class Cruising(NamedTuple):
    """Cruise control holds the starting speed, and the driver only steers."""

    driver: Driver

    def start(self, view: View, key: Array) -> Any:
        return self.driver.start(view, key)

    def act(self, memory: Any, view: View, key: Array) -> tuple[Any, Action]:
        memory, action = self.driver.act(memory, view, key)
        return memory, action._replace(acceleration_mps2=jnp.zeros_like(view.speed_mps))
