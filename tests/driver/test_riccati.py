import numpy as np
import pytest
import scipy.linalg

from lanerisk.driver.dynamics import car_step
from lanerisk.driver.riccati import solve_lyapunov, solve_riccati


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_scipy_over_rewards_far_apart(seed):
    generator = np.random.default_rng(seed)
    a, b = map(np.array, car_step(generator.uniform(12, 70), 10 ** generator.uniform(-2.5, -0.5)))
    q, r = np.diag(10 ** generator.uniform(-3, 3, 3)), 10 ** generator.uniform(-2, 4)
    p = solve_riccati(a, b, q, r)
    np.testing.assert_allclose(p, scipy.linalg.solve_discrete_are(a, b[:, None], q, r), rtol=1e-6)
    closed = a - np.outer(b, b @ p @ a) / (r + b @ p @ b)
    expected = scipy.linalg.solve_discrete_lyapunov(closed, q)
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    np.testing.assert_allclose(solve_lyapunov(closed, q) / scale, expected / scale, atol=1e-7)


def test_a_system_that_never_settles_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        solve_lyapunov(np.eye(2), np.eye(2))
