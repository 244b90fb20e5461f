"""Forecasts from situations that are known exactly, by the service's own estimator."""

from typing import NamedTuple

import numpy as np

from lanerisk.driver.bank import DRIVER
from lanerisk.driver.dynamics import STEPS_PER_S, Loop
from lanerisk.driver.gaze_hmm import NO_REGION, Dwell, GazeHmm, gaze_hmm_of, weigh_dwell
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy, steering_at, tabulate
from lanerisk.driver.state import HEADING, HEADING_ERROR, OFFSET, OFFSET_ERROR, STATE_SIZE, STEERING
from lanerisk.forecast.conditional import Rollout, forecast, new_rollout
from lanerisk.forecast.types import Attention, Effort, Forecast, InitialState
from lanerisk.jit.algebra import Vector
from lanerisk.jit.decorators import Floats, Record, allocating, entry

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
SITUATION = np.dtype([(column, float) for column in COLUMNS])


class Predictor:
    def __init__(
        self,
        model: Model,
        car_width_m: float = 1.8,
        trajectories: int = 100,
        horizon_s: float = 5,
        seed: int = 0,
    ) -> None:
        self.policy = tabulate(model)
        self._rollout = new_rollout(self.policy, trajectories, horizon_s, seed)
        numbers = map(float, (model.steering_gain, model.level.spread, car_width_m))
        self._constants = _Constants(self.policy, gaze_hmm_of(model), model.disturbance, *numbers)

    def initial_state(self, situation: Record) -> InitialState:
        return _initial_state(np.rec.array(situation)[()], self._constants)

    def predict(self, situations: Record) -> Record:
        """From rows of SITUATION to rows with Forecast's fields. Each row draws as a new cycle would."""
        forecasts = np.empty((len(situations), len(Forecast._fields)))
        _predict(forecasts, self._rollout, np.ascontiguousarray(situations), self._constants)
        return forecasts.view([(field, float) for field in Forecast._fields])[:, 0]


class _Constants(NamedTuple):
    policy: Policy
    gaze_hmm: GazeHmm
    disturbance: Vector
    steering_gain: float
    noise_spread: float
    car_width_m: float


@allocating
def _initial_state(situation: Record, constants: _Constants) -> InitialState:
    speed_mps, hmm, gain = situation.speed_mps, constants.gaze_hmm, constants.steering_gain
    mean, mode_chances = np.zeros(STATE_SIZE), hmm.shares.copy()
    mean[OFFSET], mean[HEADING] = situation.offset_m, situation.heading_rad
    mean[STEERING] = situation.steering_rad - situation.curvature_1pm / gain
    mean[OFFSET_ERROR] = situation.offset_m - situation.believed_offset_m
    mean[HEADING_ERROR] = situation.heading_rad - situation.believed_heading_rad
    steps = round(situation.eyes_off_s * STEPS_PER_S)
    dwell = Dwell(steps > 0, max(steps, 1), NO_REGION)
    weigh_dwell(mode_chances, hmm.shares, hmm, constants.policy, speed_mps, dwell, False)
    return InitialState(
        mean,
        np.zeros((STATE_SIZE, STATE_SIZE)),
        Loop(speed_mps, gain, steering_at(constants.policy, speed_mps), constants.disturbance),
        np.zeros(0, DRIVER),
        Effort(0.0, 0.0, 0.0),
        Attention(steps, mode_chances),
        constants.noise_spread,
        (situation.lane_width_m - constants.car_width_m) / 2,
    )


@entry
def _predict(forecasts: Floats, rollout: Rollout, situations: Record, constants: _Constants) -> None:
    for row in range(len(situations)):
        initial = _initial_state(situations[row], constants)
        for field, value in enumerate(forecast(rollout, constants.policy, initial, row)):
            forecasts[row, field] = value
