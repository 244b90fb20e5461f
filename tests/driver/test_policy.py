import numpy as np
import pytest
import scipy.linalg

from drives import known, shipped
from lanerisk.driver.dynamics import STEP_S, car_step
from lanerisk.driver.policy import on_road_next_at, speed_rows, steering_at
from support import DATA, read_rows


@pytest.mark.parametrize(
    "row", read_rows(DATA / "known-answers" / "policy.csv"), ids=lambda row: row["speed_mps"]
)
def test_the_served_policy_matches_the_known_answers(row):
    speed_mps, *expected = map(float, row.values())
    gains, sigma = steering_at(known().policy, speed_mps)
    steps = [int(name.rpartition("_d")[2]) for name in row if name.startswith("on_road")]
    gaze = [on_road_next_at(known().policy, speed_mps, 0, d) for d in steps]
    assert [*gains, sigma, *gaze] == pytest.approx(expected, rel=1e-4)


def test_a_step_is_the_matrix_exponential():
    speed_mps, gain = 31.0, 0.02
    rates = np.diag([speed_mps, speed_mps * gain, 1], k=1)
    a, b = car_step(speed_mps, gain)
    np.testing.assert_allclose(np.c_[a, b], scipy.linalg.expm(rates * STEP_S)[:3], atol=1e-14)


@pytest.mark.parametrize("speed_mps", [13.9, 26.25, 69.4])
def test_between_the_tables_speeds_it_is_still_the_soft_bellman_fixed_point(speed_mps):
    model, depth = known().model, 300
    reward, (a, b) = model.reward, map(np.array, car_step(speed_mps, model.steering_gain))
    p = q = np.diag([reward.offset, reward.lateral_speed * speed_mps**2, reward.steering])
    for _ in range(5000):
        p = q + a.T @ p @ a - np.outer(a.T @ p @ b, b @ p @ a) / (reward.steering_rate + b @ p @ b)
    sigmas = [np.zeros((3, 3))]
    for _ in range(depth + 1):
        sigmas.append(a @ sigmas[-1] @ a.T + np.diag([model.noise.offset_m, model.noise.heading_rad, 0]) ** 2)
    now, then = np.einsum("ij,dij->d", q, sigmas[:-1]), np.einsum("ij,dij->d", p, sigmas[1:])
    is_away, value = np.arange(depth + 1) > 0, np.zeros(depth + 1)
    for _ in range(3000):
        road = -then + reward.switch * is_away + value[0]
        away = reward.switch * ~is_away + np.r_[value[1:], value[-1]]
        value = -now + reward.eyes_off * is_away + np.logaddexp(road, away)
        value -= value[0]
    served = [on_road_next_at(known().policy, speed_mps, 0, d) for d in range(126)]
    assert served == pytest.approx(1 / (1 + np.exp(away - road))[:126], rel=1e-3)
    gains = -(b @ p @ a) / (reward.steering_rate + b @ p @ b)
    assert steering_at(known().policy, speed_mps).gains == pytest.approx(gains, rel=1e-3)


def test_in_the_shipped_model_long_glances_get_longer():
    lasting = np.exp(shipped().policy.log_survival[speed_rows(np.array(25.0))])
    lasting = np.array([mode.share for mode in shipped().model.modes]) @ lasting
    left_s = [lasting[steps:].sum() / lasting[steps] * STEP_S for steps in (25, 50, 75, 150)]
    assert left_s == sorted(left_s)
    assert left_s[-1] > 1.8 * left_s[0]
