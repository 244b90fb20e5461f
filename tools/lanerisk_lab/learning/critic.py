"""The Wasserstein critic, kept 1-Lipschitz by a gradient penalty (Gulrajani et al. 2017)."""

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.features import BEND_FEATURE, BEND_UNIT_RADPS, PAPER_FEATURES
from lanerisk_lab.drivers.network import Layer, new_scorer, score
from lanerisk_lab.drivers.policy import ACTION_UNITS
from lanerisk_lab.learning.descent import Learner, descend, new_learner, sampler
from lanerisk_lab.learning.steps import Steps

ROWS, UPDATES, RATE, STIFFNESS = 256, 20, 5e-4, 10


def new_critic(generator: np.random.Generator) -> Learner:
    return new_learner(new_scorer([PAPER_FEATURES + 2, 64, 64], generator))


def humanness(critic: Learner, steps: Steps) -> Array:
    return score(critic.network, _judged(steps.seen, steps.actions))


def train_critic(critic: Learner, expert: Steps, own: Steps, key: Array) -> Learner:
    samplers = sampler(expert.is_valid), sampler(own.is_valid)

    def rows(steps: Steps, chosen: Array) -> Array:
        return _judged(*(leaf.reshape(-1, leaf.shape[-1])[chosen] for leaf in (steps.seen, steps.actions)))

    def loss(network: list[Layer], key: Array) -> Array:
        keys = jax.random.split(key, 3)
        real, fake = rows(expert, samplers[0](keys[0], ROWS)), rows(own, samplers[1](keys[1], ROWS))
        between = fake + jax.random.uniform(keys[2], (ROWS, 1)) * (real - fake)
        slopes = jax.grad(lambda rows: score(network, rows).sum())(between)
        excess = jax.nn.relu(jnp.sqrt((slopes**2).sum(axis=-1) + 1e-9) - 1)
        return (score(network, fake) - score(network, real) + STIFFNESS * excess**2).mean()

    return descend(critic, loss, RATE, UPDATES, key)


def _judged(seen: Array, actions: Array) -> Array:
    """Steering counts beyond what the bend needs, so that drivers are compared and not their roads."""
    bend = seen[..., BEND_FEATURE] * BEND_UNIT_RADPS / ACTION_UNITS[1]
    seen = seen[..., :PAPER_FEATURES].at[..., BEND_FEATURE].set(0)
    return jnp.concatenate([seen, actions.at[..., 1].add(-bend).clip(-8, 8)], axis=-1)
