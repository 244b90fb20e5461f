import numpy as np
import pytest
import scipy.stats

from lanerisk.study.learning.rts import Observations, System, innovations, smooth


def test_it_equals_conditioning_the_whole_joint_gaussian():
    generator, (steps, size, shocks, sensors) = np.random.default_rng(0), (7, 12, 8, 3)
    moves = generator.normal(0, 0.25, (2, size, size + shocks))
    moves[1, 3] = 0  # as a look at the road clears the perception error
    ends = generator.normal(size=(2, 2, sensors, size + shocks))
    first, noise = generator.uniform(0.5, 3, size), generator.uniform(0.1, 1, sensors)
    regimes, shape = generator.integers(2, size=steps), (steps, sensors)
    counts, phases = generator.integers(1, 4, shape).astype(float), generator.random(shape)
    readings = np.where(generator.random(shape) < 0.3, np.nan, generator.normal(size=shape))

    # Every (x, w) as a linear function of independent standard normals.
    normals = np.eye(size + steps * shocks)
    state, paths = np.sqrt(first)[:, None] * normals[:size], []
    for step in range(steps):
        paths.append(np.r_[state, normals[size + step * shocks :][:shocks]])
        state = moves[regimes[step]] @ paths[-1]
    paths, is_read = np.array(paths), np.isfinite(readings)
    h = ends[regimes, 0] + phases[..., None] * (ends[regimes, 1] - ends[regimes, 0])
    design, variances = (h @ paths)[is_read], (noise / counts)[is_read]
    covariance = np.linalg.inv(normals + design.T / variances @ design)
    mean = covariance @ design.T @ (readings[is_read] / variances)
    all_readings = scipy.stats.multivariate_normal(cov=design @ design.T + np.diag(variances))

    system = System((*first.tolist(), *[1.0] * shocks), moves, ends, noise)
    seen = Observations(regimes, readings, counts, phases)
    means, covariances = smooth(system, seen)
    np.testing.assert_allclose(means, paths @ mean, atol=1e-9)
    np.testing.assert_allclose(covariances, paths @ covariance @ paths.mT, atol=1e-9)
    errors, error_variances = innovations(system, seen)
    assert scipy.stats.norm.logpdf(errors, 0, error_variances**0.5).sum() == pytest.approx(
        all_readings.logpdf(readings[is_read])
    )
