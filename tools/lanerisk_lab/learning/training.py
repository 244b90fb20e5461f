"""The one training loop."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.policy import Policy, new_policy
from lanerisk_lab.learning import episodes
from lanerisk_lab.learning.advantage import estimate, new_baseline
from lanerisk_lab.learning.cloning import clone
from lanerisk_lab.learning.critic import humanness, new_critic, train_critic
from lanerisk_lab.learning.descent import Learner, new_learner
from lanerisk_lab.learning.penalties import Penalty
from lanerisk_lab.learning.recipes import PENALTY_R, Recipe, Stage
from lanerisk_lab.learning.steps import Steps, steps_of
from lanerisk_lab.learning.trpo import improve
from lanerisk_lab.world.cars import HARD_BRAKING_MPS2
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.simulator import Scene, drive_all

CLONING_RATE, LARGEST_KL = 1e-2, 0.02


class State(NamedTuple):
    actor: Learner
    critic: Learner
    baseline: Learner

    @property
    def policy(self) -> Policy:
        return self.actor.network


def new_state(recipe: Recipe, seed: int) -> State:
    generator = np.random.default_rng(seed)
    return State(
        new_learner(new_policy(recipe.inputs, generator)), new_critic(generator), new_baseline(generator)
    )


def train(
    recipe: Recipe, recordings: list[Recording], seed: int, state: State, done: int = 0
) -> Iterator[tuple[State, dict[str, Array]]]:
    """The state after each round, and how the round went. A round's luck depends on its number alone."""
    expert = episodes.demonstrations(recordings, recipe.varies_roads, np.random.default_rng(seed))
    rounds = [(stage, turn) for stage in recipe.stages for turn in range(stage.rounds)]
    for number, (stage, turn) in list(enumerate(rounds))[done:]:
        key = jax.random.fold_in(jax.random.key(seed), number)
        if stage.agents:
            generator = np.random.default_rng([seed, number])
            scenes = episodes.practice(recordings, stage, recipe.varies_roads, generator)
            largest_kl = LARGEST_KL * min(1, 2 * (1 - number / len(rounds)))  # it settles in the second half
            state, news = _imitate(state, expert, scenes, largest_kl, key, stage, recipe.penalty)
        else:
            rate = CLONING_RATE * (1 - turn / stage.rounds)
            state, news = state._replace(actor=clone(state.actor, expert, rate, key)), {}
        yield state, news


@partial(jax.jit, static_argnames=("stage", "penalty"))
def _imitate(
    state: State, expert: Steps, scenes: Scene, largest_kl: float, key: Array, stage: Stage, penalty: Penalty
) -> tuple[State, dict[str, Array]]:
    driving, judging, valuing = jax.random.split(key, 3)
    run = drive_all(state.policy, scenes, driving, stage.agents, stage.steps)
    is_valid = run.cars.is_present & scenes.cars.is_present[..., : stage.agents].swapaxes(0, 1)
    own = steps_of(run.view, run.wish, is_valid)

    critic = train_critic(state.critic, expert, own, judging)
    rewards = own.standardised(humanness(critic, own)).clip(-5, 5)
    rewards -= PENALTY_R * penalty(run.view, run.action).reshape(rewards.shape)
    baseline, advantages = estimate(state.baseline, own, rewards, valuing)
    policy = improve(state.policy, own, own.standardised(advantages), largest_kl)

    news = {
        "colliding": run.view.is_colliding,
        "off road": run.view.is_off_road,
        "braking hard": run.action.acceleration_mps2 < -HARD_BRAKING_MPS2,
    }
    news = {name: jnp.mean(flags, where=is_valid) for name, flags in news.items()}
    return State(state.actor._replace(network=policy), critic, baseline), news
