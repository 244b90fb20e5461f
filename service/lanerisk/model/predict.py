"""Forecasts from situations that are known exactly, by the service's own estimator."""

import numpy as np

from lanerisk.model.algebra import Vector
from lanerisk.model.compiled import Floats, Integers, entry
from lanerisk.model.dynamics import STEPS_PER_S, close_loop
from lanerisk.model.glances import Attention
from lanerisk.model.modes import NO_REGION, Habits, habits_of, weigh_spell
from lanerisk.model.parameters import Model
from lanerisk.model.policy import Policy, steering_at, tabulate
from lanerisk.model.rollout import Forecast, Rollout, Situation, forecast, new_rollout
from lanerisk.model.trajectory import START_SIZE

COLUMNS = (
    "speed_mps",
    "curvature_1pm",
    "offset_m",
    "heading_rad",
    "steering_rad",
    "believed_offset_m",
    "believed_heading_rad",
    "eyes_off_s",
    "lane_width_m",
)


class Predictor:
    def __init__(
        self,
        model: Model,
        car_width_m: float = 1.8,
        trajectories: int = 100,
        horizon_s: float = 5,
        seed: int = 0,
    ) -> None:
        self._model, self._car_width_m = model, car_width_m
        self._policy = tabulate(model)
        self._rollout = new_rollout(self._policy, trajectories, horizon_s, seed)

    def predict(self, situations: Floats) -> Floats:
        """Takes rows of COLUMNS to rows of Forecast's fields. Each row draws as a new cycle would."""
        speed, curvature, y, heading, steering, believed_y, believed_heading, eyes_off_s, width = situations.T
        eyes_off_steps = np.rint(eyes_off_s * STEPS_PER_S).astype(np.int64)
        gain, noise = self._model.steering_gain, self._model.noise
        starts = np.column_stack(
            [y, heading, steering - curvature / gain, y - believed_y, heading - believed_heading, 0 * y]
        )
        forecasts = np.empty((len(situations), len(Forecast._fields)))
        _predict(
            forecasts,
            self._rollout,
            self._policy,
            gain,
            (noise.offset_m, noise.heading_rad, noise.steering_rad),
            np.ascontiguousarray(starts),
            speed.copy(),
            eyes_off_steps,
            (width - self._car_width_m) / 2,
            habits_of(self._model),
            float(self._model.level.spread),
        )
        return forecasts


@entry
def _predict(
    forecasts: Floats,
    rollout: Rollout,
    policy: Policy,
    steering_gain: float,
    disturbance: Vector,
    starts: Floats,
    speeds_mps: Floats,
    eyes_off_steps: Integers,
    limits_m: Floats,
    habits: Habits,
    level_spread: float,
) -> None:
    certain, mode_chances = np.zeros((START_SIZE, START_SIZE)), habits.shares.copy()
    for row, speed_mps in enumerate(speeds_mps):
        loop = close_loop(speed_mps, steering_gain, steering_at(policy, speed_mps), disturbance)
        spell = eyes_off_steps[row] > 0, max(eyes_off_steps[row], 1), NO_REGION
        weigh_spell(mode_chances, habits.shares, habits, policy, speed_mps, spell, False)
        attention = Attention(eyes_off_steps[row], mode_chances)
        situation = Situation(
            starts[row], certain, loop, attention, 1.0, level_spread, speed_mps, limits_m[row]
        )
        for field, value in enumerate(forecast(rollout, policy, situation, row)):
            forecasts[row, field] = value
