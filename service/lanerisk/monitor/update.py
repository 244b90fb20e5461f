"""What each cycle does to the drive, before and after it takes its samples."""

import math

from lanerisk.model.belief import STEERING_SCALE, WIDTH, is_finite, predict
from lanerisk.model.compiled import Record, inlined, kernel
from lanerisk.model.dynamics import Steering
from lanerisk.model.level import interrupt_activity, level_now, note_activity, start_activity
from lanerisk.model.policy import restlessness_at, steering_at
from lanerisk.model.sensors import LEFT_LINE, RIGHT_LINE, SENSOR_COUNT
from lanerisk.model.track_record import follow_trial
from lanerisk.model.tracker import forget_sensors, step_tracker
from lanerisk.model.trajectory import HEADING, OFFSET
from lanerisk.monitor.attention import follow_gaze
from lanerisk.monitor.diagnostics.fault_isolation import NOT_ISOLATED, diagnose, is_speed_erratic
from lanerisk.monitor.gaze import ROAD, UNKNOWN, is_away, settle_gaze
from lanerisk.monitor.health import CONDITION_BITS, SHORTEST_STALE_S, condition, current, is_usable
from lanerisk.monitor.intake import GAZE, SENSORS, SPEED, TURN_SIGNAL
from lanerisk.monitor.machine import Machine
from lanerisk.monitor.situation import is_changing_lane, note_course, note_turn_signal
from lanerisk.monitor.status import FIRST_CONDITION_BIT, NO_FORECAST, Finding
from lanerisk.samples import Quantity

DIAGNOSED = tuple(quantity.value for quantity in SENSORS)
FREE_STEERING = Steering((0.0, 0.0, -1.0), 0.1)
FREE_AGILITY = 4.0
"""Outside lane keeping the wheel may go anywhere, and tends back to straight."""
GAP_KEPT_UNSEEN = 0.96
"""Without gaze, the driver's error is taken to last about a second, as a glance does."""


@kernel
def step_belief(drive: Record, machine: Machine, now_s: float) -> None:
    speed_mps = drive.signals[SPEED].value
    if drive.findings & NO_FORECAST:
        steering, blind, level = FREE_STEERING, GAP_KEPT_UNSEEN, 1.0
        drive.tracker.agility = max(drive.tracker.agility, FREE_AGILITY)
    else:
        steering = steering_at(machine.policy, speed_mps)
        blind = GAP_KEPT_UNSEEN if drive.eyes.region == UNKNOWN else 1.0
        level = level_now(drive.activity, machine.law)
    # The gap grows from the first sample of a glance, before that is confirmed.
    if drive.eyes.region == ROAD and not is_away(drive.eyes.seen):
        blind = 0.0
    step_tracker(drive.tracker, machine.process, steering, speed_mps, blind, level, now_s)
    if drive.track_record.steps:
        record = drive.track_record
        predict(record.unaided, machine.process, steering, speed_mps, blind, record.trial_level)


@kernel
def judge_inputs(drive: Record, machine: Machine, now_s: float) -> None:
    signals, channels = drive.signals, drive.tracker.channels
    _diagnose_sensors(drive, machine, now_s)
    settle_gaze(drive.eyes, signals[GAZE], is_usable(signals[GAZE], now_s), now_s)
    if is_usable(signals[TURN_SIGNAL], now_s):
        note_turn_signal(drive.situation, now_s, int(signals[TURN_SIGNAL].value))
    state = drive.tracker.belief.state
    note_course(drive.situation, now_s, state[OFFSET], state[HEADING] * signals[SPEED].value, state[WIDTH])
    has_speed = is_usable(signals[SPEED], now_s)
    has_left = is_usable(signals[Quantity.LEFT_LINE_M.value], now_s)
    has_right = is_usable(signals[Quantity.RIGHT_LINE_M.value], now_s)
    never_both = min(channels[LEFT_LINE].accepted_s, channels[RIGHT_LINE].accepted_s) == -math.inf

    drive.findings = (
        Finding.NO_SPEED * (not has_speed)
        | Finding.NO_MARKINGS * (not (has_left or has_right))
        | Finding.FILTER_RESET * (not is_finite(drive.tracker.belief))
        | Finding.SENSORS_DISAGREE * (drive.diagnosis.faults >> NOT_ISOLATED)
        | Finding.LOW_SPEED * (has_speed and not drive.situation.fast_enough)
        | Finding.SIGNALLED_LANE_CHANGE * is_changing_lane(drive.situation, now_s)
        | Finding.LANE_CENTRING * (current(signals[Quantity.ASSIST_ACTIVE.value], now_s) == 1)
        | Finding.LANE_WIDTH_ASSUMED * (never_both and (has_left or has_right))
    )
    for quantity in range(len(signals)):
        found = condition(signals[quantity], now_s).value
        drive.findings |= found << (FIRST_CONDITION_BIT + CONDITION_BITS * quantity)


@inlined
def _raw(signal: Record, now_s: float) -> float:
    """The latest valid reading, even if the belief refused it."""
    return signal.reading if now_s - signal.arrived_s < SHORTEST_STALE_S and not signal.invalid else math.nan


@kernel
def _diagnose_sensors(drive: Record, machine: Machine, now_s: float) -> None:
    diagnosis, faults = drive.diagnosis, drive.diagnosis.faults
    for sensor in range(SENSOR_COUNT):
        diagnosis.readings[sensor] = _raw(drive.signals[DIAGNOSED[sensor]], now_s)
    gain = machine.process.steering_gain / drive.tracker.belief.first_state[STEERING_SCALE]
    speed = drive.signals[SPEED]
    speed.implausible = is_speed_erratic(diagnosis, _raw(speed, now_s))
    diagnose(diagnosis, current(speed, now_s) if drive.situation.fast_enough else math.nan, gain)
    for sensor in range(SENSOR_COUNT):
        drive.signals[DIAGNOSED[sensor]].implausible = diagnosis.faults >> sensor & 1
    # What was learnt from a sensor before it was found out, or during a quarrel, is wrong too.
    if diagnosis.faults != faults:
        forget_sensors(drive.tracker)
    if diagnosis.faults & ~faults or faults >> NOT_ISOLATED:
        start_activity(drive.activity)
        drive.track_record.steps = 0


@kernel
def learn_driver(drive: Record, machine: Machine, now_s: float) -> None:
    belief, speed_mps = drive.tracker.belief, drive.signals[SPEED].value
    follow_gaze(drive.attention, drive.eyes, machine.habits, machine.policy, speed_mps, now_s)
    if drive.findings & NO_FORECAST:
        interrupt_activity(drive.activity)
        drive.track_record.steps = 0
        return
    if machine.law.driver_spread:
        follow_trial(drive.track_record, belief, machine.law, level_now(drive.activity, machine.law))
    turning_rad = current(drive.signals[Quantity.YAW_RATE_RADPS.value], now_s)
    turning_rad /= machine.process.steering_gain * speed_mps
    if math.isnan(turning_rad):
        turning_rad = (
            current(drive.signals[Quantity.STEERING_RAD.value], now_s) / belief.state[STEERING_SCALE]
        )
    heading_square = belief.state[HEADING] ** 2 + belief.covariance[HEADING, HEADING]
    usual, is_watching = restlessness_at(machine.policy, speed_mps), not is_away(drive.eyes.region)
    note_activity(drive.activity, machine.law, heading_square, turning_rad, usual, is_watching)
