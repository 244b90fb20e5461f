"""Roads, motion and sight, against plain geometry in the plane."""

import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import linprog

from lanerisk_lab.arrays import as_numpy
from lanerisk_lab.world.cars import Action, Cars, feasible, move
from lanerisk_lab.world.roads import curves, oval, pose_at, straight
from lanerisk_lab.world.sight import look

OVAL = oval(3, 50)
BEND_M = 174
RADIUS_M = BEND_M / np.pi
CENTRE = 200 + 1j * RADIUS_M
look = jax.jit(look, static_argnums=2)


def cars_at(along_m, across_m, heading_rad=0.0, speed_mps=10.0, length_m=4.0, width_m=2.0, is_present=True):
    columns = np.broadcast_arrays(
        *np.atleast_1d(along_m, across_m, heading_rad, speed_mps, length_m, width_m)
    )
    return Cars(*np.float32(columns), np.broadcast_to(is_present, columns[0].shape))


def in_the_plane(cars):
    """Centres and directions as complex numbers, on the oval's first straight and bend."""
    turn = np.exp(1j * np.maximum(cars.along_m - 200.0, 0) / RADIUS_M)
    centres = CENTRE + np.minimum(cars.along_m - 200.0, 0) - 1j * (RADIUS_M - cars.across_m) * turn
    return centres, turn * np.exp(1j * cars.heading_rad)


def boxes(cars):
    centres, directions = in_the_plane(cars)
    corners = np.outer(cars.length_m, [1, -1, -1, 1]) + 1j * np.outer(cars.width_m, [1, 1, -1, -1])
    return centres[:, None] + directions[:, None] * corners / 2


def crowd(seed):
    draw = np.random.default_rng(seed).uniform
    return cars_at(
        draw(170, 260, 12),
        draw(-5, 5, 12),
        draw(-1, 1, 12),
        10,
        draw(3, 9, 12),
        draw(1, 2.5, 12),
        draw(0, 1, 12) > 0.1,
    )


def cross(a, b):
    return (np.conj(a) * b).imag


@pytest.mark.parametrize("seed", range(5))
def test_lidar_is_the_nearest_crossing_of_a_beam_with_a_side(seed):
    cars = crowd(seed)
    found, corners = np.asarray(look(OVAL, cars, 12).lidar_m), boxes(cars)
    for car, (origin, direction) in enumerate(zip(*in_the_plane(cars), strict=True)):
        others = corners[cars.is_present & (np.arange(12) != car)]
        starts, sides = others - origin, np.roll(others, -1, axis=1) - others
        is_inside = (cross(starts, sides) > 0).all(axis=1).any()
        for beam in range(16):
            ray = direction * np.exp(2j * np.pi * beam / 16)
            reach_m, share = cross(starts, sides) / cross(ray, sides), cross(starts, ray) / cross(ray, sides)
            nearest_m = reach_m.min(where=(reach_m > 0) & (share >= 0) & (share <= 1), initial=100)
            assert found[car, beam] == pytest.approx(0 if is_inside else nearest_m, abs=0.02, rel=0.002)


def test_cars_collide_where_some_point_lies_in_both_boxes():
    def do_meet(*pair):
        starts = np.concatenate(pair)
        sides = np.concatenate([np.roll(box, -1) - box for box in pair])
        return linprog(
            [0, 0], np.c_[sides.imag, -sides.real], cross(starts, sides), bounds=(None, None)
        ).success

    answers = []
    for cars in map(crowd, range(3)):
        corners, present = boxes(cars), np.flatnonzero(cars.is_present)
        wanted = [any(do_meet(corners[a], corners[b]) for b in present if b != a) for a in range(12)]
        assert look(OVAL, cars, 12).is_colliding.tolist() == wanted
        answers += wanted
    assert 0.2 < np.mean(answers) < 0.8


def test_a_car_moves_into_a_bend_as_it_would_in_the_plane():
    def rates(_, state):
        return state[3] * np.cos(state[2]), state[3] * np.sin(state[2]), 0.17, -0.5

    cars, step = cars_at(190.3, -2, 0.02, 15), jax.jit(move)
    for _ in range(40):
        cars = step(OVAL, cars, Action(-0.5, 0.17))
    x_m, y_m, direction_rad, speed_mps = solve_ivp(rates, (0, 4), [190.3, -2, 0.02, 15], rtol=1e-9).y[:, -1]
    centres, directions = in_the_plane(as_numpy(cars))
    assert abs(centres[0] - (x_m + 1j * y_m)) < 0.05
    assert np.angle(directions[0]) == pytest.approx(direction_rad, abs=1e-3)
    assert cars.speed_mps[0] == pytest.approx(speed_mps)


def test_tyres_and_steering_lock_limit_a_wish():
    done = feasible(Action(np.array([-20, 9, 1]), np.array([1, -1, 1])), np.array([20, 2, 0]))
    np.testing.assert_allclose(done, [[-8, 4, 1], [0.4, -0.4, 0]], atol=1e-6)


def test_the_oval_closes_and_cars_see_across_its_seam():
    end = pose_at(OVAL, np.float32(OVAL.lap_m - 0.01), 0)
    np.testing.assert_allclose(end, [0, 0, 1, 0], atol=0.02)
    view = look(OVAL, cars_at([3 * OVAL.lap_m - 2, 10], 0, speed_mps=[12, 9]), 2)
    assert (view.gap_m[0], view.closing_mps[0]) == pytest.approx((8, 3), abs=0.01)
    assert view.gap_m[1] == 100


def test_the_edge_ahead_and_the_lane_are_those_of_a_circle():
    view = look(OVAL, cars_at([250, 250], [3.0, -3.5]), 2)
    radii_m = RADIUS_M - np.array([3.0, -3.5])
    np.testing.assert_allclose(view.edge_ahead_m, np.sqrt((RADIUS_M + 5.25) ** 2 - radii_m**2), rtol=0.04)
    np.testing.assert_allclose(view.curvature_1pm, 1 / (RADIUS_M - np.array([3.5, -3.5])), rtol=1e-5)
    np.testing.assert_allclose([view.offset_m, view.left_marking_m], [[-0.5, 0], [2.25, 1.75]], atol=1e-5)


def test_indicators():
    view = look(straight(3), cars_at([0, 500], [5.2, -5.3], [0.1, 0], [-1, 1]), 2)
    assert (view.is_off_road.tolist(), view.is_reversing.tolist()) == ([False, True], [True, False])
    np.testing.assert_allclose(view.edge_ahead_m, [0.05 / np.sin(0.1), 0], atol=1e-3)


def test_generated_curves_turn_both_ways_within_their_limit():
    curvature_1pm = curves(2, 30, 5000, np.random.default_rng(0)).line[:, -1]
    assert -1 / 33.5 <= curvature_1pm.min() < -1 / 50
    assert 1 / 50 < curvature_1pm.max() <= 1 / 33.5
