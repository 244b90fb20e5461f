"""One step of trust region policy optimisation (Schulman et al. 2015)."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from lanerisk_lab.arrays import Array, pick
from lanerisk_lab.drivers.policy import Policy, log_likelihood
from lanerisk_lab.learning.steps import Steps

SOLVER_STEPS, DAMPING = 10, 0.02
FISHER_EVERY = 5
"""One episode in so many shapes the trust region. All of them then check it."""
SHRINK, TRIES = 0.7, 10


def improve(policy: Policy, steps: Steps, advantages: Array, largest_kl: Array) -> Policy:
    """The longest step along the natural gradient that gains, and keeps the mean KL within its bound."""
    means, pull_back = jax.vjp(lambda policy: policy.means(steps.seen), policy)
    likelihood = log_likelihood(means, policy.log_spread, steps.actions)

    def gain(new_means: Array, log_spread: Array) -> Array:
        ratio = jnp.exp(log_likelihood(new_means, log_spread, steps.actions) - likelihood)
        return steps.mean((ratio - 1) * advantages)

    by_means, by_spread = jax.grad(gain, (0, 1))(means, policy.log_spread)
    gradient = pull_back(by_means)[0]._replace(log_spread=by_spread)
    direction = _natural(policy, pick(steps, np.s_[:, ::FISHER_EVERY]), gradient)
    longest = jnp.sqrt(2 * largest_kl / optax.tree.vdot(direction, gradient))

    def moved(tries: Array) -> Policy:
        return optax.tree.add_scale(policy, longest * SHRINK**tries, direction)

    def is_refused(tries: Array) -> Array:
        new = moved(tries)
        new_means = new.means(steps.seen)
        kl = steps.mean(_divergence(means, policy.log_spread, new_means, new.log_spread))
        return (tries < TRIES) & ~((kl <= largest_kl) & (gain(new_means, new.log_spread) > 0))

    tries = jax.lax.while_loop(is_refused, lambda tries: tries + 1, 0)
    return optax.tree.where(tries < TRIES, moved(tries), policy)


def _natural(policy: Policy, steps: Steps, gradient: Policy) -> Policy:
    """Solves F x = gradient. F is JᵀJ, where J is the Jacobian of the Gaussians in units of their spread."""
    weights = (steps.is_valid / jnp.sqrt(steps.is_valid.sum()))[..., None] / jnp.exp(policy.log_spread)
    _, push = jax.linearize(lambda new: (new.means(steps.seen) * weights, new.log_spread * 2**0.5), policy)
    pull = jax.linear_transpose(push, policy)

    def fisher_times(vector: Policy) -> Policy:
        return optax.tree.add_scale(pull(push(vector))[0], DAMPING, vector)

    return jax.scipy.sparse.linalg.cg(fisher_times, gradient, maxiter=SOLVER_STEPS)[0]


def _divergence(means: Array, log_spread: Array, new_means: Array, new_log_spread: Array) -> Array:
    squared = (jnp.exp(2 * log_spread) + (means - new_means) ** 2) / jnp.exp(2 * new_log_spread)
    return (new_log_spread - log_spread + (squared - 1) / 2).sum(axis=-1)
