import jax
import numpy as np
import pytest
from scipy.stats import norm

from lanerisk_lab.arrays import as_numpy
from lanerisk_lab.drivers.features import ALL_FEATURES, PAPER_FEATURES
from lanerisk_lab.drivers.policy import new_policy
from lanerisk_lab.learning import penalties
from lanerisk_lab.learning.advantage import DISCOUNT, TRACE, advantages_of
from lanerisk_lab.learning.cloning import clone
from lanerisk_lab.learning.critic import humanness, new_critic, train_critic
from lanerisk_lab.learning.descent import new_learner
from lanerisk_lab.learning.recipes import Recipe, Stage
from lanerisk_lab.learning.steps import Steps
from lanerisk_lab.learning.training import new_state, train
from lanerisk_lab.learning.trpo import improve
from lanerisk_lab.world.cars import Action, Cars
from lanerisk_lab.world.recordings import Recording
from lanerisk_lab.world.roads import straight
from lanerisk_lab.world.sight import View
from lanerisk_lab.world.simulator import Scene, drive

KEY = jax.random.key(0)
SHAPE = 10, 200


def noise(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@pytest.fixture(scope="module")
def trpo_step():
    policy = new_policy(PAPER_FEATURES, np.random.default_rng(0))._replace(log_spread=np.float32([-1, 0.5]))
    seen, is_valid = noise(1, *SHAPE, ALL_FEATURES), np.arange(10)[:, None] < np.arange(200) % 11
    actions = policy.means(seen) + np.exp(policy.log_spread) * noise(2, *SHAPE, 2)
    return policy, Steps(seen, actions, is_valid), jax.jit(improve)


@pytest.mark.parametrize("bound", [0.001, 0.02, 0.5])
def test_a_trpo_step_gains_and_fills_but_keeps_its_kl_bound(trpo_step, bound):
    old, steps, step = trpo_step
    advantages = steps.actions[..., 0] * steps.seen[..., 0] - steps.actions[..., 1] ** 2
    advantages -= advantages.mean()
    new = step(old, steps, advantages, bound)

    before, after = (
        norm(one.means(steps.seen)[steps.is_valid], np.exp(one.log_spread)) for one in (old, new)
    )
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    points = before.mean() + before.std() * nodes[:, None, None]
    kl = np.average(before.logpdf(points) - after.logpdf(points), 0, weights).sum(axis=-1).mean()
    assert 0.3 * bound < kl <= bound * 1.001
    taken = steps.actions[steps.is_valid]
    ratios = (after.pdf(taken) / before.pdf(taken)).prod(axis=-1)
    assert np.mean((ratios - 1) * advantages[steps.is_valid]) > 0
    assert new.log_spread[1] < old.log_spread[1]


def test_trpo_stays_put_with_nothing_to_gain(trpo_step):
    old, steps, step = trpo_step
    jax.tree.map(np.testing.assert_array_equal, step(old, steps, np.zeros(SHAPE, np.float32), 0.02), old)


def test_advantages_are_the_weighted_mean_of_n_step_returns():
    rewards, values, length = noise(0, 9), noise(1, 9), 7
    found = advantages_of(rewards[:, None], values[:, None], np.arange(9)[:, None] < length)[:, 0]
    for start in range(length - 1):
        spans = np.arange(1, length - start)
        returns = (
            np.cumsum(DISCOUNT ** (spans - 1) * rewards[start + spans - 1])
            + DISCOUNT**spans * values[start + spans]
        )
        weights = TRACE ** (spans - 1) * np.where(spans < spans[-1], 1 - TRACE, 1)
        assert found[start] == pytest.approx(weights @ returns - values[start], abs=1e-5)
    assert not found[length - 1 :].any()


def test_the_critic_finds_the_distance_between_two_shifted_clouds():
    seen, is_valid = np.zeros((*SHAPE, ALL_FEATURES), np.float32), np.ones(SHAPE, bool)
    expert, own = (
        Steps(jax.numpy.asarray(seen), jax.numpy.asarray(noise(n, *SHAPE, 2) + shift), is_valid)
        for n, shift in enumerate([(1.2, 0), (0, 1.6)])
    )
    critic, step = new_critic(np.random.default_rng(0)), jax.jit(train_critic)
    for key in jax.random.split(KEY, 20):
        critic = step(critic, expert, own, key)
    # The penalty is soft: the slope settles at 1 + distance / 20.
    assert humanness(critic, expert).mean() - humanness(critic, own).mean() == pytest.approx(2 * 1.1, rel=0.1)


def test_cloning_learns_an_expert_that_needs_memory():
    def expert(seen):
        return np.stack([0.8 * seen[..., 0], np.r_[0 * seen[:1, :, 3], -seen[:-1, :, 3]]], axis=-1)

    seen, unseen = 2 * noise(0, 10, 2000, ALL_FEATURES), 2 * noise(1, *SHAPE, ALL_FEATURES)
    seen[..., 4:], unseen[..., 4:] = 0, 0
    shown = Steps(seen, expert(seen) + 0.3 * noise(2, 10, 2000, 2), np.ones((10, 2000), bool))
    learner = new_learner(new_policy(PAPER_FEATURES, np.random.default_rng(0)))
    for turn in range(20):
        learner = clone(learner, shown, 0.01 * (1 - turn / 20), jax.random.key(turn))
    assert (learner.network.means(unseen) - expert(unseen)).std(axis=(0, 1)).max() < 0.25


def test_gail_alone_learns_an_expert_that_slows_down():
    time_s, ones = np.arange(60, dtype=np.float32)[:, None] / 10, np.ones((60, 1), np.float32)
    cars = Cars(
        20 * time_s - 0.75 * time_s**2, 0 * ones, 0 * ones, 20 - 1.5 * time_s, 4 * ones, 2 * ones, ones > 0
    )
    scene, recipe = Scene(straight(5), cars), Recipe((Stage(60, agents=1, scenes=40, steps=20),))
    *_, (state, _) = train(recipe, [Recording("slowing", scene, frozenset())], 0, new_state(recipe, 0))
    run = as_numpy(drive(state.policy, scene, KEY, 1, 30))
    assert run.action.acceleration_mps2.mean() == pytest.approx(-1.5, abs=0.3)
    assert np.exp(state.policy.log_spread).max() < 0.6


def situation(acceleration_mps2=0.0, **changes):
    calm = {"speed_mps": 13, "length_m": 4, "width_m": 2, "edge_m": 3, "gap_m": 100, "lidar_m": [100] * 16}
    fields = dict.fromkeys(View._fields, False) | calm | {"preview_1pm": [0] * 6} | changes
    return View._make(np.array([value]) for value in fields.values()), Action(
        np.array([acceleration_mps2]), 0
    )


@pytest.mark.parametrize(
    ("case", "binary", "smoothed"),
    [
        ({}, 0, 0),
        ({"is_colliding": True}, 1, 1),
        ({"is_off_road": True, "edge_m": -0.01}, 1, 1),
        ({"edge_m": 0.5}, 0, 0),
        ({"edge_m": 0.125}, 0, 0.75),
        ({"acceleration_mps2": -3.01}, 0.5, 0.5),
        ({"acceleration_mps2": -2.5}, 0, 0.25),
        ({"acceleration_mps2": -5, "is_colliding": True}, 1, 1),
    ],
)
def test_rails_penalties(case, binary, smoothed):
    assert penalties.binary(*situation(**case))[0] == binary
    assert penalties.smoothed(*situation(**case))[0] == smoothed


@pytest.mark.parametrize(
    ("case", "cost"),
    [({}, 0.5), ({"gap_m": 11.0, "closing_mps": 8.0}, 0), ({"preview_1pm": [0, 0.05, 0, 0, 0, 0]}, 0)],
)
def test_rail_plus_may_brake_hard_for_a_car_or_a_bend(case, cost):
    assert penalties.farsighted(*situation(-4, **case)) - penalties.farsighted(*situation(0, **case)) == cost
