"""The cycle, compiled: predict the state, take the samples, judge the inputs, roll out."""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.state import HEADING, LANE_WIDTH, OFFSET
from lanerisk.estimation.driver_posterior import start_posterior
from lanerisk.estimation.estimator import restart_estimator
from lanerisk.estimation.lapse import interrupt_lapse, urgency
from lanerisk.forecast.conditional import Rollout, forecast
from lanerisk.forecast.importance_sampling import resample, weighted_mean
from lanerisk.forecast.types import GAZE_NOT_KNOWN, Attention, Effort, InitialState
from lanerisk.jit.decorators import Floats, Integers, Record, entry, inlined, kernel
from lanerisk.monitor.compiled_model import CompiledModel
from lanerisk.monitor.diagnostics.timeout import current, is_usable
from lanerisk.monitor.gaze_debounce import UNKNOWN, eyes_off_s
from lanerisk.monitor.intake import GAZE, SPEED, take_sample
from lanerisk.monitor.status import NO_FORECAST, StatusFlag
from lanerisk.monitor.update import judge_inputs, learn_driver, likely_driver, predict_state
from lanerisk.samples import Quantity, Samples

OUTCOME = np.dtype(
    [("cycle", int), ("car_width_m", float), ("status_flags", int), ("gaze", int), ("dwell_since_s", float)]
    + [
        (name, float)
        for name in ("eyes_off_s", "braking", "speed_mps", "offset_m", "heading_rad", "lane_width_m")
    ]
    + [(name, float) for name in ("p_departure", "p_left", "p_right", "p_error", "p_if_attentive")]
)
"""The first two fields ask, and the rest answer. NaN is not known; as a width, it asks for no forecast."""


class Outcomes(NamedTuple):
    values: Record
    p_by_second: Floats
    offsets_m: Floats
    """[row, point of the path, trajectory]; no rows if paths are not wanted."""


def new_outcomes(
    cycles: Integers, car_widths_m: float | Floats, rollout: Rollout, paths: bool = False
) -> Outcomes:
    values = np.empty(len(cycles), OUTCOME)
    values["cycle"], values["car_width_m"] = cycles, car_widths_m
    offsets_m = np.zeros((len(cycles) * paths, len(rollout.offsets_m), rollout.trajectories), np.float32)
    return Outcomes(values, np.empty((len(cycles), len(rollout.departed))), offsets_m)


@entry
def run_cycles(
    outcomes: Outcomes, monitor: Record, compiled: CompiledModel, samples: Samples, cycle: int
) -> None:
    """Runs every cycle from this one on, and reports at those that the outcomes ask for."""
    taken = row = 0
    while row < len(outcomes.values):
        now_s = cycle / STEPS_PER_S
        predict_state(monitor, compiled, now_s)
        while taken < len(samples) and samples[taken].time_s <= now_s:
            take_sample(monitor, compiled.process, samples[taken], now_s)
            taken += 1
        judge_inputs(monitor, compiled, now_s)
        learn_driver(monitor, compiled, now_s)
        if cycle >= outcomes.values[row].cycle:
            _report_state(outcomes.values[row], monitor, now_s)
            if not (monitor.status_flags & NO_FORECAST or math.isnan(outcomes.values[row].car_width_m)):
                _report_forecast(outcomes, row, monitor, compiled, cycle)
            row += 1
        if monitor.status_flags & StatusFlag.FILTER_RESET:
            restart_estimator(monitor.estimator)
            start_posterior(monitor.posterior, compiled.bank)
            interrupt_lapse(monitor.lapse)
        cycle += 1


@inlined
def _rounded(value: float, per_unit: float) -> float:
    """Digits beyond these are noise, and slow to print."""
    return np.rint(value * per_unit) / per_unit + 0.0


@kernel
def _report_state(outcome: Record, monitor: Record, now_s: float) -> None:
    outcome.status_flags = monitor.status_flags
    outcome.gaze = monitor.eyes.region if is_usable(monitor.signals[GAZE], now_s) else UNKNOWN
    outcome.dwell_since_s = monitor.eyes.since_s
    outcome.eyes_off_s = _rounded(eyes_off_s(monitor.eyes, now_s), 1e3)
    outcome.braking = current(monitor.signals[Quantity.BRAKING.value], now_s)
    outcome.speed_mps = _rounded(current(monitor.signals[SPEED], now_s), 1e3)
    outcome.offset_m = _rounded(monitor.estimator.ekf.state[OFFSET], 1e4)
    outcome.heading_rad = _rounded(monitor.estimator.ekf.state[HEADING], 1e6)
    outcome.lane_width_m = _rounded(monitor.estimator.ekf.state[LANE_WIDTH], 1e3)


@kernel
def initial_state(
    monitor: Record, compiled: CompiledModel, eyes_off_s: float, car_width_m: float
) -> InitialState:
    ekf, bank = monitor.estimator.ekf, compiled.bank
    eyes_off_steps = GAZE_NOT_KNOWN if math.isnan(eyes_off_s) else round(eyes_off_s * STEPS_PER_S)
    loop, limit_m = likely_driver(monitor, compiled)[0], (ekf.state[LANE_WIDTH] - car_width_m) / 2
    lapse_steps = bank.lapse_s * STEPS_PER_S
    return InitialState(
        ekf.state,
        ekf.covariance,
        loop,
        monitor.posterior.drivers[: len(bank.members)],
        Effort(monitor.lapse.chance, lapse_steps, urgency(monitor.lapse, bank, ekf, loop.speed_mps, limit_m)),
        Attention(eyes_off_steps, monitor.attention.chances),
        monitor.posterior.noise_spread,
        limit_m,
    )


@kernel
def _report_forecast(
    outcomes: Outcomes, row: int, monitor: Record, compiled: CompiledModel, cycle: int
) -> None:
    outcome, rollout = outcomes.values[row], compiled.rollout
    initial = initial_state(monitor, compiled, outcome.eyes_off_s, outcome.car_width_m)
    result = forecast(rollout, compiled.policy, initial, cycle)
    if not math.isfinite(result.p_departure + result.p_error + result.p_if_attentive):
        outcome.status_flags |= StatusFlag.FILTER_RESET.value
        return

    outcome.p_departure, outcome.p_left = _rounded(result.p_departure, 1e8), _rounded(result.p_left, 1e8)
    outcome.p_right = _rounded(outcome.p_departure - outcome.p_left, 1e8)
    outcome.p_error, outcome.p_if_attentive = (
        _rounded(result.p_error, 1e8),
        _rounded(result.p_if_attentive, 1e8),
    )
    for second, departed in enumerate(rollout.departed):
        outcomes.p_by_second[row, second] = _rounded(
            weighted_mean(departed[: rollout.trajectories], rollout.weights), 1e8
        )
    if len(outcomes.offsets_m):
        resample(outcomes.offsets_m[row], rollout.offsets_m, rollout.weights)
