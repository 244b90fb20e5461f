"""Behavioural cloning: makes the demonstrated actions likely."""

import jax
import numpy as np

from lanerisk_lab.arrays import Array, pick
from lanerisk_lab.drivers.features import ALL_FEATURES, BEND_FEATURE
from lanerisk_lab.drivers.policy import Policy, log_likelihood
from lanerisk_lab.learning.descent import Learner, descend
from lanerisk_lab.learning.steps import Steps

EPISODES, UPDATES = 32, 20
BLUR = 0.3
"""Noise on the features. Without it the network reads its last action off them, and only repeats that."""
IS_BLURRED = np.arange(ALL_FEATURES) != BEND_FEATURE


@jax.jit
def clone(learner: Learner, expert: Steps, rate: Array, key: Array) -> Learner:
    def loss(policy: Policy, key: Array) -> Array:
        choosing, blurring = jax.random.split(key)
        some = pick(expert, (slice(None), jax.random.choice(choosing, expert.seen.shape[1], (EPISODES,))))
        seen = some.seen + BLUR * IS_BLURRED * jax.random.normal(blurring, some.seen.shape)
        return -some.mean(log_likelihood(policy.means(seen), policy.log_spread, some.actions))

    return descend(learner, loss, rate, UPDATES, key)
