"""The learnt driver: a recurrent network that gives a Gaussian over actions."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.features import features
from lanerisk_lab.drivers.network import Layer, new_layer
from lanerisk_lab.world.cars import Action
from lanerisk_lab.world.sight import View

HIDDEN, MEMORY = 64, 16
ACTION_UNITS = np.array([1.0, 0.03], np.float32)
"""What one unit of the network's output is, in m/s² and rad/s."""


class Policy(NamedTuple):
    encoder: Layer
    gates: Layer
    recurrence: Layer
    head: Layer
    shortcut: Layer
    """Straight from features to actions, since steering is nearly linear."""
    log_spread: Array

    @property
    def inputs(self) -> int:
        return len(self.encoder.weights)

    def start(self, view: View, key: Array) -> tuple[Array, Array]:
        return jnp.zeros((len(view.speed_mps), MEMORY)), view.lidar_m

    def act(self, memory: tuple[Array, Array], view: View, key: Array) -> tuple[tuple[Array, Array], Action]:
        state, earlier_lidar_m = memory
        state, means = self._unroll(state, features(view, earlier_lidar_m)[None])
        drawn = means[0] + jnp.exp(self.log_spread) * jax.random.normal(key, means[0].shape)
        return (state, view.lidar_m), Action(*(drawn * ACTION_UNITS).T)

    def means(self, seen: Array) -> Array:
        """[step, car, action], from the features of whole episodes."""
        return self._unroll(jnp.zeros((seen.shape[1], MEMORY)), seen)[1]

    def _unroll(self, state: Array, seen: Array) -> tuple[Array, Array]:
        def gated_recurrent_unit(state: Array, given: Array) -> tuple[Array, Array]:
            new, old = jnp.split(given, 3, axis=-1), jnp.split(self.recurrence(state), 3, axis=-1)
            reset, update = jax.nn.sigmoid(new[0] + old[0]), jax.nn.sigmoid(new[1] + old[1])
            state += update * (jnp.tanh(new[2] + reset * old[2]) - state)
            return state, state

        seen = seen[..., : self.inputs]
        hidden = jnp.tanh(self.encoder(seen))
        state, states = jax.lax.scan(gated_recurrent_unit, state, self.gates(hidden))
        return state, self.head(jnp.concatenate([hidden, states], axis=-1)) + self.shortcut(seen)


def new_policy(inputs: int, generator: np.random.Generator) -> Policy:
    return Policy(
        new_layer(inputs, HIDDEN, generator),
        new_layer(HIDDEN, 3 * MEMORY, generator),
        new_layer(MEMORY, 3 * MEMORY, generator),
        new_layer(HIDDEN + MEMORY, 2, generator, scale=0.01),
        new_layer(inputs, 2, generator, scale=0.01),
        np.zeros(2, np.float32),
    )


def in_units(action: Action) -> Array:
    return jnp.stack(action, axis=-1) / ACTION_UNITS


def log_likelihood(means: Array, log_spread: Array, actions: Array) -> Array:
    return jax.scipy.stats.norm.logpdf(actions, means, jnp.exp(log_spread)).sum(axis=-1)
