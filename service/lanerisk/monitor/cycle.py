"""One cycle, compiled: step the belief, take the samples, judge the inputs, roll out."""

import math
from typing import NamedTuple

import numpy as np

from lanerisk.model.belief import WIDTH, Process, is_finite, restart_belief
from lanerisk.model.compiled import Floats, Record, entry, inlined, kernel
from lanerisk.model.dynamics import STEPS_PER_S, Steering, close_loop
from lanerisk.model.glances import GAZE_NOT_KNOWN, Attention
from lanerisk.model.policy import Policy, steering_at
from lanerisk.model.rollout import Rollout, Situation, average_chance, forecast
from lanerisk.model.sensors import LEFT_LINE, RIGHT_LINE
from lanerisk.model.tracker import step_tracker
from lanerisk.model.trajectory import HEADING, OFFSET
from lanerisk.monitor.gaze import ROAD, UNKNOWN, eyes_off_s, settle_gaze
from lanerisk.monitor.health import CONDITION_BITS, condition, is_usable
from lanerisk.monitor.intake import GAZE, SPEED, TURN_SIGNAL, take_sample
from lanerisk.monitor.situation import note_turn_signal
from lanerisk.monitor.status import FIRST_CONDITION_BIT, INACTIVE, UNAVAILABLE, Finding
from lanerisk.samples import Quantity, Samples

OUTCOME = np.dtype(
    [(name, int) for name in ("findings", "gaze")]
    + [
        (name, float)
        for name in ("eyes_off_s", "braking", "speed_mps", "offset_m", "heading_rad", "lane_width_m")
    ]
    + [(name, float) for name in ("p_departure", "p_left", "p_right", "p_error", "p_if_attentive")]
)
"""NaN where it is not known."""

FREE_STEERING = Steering((0.0, 0.0, -1.0), 0.5)
"""Outside lane keeping the wheel may go anywhere, and tends back to straight."""
GAP_KEPT_UNSEEN = 0.96
"""Without gaze, the driver's error is taken to last about a second, as a glance does."""


class Machine(NamedTuple):
    process: Process
    policy: Policy
    rollout: Rollout
    car_width_m: float
    mode_chances: Floats


class Outcomes(NamedTuple):
    """A row for each cycle."""

    values: Record
    p_by_second: Floats
    offsets_m: Floats
    """[cycle, point of the path, trajectory]; no rows if paths are not wanted."""


@entry
def run_cycles(
    outcomes: Outcomes, drive: Record, machine: Machine, samples: Samples, first_cycle: int, missed: int
) -> None:
    """Runs `missed` cycles without a forecast, then one for each row of the outcomes."""
    taken = 0
    for row in range(-missed, len(outcomes.values)):
        now_s = (first_cycle + row) / STEPS_PER_S
        _step_belief(drive, machine, now_s)
        while taken < len(samples) and samples[taken].time_s <= now_s:
            take_sample(drive, machine.process, samples[taken], now_s)
            taken += 1
        _judge_inputs(drive, now_s)
        if row >= 0:
            _report_state(outcomes.values[row], drive, now_s)
            if not drive.findings & (UNAVAILABLE | INACTIVE):
                _report_forecast(outcomes, row, drive, machine, first_cycle + row)
        if drive.findings & Finding.FILTER_RESET:
            restart_belief(drive.tracker.belief)


@kernel
def _step_belief(drive: Record, machine: Machine, now_s: float) -> None:
    speed_mps = drive.signals[SPEED].value
    if drive.findings & (UNAVAILABLE | INACTIVE):
        steering, blind = FREE_STEERING, GAP_KEPT_UNSEEN
    else:
        steering = steering_at(machine.policy, speed_mps)
        blind = GAP_KEPT_UNSEEN if drive.eyes.region == UNKNOWN else 1.0
    blind = 0.0 if drive.eyes.region == ROAD else blind
    step_tracker(drive.tracker, machine.process, steering, speed_mps, blind, now_s)


@inlined
def _current(drive: Record, quantity: int, now_s: float) -> float:
    return drive.signals[quantity].value if is_usable(drive.signals[quantity], now_s) else math.nan


@kernel
def _judge_inputs(drive: Record, now_s: float) -> None:
    signals, channels = drive.signals, drive.tracker.channels
    settle_gaze(drive.eyes, signals[GAZE], is_usable(signals[GAZE], now_s), now_s)
    if is_usable(signals[TURN_SIGNAL], now_s):
        note_turn_signal(drive.situation, now_s, int(signals[TURN_SIGNAL].value))
    has_speed = is_usable(signals[SPEED], now_s)
    has_left = is_usable(signals[Quantity.LEFT_LINE_M.value], now_s)
    has_right = is_usable(signals[Quantity.RIGHT_LINE_M.value], now_s)
    never_both = min(channels[LEFT_LINE].accepted_s, channels[RIGHT_LINE].accepted_s) == -math.inf

    drive.findings = (
        Finding.NO_SPEED * (not has_speed)
        | Finding.NO_MARKINGS * (not (has_left or has_right))
        | Finding.FILTER_RESET * (not is_finite(drive.tracker.belief))
        | Finding.LOW_SPEED * (has_speed and not drive.situation.fast_enough)
        | Finding.SIGNALLED_LANE_CHANGE * (now_s < drive.situation.signalled_until_s)
        | Finding.LANE_CENTRING * (_current(drive, Quantity.ASSIST_ACTIVE.value, now_s) == 1)
        | Finding.LANE_WIDTH_ASSUMED * (never_both and (has_left or has_right))
    )
    for quantity in range(len(signals)):
        found = condition(signals[quantity], now_s).value
        drive.findings |= found << (FIRST_CONDITION_BIT + CONDITION_BITS * quantity)


@inlined
def _rounded(value: float, per_unit: float) -> float:
    """Digits beyond these are noise, and slow to print."""
    return np.rint(value * per_unit) / per_unit + 0.0


@kernel
def _report_state(outcome: Record, drive: Record, now_s: float) -> None:
    outcome.findings = drive.findings
    outcome.gaze = drive.eyes.region if is_usable(drive.signals[GAZE], now_s) else UNKNOWN
    outcome.eyes_off_s = _rounded(eyes_off_s(drive.eyes, now_s), 1e3)
    outcome.braking = _current(drive, Quantity.BRAKING.value, now_s)
    outcome.speed_mps = _rounded(_current(drive, SPEED, now_s), 1e3)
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
        Attention(eyes_off_steps, machine.mode_chances),
        speed_mps,
        (belief.state[WIDTH] - machine.car_width_m) / 2,
    )
    result = forecast(rollout, machine.policy, situation, cycle)
    if not math.isfinite(result.p_departure + result.p_error + result.p_if_attentive):
        drive.findings = outcome.findings = drive.findings | Finding.FILTER_RESET
        return

    outcome.p_departure, outcome.p_left = _rounded(result.p_departure, 1e8), _rounded(result.p_left, 1e8)
    outcome.p_right = _rounded(outcome.p_departure - outcome.p_left, 1e8)
    outcome.p_error, outcome.p_if_attentive = (
        _rounded(result.p_error, 1e8),
        _rounded(result.p_if_attentive, 1e8),
    )
    for second, departed in enumerate(rollout.departed):
        outcomes.p_by_second[row, second] = _rounded(average_chance(departed[: rollout.trajectories]), 1e8)
    if len(outcomes.offsets_m):
        for point, offsets_m in enumerate(rollout.offsets_m):
            for trajectory in range(rollout.trajectories):
                outcomes.offsets_m[row, point, trajectory] = offsets_m[trajectory]
