"""The bank's tables, against the Riccati equation in the car's own units and against simulation."""

import itertools

import numpy as np
import pytest
import scipy.linalg

from drives import known, shipped
from lanerisk.driver import bank
from lanerisk.driver.dynamics import STEP_S, Shocks, car_step, step
from lanerisk.driver.migration import migrated
from lanerisk.driver.state import State

STYLES = list(itertools.product(bank.FREQUENCIES_RADPS, bank.DAMPING_RATIOS))
SHIPPED = bank.new_bank(shipped().model)


@pytest.mark.parametrize(("frequency", "damping"), STYLES[::2])
def test_a_member_is_the_optimal_policy_of_its_reward_and_has_its_poles(frequency, damping):
    speed_mps, gain = 33.0, 0.02
    a, b = map(np.array, car_step(speed_mps, gain))
    per_steering = speed_mps**2 * gain
    q = np.diag(bank.reward_of(frequency, damping) * np.square([1, speed_mps, per_steering]))
    p = scipy.linalg.solve_discrete_are(a, b[:, None], q, per_steering**2)
    gains = bank.bank_loop(SHIPPED, bank.lqr_gains(frequency, damping), speed_mps, gain).steering.gains
    assert gains == pytest.approx(-(b @ p @ a) / (per_steering**2 + b @ p @ b), rel=1e-6)

    poles = np.log(np.linalg.eigvals(a + np.outer(b, gains)).astype(complex)) / STEP_S
    wanted = np.polymul([1, 2 * damping * frequency, frequency**2], [1, bank.HAND_PS])
    assert np.poly(poles).real == pytest.approx(wanted, rel=0.03)


@pytest.mark.parametrize("index", [0, 15, 29])
def test_a_members_forecasts_are_those_of_its_trajectories(index):
    model = shipped().model
    fixed = type(model.bank)(preference_m=0.0)
    tables = bank.new_bank(type(model)(model.format, 0.02, model.noise, model.reward, bank=fixed))
    member, speed_mps, generator = tables.members[index], 31.0, np.random.default_rng(0)
    loop, units = bank.bank_loop(tables, member.gains, speed_mps, 0.02), bank.lateral_units(speed_mps, 0.02)
    start = np.array([0.4, 0.3, -0.1])
    states = [State(*start / units)]
    for _ in range(100):
        shocks = Shocks(*generator.standard_normal((4, 5000)))
        states.append(step(states[-1], loop, shocks, 0.1 * member.noise_per_mps, 0.0))
    for (variable, age_s, _), row, variance in zip(
        bank.TRIALS, member.forecasts, member.variances, strict=True
    ):
        values = states[round(age_s / STEP_S)][variable] * units[variable]
        assert values.mean() == pytest.approx(row @ start, abs=0.015)
        assert values.std() == pytest.approx(0.1 * variance**0.5, rel=0.04)


def test_the_preferred_offset_shows_in_a_path_without_noise():
    gains = bank.lqr_gains(0.55, 0.5)
    loop, states = bank.bank_loop(SHIPPED, gains, 1.0, 1.0), [State(-0.2, 0.1, 0.05, preferred_offset_m=0.3)]
    for _ in range(55):
        states.append(step(states[-1], loop, Shocks(), 0.0, 0.0))
    assert bank.implied_preference_m(gains, states[50], states[55], 0.2) == pytest.approx(0.3, abs=0.01)


def test_the_papers_model_has_no_bank_and_gets_none_by_migration():
    assert not len(bank.new_bank(known().model).members)
    assert "bank" not in migrated({"format": 1, "level": {"spread": 0.5, "sway_weight": 0}})
    assert migrated({"format": 1, "level": {"driver_spread": 0.1}})["bank"] == {}
