import numpy as np

from lanerisk.study.learning.rts import System, smooth


def test_it_equals_conditioning_the_whole_joint_gaussian():
    generator, (steps, size, shocks, sensors) = np.random.default_rng(0), (7, 3, 2, 2)
    moves = generator.normal(0, 0.6, (steps, 1, size, size + shocks))
    h = generator.normal(size=(steps, 1, sensors, size + shocks))
    noise, first = generator.uniform(0.1, 1, (steps, 1, sensors)), np.array([1.0, 2.0, 3.0])
    readings = np.where(generator.random(noise.shape) < 0.3, np.nan, generator.normal(size=noise.shape))

    # Every (x, w) as a linear function of independent standard normals.
    normals = np.eye(size + steps * shocks)
    state, paths = np.sqrt(first)[:, None] * normals[:size], []
    for step in range(steps):
        paths.append(np.r_[state, normals[size + step * shocks :][:shocks]])
        state = moves[step, 0] @ paths[-1]
    paths, is_read = np.array(paths), np.isfinite(readings[:, 0])
    design = (h[:, 0] @ paths)[is_read] / np.sqrt(noise[:, 0][is_read])[:, None]
    covariance = np.linalg.inv(normals + design.T @ design)
    mean = covariance @ design.T @ (readings / np.sqrt(noise))[:, 0][is_read]

    means, covariances = smooth(System(first, moves, h, noise), readings)
    np.testing.assert_allclose(means[:, 0], paths @ mean, atol=1e-9)
    np.testing.assert_allclose(covariances[:, 0], paths @ covariance @ paths.mT, atol=1e-9)
