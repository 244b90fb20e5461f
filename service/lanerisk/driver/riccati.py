"""The discrete Riccati and Lyapunov equations, for a stack of small systems at once.

SciPy solves one at a time, and importing it would be a tenth of the service's start and of its memory.
"""

import numpy as np

from lanerisk.jit.decorators import Floats

_MOST_DOUBLINGS = 60


def solve_riccati(a: Floats, b: Floats, q: Floats, r: float) -> Floats:
    """P = Q + AᵀPA − AᵀPb (r + bᵀPb)⁻¹ bᵀPA, for one control.

    By the structured doubling algorithm: turn k gives the cost of a horizon of 2ᵏ steps.
    """
    p, g = q, b[..., :, None] * b[..., None, :] / r
    for _ in range(_MOST_DOUBLINGS):
        inverse = np.linalg.inv(np.eye(a.shape[-1]) + g @ p)
        added = a.mT @ p @ inverse @ a
        a, g, p = a @ inverse @ a, g + a @ inverse @ g @ a.mT, p + added
        if (np.abs(added) <= 1e-15 * np.abs(p)).all():
            return p
    raise np.linalg.LinAlgError("The Riccati equation has no finite solution.")


def solve_lyapunov(a: Floats, noise: Floats) -> Floats:
    """The stationary covariance Σ = AΣAᵀ + noise."""
    return solve_riccati(a.mT, np.zeros(a.shape[:-1]), noise, 1.0)
