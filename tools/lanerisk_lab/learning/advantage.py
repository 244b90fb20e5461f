"""Generalised advantage estimation (Schulman et al. 2016), with a learnt baseline."""

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.features import ALL_FEATURES
from lanerisk_lab.drivers.network import Layer, new_scorer, score
from lanerisk_lab.learning.descent import Learner, descend, new_learner, sampler
from lanerisk_lab.learning.steps import Steps

DISCOUNT, TRACE = 0.975, 0.93
ROWS, UPDATES, RATE = 512, 40, 1e-3
VALUE_UNIT = 1 / (1 - DISCOUNT)


def new_baseline(generator: np.random.Generator) -> Learner:
    return new_learner(new_scorer([ALL_FEATURES, 64, 64], generator))


def advantages_of(rewards: Array, values: Array, is_valid: Array) -> Array:
    """An episode is cut off rather than ended, so its last step only lends its value."""
    surprises = jnp.where(is_valid[1:], rewards[:-1] + DISCOUNT * values[1:] - values[:-1], 0)

    def back(later: Array, surprise: Array) -> tuple[Array, Array]:
        return (surprise + DISCOUNT * TRACE * later,) * 2

    last = jnp.zeros_like(values[0])
    return jnp.vstack([jax.lax.scan(back, last, surprises, reverse=True)[1], last])


def estimate(baseline: Learner, steps: Steps, rewards: Array, key: Array) -> tuple[Learner, Array]:
    """The advantages, and the baseline after learning from them."""
    values = VALUE_UNIT * score(baseline.network, steps.seen)
    advantages = advantages_of(rewards, values, steps.is_valid)
    seen, targets = steps.seen.reshape(-1, ALL_FEATURES), (values + advantages).ravel() / VALUE_UNIT
    draw = sampler(steps.is_valid)

    def loss(network: list[Layer], key: Array) -> Array:
        chosen = draw(key, ROWS)
        return ((score(network, seen[chosen]) - targets[chosen]) ** 2).mean()

    return descend(baseline, loss, RATE, UPDATES, key), advantages
