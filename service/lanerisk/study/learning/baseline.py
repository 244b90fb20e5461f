"""The paper's baseline: two-point steering and logistic gaze, by L1-regularised maximum likelihood."""

from collections.abc import Callable

import numpy as np
import scipy.optimize
from scipy.special import expit

from lanerisk.driver.dynamics import STEP_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import SPEEDS_MPS, TABULATED_GLANCE_STEPS, error_covariances, speed_rows
from lanerisk.jit.decorators import Floats
from lanerisk.study.learning.snippets import Snippets
from lanerisk.study.simulation.driver import NEAR_POINT_M, TwoPoint, two_point_cues

PENALTIES = 0.0, 1e-4, 1e-3, 1e-2
"""On standardised weights. Each half of the training snippets judges what the other half fitted."""

type Loss = Callable[[Floats], tuple[float, Floats]]
"""From weights to a mean loss and its gradient."""

_CUES_BY_MOTION = np.array([(-1 / NEAR_POINT_M, -1, 0, 0), (0, -1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)])


def fit_two_point(model: Model, snippets: Snippets, is_helped: bool) -> TwoPoint:
    y, heading, steering, rate = np.moveaxis(snippets.means, -1, 0)
    belief = y - snippets.gaps[..., 0], heading - snippets.gaps[..., 1], steering
    curvature, gain = snippets.curvature_1pm, model.steering_gain
    if not is_helped:
        rate = rate + np.diff(curvature, append=curvature[:, -1:]) / gain / STEP_S
    columns = np.stack([*two_point_cues(belief, curvature, snippets.width_m, gain, is_helped), rate], axis=-1)  # type: ignore[arg-type]
    # Smoothed means are too calm. What the smoother does not know counts here as it does for the rewards.
    moments = (
        columns.mT @ columns + _CUES_BY_MOTION @ snippets.total_covariance @ _CUES_BY_MOTION.T
    ) / y.shape[1]
    scales = np.sqrt(moments.mean(0).diagonal())

    def loss_on(part: slice) -> Loss:
        gram = moments[part].mean(0) / np.outer(scales, scales)
        return lambda weights: ((w := np.r_[weights, -1]) @ gram @ w / 2, (gram @ w)[:3])

    weights = _lasso(loss_on, np.ones(3), len(moments))
    motor_noise_radps = scales[3] * np.sqrt(2 * loss_on(slice(None))(weights)[0])
    return TwoPoint(tuple((weights * scales[3] / scales[:3]).tolist()), float(motor_noise_radps), is_helped)


def fit_logistic_gaze(model: Model, snippets: Snippets) -> Floats:
    """Returns a policy's `on_road_next`. The odds of staying away go by λ₂ + tr(ΛΣ_d)."""
    gaps = np.array([error_covariances(model, speed, TABULATED_GLANCE_STEPS + 1) for speed in SPEEDS_MPS])
    cues = np.stack([np.ones(gaps.shape[:2]), gaps[..., 0, 0], gaps[..., 0, 1], gaps[..., 1, 1]], axis=-1)
    steps, is_back = snippets.eyes_off_steps[:, :-1], snippets.eyes_off_steps[:, 1:] == 0
    is_away = steps > 0
    seen, back = cues[speed_rows(snippets.speed_mps[is_away]), steps[is_away]], is_back[is_away]
    scales = np.sqrt((seen**2).sum(0) / max(len(seen), 1)) + 1e-30

    def loss_on(part: slice) -> Loss:
        x, y = seen[part] / scales, back[part]
        count = max(len(y), 1)
        return lambda w: (
            np.logaddexp(0, np.where(y, -x @ w, x @ w)).sum() / count,
            (expit(x @ w) - y) @ x / count,
        )

    on_road_next = expit(cues / scales @ _lasso(loss_on, np.array([0, 1, 1, 1]), len(seen)))
    on_road_next[:, 0] = (is_back[~is_away].sum() + 0.5) / ((~is_away).sum() + 1)
    return on_road_next[:, None].clip(1e-6, 1 - 1e-6)


def _lasso(loss_on: Callable[[slice], Loss], is_penalised: Floats, rows: int) -> Floats:
    def solve(loss: Loss, penalty: float) -> Floats:
        def split_loss(parts: Floats) -> tuple[float, Floats]:
            """A weight is its positive part less its negative one, which makes the penalty smooth."""
            value, gradient = loss(np.subtract(*parts.reshape(2, -1)))
            return value + float(costs @ parts), np.r_[gradient, -gradient] + costs

        costs = penalty * np.tile(is_penalised, 2)
        found = scipy.optimize.minimize(
            split_loss, 0 * costs, jac=True, bounds=[(0, None)] * len(costs), tol=1e-10
        )
        return np.subtract(*found.x.reshape(2, -1))

    first, second = loss_on(slice(rows // 2)), loss_on(slice(rows // 2, None))
    best = min(PENALTIES, key=lambda one: first(solve(second, one))[0] + second(solve(first, one))[0])
    return solve(loss_on(slice(None)), best)
