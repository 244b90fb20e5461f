"""Minibatch descent, for cloning, the critic and the baseline."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import optax

from lanerisk_lab.arrays import Array

_ADAM = optax.chain(optax.clip_by_global_norm(10), optax.scale_by_adam())


class Learner(NamedTuple):
    network: Any
    moments: Any


def new_learner(network: Any) -> Learner:
    return Learner(network, _ADAM.init(network))


def descend(
    learner: Learner, loss: Callable[[Any, Array], Array], rate: Array, steps: int, key: Array
) -> Learner:
    """The loss takes the network and a key, with which it draws its own minibatch."""

    def step(learner: Learner, key: Array) -> tuple[Learner, None]:
        direction, moments = _ADAM.update(jax.grad(loss)(learner.network, key), learner.moments)
        return Learner(optax.tree.add_scale(learner.network, -rate, direction), moments), None

    return jax.lax.scan(step, learner, jax.random.split(key, steps))[0]


def sampler(is_valid: Array) -> Callable[[Array, int], Array]:
    """Draws flat indices of valid entries."""
    valid, count = is_valid.ravel().nonzero(size=is_valid.size)[0], is_valid.sum()
    return lambda key, size: valid[jax.random.randint(key, (size,), 0, count)]
