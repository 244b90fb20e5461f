from typing import NamedTuple

import jax
import numpy as np
import pytest

from drives import known
from lanerisk.samples import Gaze
from lanerisk.study.simulation.driver import Runs, draw_disturbances, steer
from lanerisk.study.simulation.truth import Course
from lanerisk_lab.arrays import as_numpy, pick
from lanerisk_lab.choices import LEARNT, Others
from lanerisk_lab.drivers.catalogue import find_driver
from lanerisk_lab.drivers.features import features_over_time
from lanerisk_lab.drivers.glances import count_habits, draw_gaze, shipped_habits
from lanerisk_lab.drivers.mce import mce_of
from lanerisk_lab.drivers.policy import in_units
from lanerisk_lab.drivers.wrappers import Cruising, Glancing
from lanerisk_lab.study.measures import measure
from lanerisk_lab.study.trials import Trial
from lanerisk_lab.world.cars import Action, Cars
from lanerisk_lab.world.roads import oval, straight
from lanerisk_lab.world.scenes import traffic
from lanerisk_lab.world.simulator import Scene, drive
from support import SHARED, needs_shared

KEY = jax.random.key(0)


class Steady(NamedTuple):
    """Holds its pedal, and turns by what it believes its speed to be."""

    acceleration_mps2: float
    turn_per_speed: float = 0.0

    def start(self, view, key):
        return ()

    def act(self, memory, view, key):
        return (), Action(0 * view.speed_mps + self.acceleration_mps2, self.turn_per_speed * view.speed_mps)


def recorded(along_m, across_m, speed_mps, heading_rad=0.0, steps=1):
    """Cars of 4 by 2 m at steady speeds."""
    along_m = np.add(along_m, np.multiply(speed_mps, np.arange(steps)[:, None] / 10))
    columns = np.float32(np.broadcast_arrays(along_m, across_m, heading_rad, speed_mps, 4, 2))
    return Scene(straight(3), Cars(*columns, np.ones(along_m.shape, bool)))


def test_rates_are_shares_of_time_steps():
    # The first two overlap from 1.65 to 2.45 s. The third crosses the edge after 5.05 s.
    scene = recorded([0, 20.5, 500], 0, [20, 10, 10], [0, 0, np.arcsin(5.25 / 50.5)])
    found = measure(Steady(0.0), Trial([scene], 3, Others.POLICY, 100), 0)
    assert found[:6] == pytest.approx((16 / 300, 49 / 300, 0, 40 / 3, 2 / 3, 25.1 / 3))
    assert (found.position_error_m, found.vehicles) == (None, 3)
    assert measure(Steady(-3.1), Trial([scene], 3, Others.POLICY, 100), 0).hard_brake_rate == 1


def test_among_replayed_cars_only_the_first_is_driven_and_measured():
    scene = recorded([20, 0], 0, 20, steps=80)
    found = measure(Steady(-1.0), Trial([scene], 2, Others.REPLAY, 200), 0)
    assert found.collision_rate == pytest.approx(13 / 80)  # t²/2 is between 16 and 24 m
    assert (found.position_error_m, found.lane_error_m, found.vehicles) == pytest.approx(
        (12.5, 0, 1), abs=1e-3
    )


def test_a_driver_who_looks_away_acts_on_its_last_view():
    is_away = np.array([0, 0, 1, 1, 1, 0, 0], bool)
    run = drive(Glancing(Steady(1.0, 0.01), is_away), recorded([0], 0, 10), KEY, 1, 7)
    np.testing.assert_allclose(
        run.wish.turn_rate_radps[:, 0] * 100, [10, 10.1, 10.1, 10.1, 10.1, 10.5, 10.6], 1e-6
    )


def test_a_policy_drives_step_by_step_as_it_is_trained_on_whole_episodes():
    policy = find_driver("rail-plus").driver._replace(log_spread=np.float32([-30, -30]))
    run = drive(policy, traffic(oval(3, 50), 6, np.random.default_rng(0)), KEY, 6, 80)
    np.testing.assert_allclose(in_units(run.wish), policy.means(features_over_time(run.view)), atol=1e-3)


def test_no_shipped_policy_was_trained_on_a_held_out_scene():
    trained_on = {name[6:8] for policy in LEARNT for name in find_driver(policy).trained_on}
    assert len(trained_on) == 15
    assert trained_on.isdisjoint(["05", "10", "15", "17", "21", "22"])


def test_the_services_driver_sways_in_the_lab_as_it_does_at_home():
    setup, generator, steps = known(), np.random.default_rng(0), 100_000
    course = Course(np.full(steps, 20.0), np.zeros(steps), np.full(steps, 3.5))
    runs = Runs(
        np.zeros((1, steps), bool), draw_disturbances(setup.model, generator, 1, steps), np.zeros((1, steps))
    )
    at_home = steer(setup.policy, None, setup.model.steering_gain, course, np.zeros(5), runs)[0]
    run = as_numpy(drive(Cruising(mce_of(setup.model)), recorded(np.arange(20) * 50, 0, 20), KEY, 20, 2000))
    in_lab = pick(run.view, slice(100, None))
    assert (in_lab.offset_m.std(), in_lab.heading_rad.std()) == pytest.approx(
        at_home[:, :2].std(axis=0), rel=0.15
    )


def test_habits_are_recovered_from_epochs_that_cut_glances_short(tmp_path):
    habits, lines = shipped_habits(), ["epoch,duration_s,gaze"]
    for epoch, gaze in enumerate(draw_gaze(habits, 61 * 15_000, np.random.default_rng(0)).reshape(-1, 61)):
        spells = np.split(gaze, np.flatnonzero(np.diff(gaze)) + 1)
        lines += [f"{epoch},{len(spell) / 10},{Gaze(spell[0]).name.lower()}" for spell in spells]
    (tmp_path / "glances.csv").write_text("\n".join(lines))
    found = count_habits(tmp_path / "glances.csv")
    assert found.leave_chance == pytest.approx(habits.leave_chance, rel=0.03)
    lasting = (np.cumprod(1 - np.array(one.return_chances)) for one in (found, habits))
    np.testing.assert_allclose(*lasting, rtol=0.1)
    assert found.regions == pytest.approx(habits.regions, abs=0.015)


@needs_shared
def test_the_shipped_habits_are_the_real_ones():
    assert count_habits(SHARED / "100car" / "ordinary-glances.csv") == shipped_habits()
    share_away = np.mean(draw_gaze(shipped_habits(), 300_000, np.random.default_rng(0)) != Gaze.ROAD)
    assert share_away == pytest.approx(
        5149 / (5149 + 24778), abs=0.015
    )  # the table's seconds, away and on the road
