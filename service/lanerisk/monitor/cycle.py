"""The cycle, compiled: step the belief, take the samples, judge the inputs, roll out."""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.model.belief import WIDTH
from lanerisk.model.compiled import Floats, Integers, Record, entry, inlined, kernel
from lanerisk.model.dynamics import STEPS_PER_S, close_loop
from lanerisk.model.glances import GAZE_NOT_KNOWN, Attention
from lanerisk.model.level import level_now, start_activity
from lanerisk.model.policy import steering_at
from lanerisk.model.rollout import Rollout, Situation, forecast
from lanerisk.model.tails import resample, weighted_mean
from lanerisk.model.track_record import corrected_level
from lanerisk.model.tracker import restart_tracker
from lanerisk.model.trajectory import HEADING, OFFSET
from lanerisk.monitor.gaze import UNKNOWN, eyes_off_s
from lanerisk.monitor.health import current, is_usable
from lanerisk.monitor.intake import GAZE, SPEED, take_sample
from lanerisk.monitor.machine import Machine
from lanerisk.monitor.status import NO_FORECAST, Finding
from lanerisk.monitor.update import judge_inputs, learn_driver, step_belief
from lanerisk.samples import Quantity, Samples

OUTCOME = np.dtype(
    [("cycle", int), ("car_width_m", float), ("findings", int), ("gaze", int), ("spell_since_s", float)]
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
def run_cycles(outcomes: Outcomes, drive: Record, machine: Machine, samples: Samples, cycle: int) -> None:
    """Runs every cycle from this one on, and reports at those that the outcomes ask for."""
    taken = row = 0
    while row < len(outcomes.values):
        now_s = cycle / STEPS_PER_S
        step_belief(drive, machine, now_s)
        while taken < len(samples) and samples[taken].time_s <= now_s:
            take_sample(drive, machine.process, samples[taken], now_s)
            taken += 1
        judge_inputs(drive, machine, now_s)
        learn_driver(drive, machine, now_s)
        if cycle >= outcomes.values[row].cycle:
            _report_state(outcomes.values[row], drive, now_s)
            if not (drive.findings & NO_FORECAST or math.isnan(outcomes.values[row].car_width_m)):
                _report_forecast(outcomes, row, drive, machine, cycle)
            row += 1
        if drive.findings & Finding.FILTER_RESET:
            restart_tracker(drive.tracker)
            start_activity(drive.activity)
        cycle += 1


@inlined
def _rounded(value: float, per_unit: float) -> float:
    """Digits beyond these are noise, and slow to print."""
    return np.rint(value * per_unit) / per_unit + 0.0


@kernel
def _report_state(outcome: Record, drive: Record, now_s: float) -> None:
    outcome.findings = drive.findings
    outcome.gaze = drive.eyes.region if is_usable(drive.signals[GAZE], now_s) else UNKNOWN
    outcome.spell_since_s = drive.eyes.since_s
    outcome.eyes_off_s = _rounded(eyes_off_s(drive.eyes, now_s), 1e3)
    outcome.braking = current(drive.signals[Quantity.BRAKING.value], now_s)
    outcome.speed_mps = _rounded(current(drive.signals[SPEED], now_s), 1e3)
    outcome.offset_m = _rounded(drive.tracker.belief.state[OFFSET], 1e4)
    outcome.heading_rad = _rounded(drive.tracker.belief.state[HEADING], 1e6)
    outcome.lane_width_m = _rounded(drive.tracker.belief.state[WIDTH], 1e3)


@kernel
def _report_forecast(outcomes: Outcomes, row: int, drive: Record, machine: Machine, cycle: int) -> None:
    belief, process, rollout = drive.tracker.belief, machine.process, machine.rollout
    outcome, speed_mps = outcomes.values[row], drive.signals[SPEED].value
    steering = steering_at(machine.policy, speed_mps)
    eyes_off_steps = (
        GAZE_NOT_KNOWN if math.isnan(outcome.eyes_off_s) else round(outcome.eyes_off_s * STEPS_PER_S)
    )
    situation = Situation(
        belief.state,
        belief.covariance,
        close_loop(speed_mps, process.steering_gain, steering, process.disturbance),
        Attention(eyes_off_steps, drive.attention.chances),
        corrected_level(drive.track_record, level_now(drive.activity, machine.law)),
        drive.track_record.spread,
        speed_mps,
        (belief.state[WIDTH] - outcome.car_width_m) / 2,
    )
    result = forecast(rollout, machine.policy, situation, cycle)
    if not math.isfinite(result.p_departure + result.p_error + result.p_if_attentive):
        outcome.findings |= Finding.FILTER_RESET.value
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
