"""What each cycle does to the monitor's state, before and after it takes its samples."""

import math

from lanerisk.driver.bank import bank_loop, lateral_units
from lanerisk.driver.dynamics import Loop, Steering
from lanerisk.driver.policy import steering_at
from lanerisk.driver.state import (
    CURVATURE,
    HEADING,
    LANE_WIDTH,
    OFFSET,
    PREFERRED_OFFSET,
    STEERING,
    STEERING_SCALE,
)
from lanerisk.estimation.driver_posterior import (
    interrupt_posterior,
    start_posterior,
    update_posterior,
)
from lanerisk.estimation.ekf import is_finite
from lanerisk.estimation.estimator import forget_sensors, step_estimator
from lanerisk.estimation.lapse import interrupt_lapse, update_lapse
from lanerisk.estimation.measurements import LEFT_LINE, QUANTITY_OF, RIGHT_LINE, SENSOR_COUNT
from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.monitor.activation import is_changing_lane, note_course, note_turn_signal
from lanerisk.monitor.attention import follow_gaze
from lanerisk.monitor.compiled_model import CompiledModel
from lanerisk.monitor.diagnostics.fault_isolation import NOT_ISOLATED, diagnose, is_speed_erratic
from lanerisk.monitor.diagnostics.timeout import CONDITION_BITS, condition, current, is_usable
from lanerisk.monitor.diagnostics.tuning import SHORTEST_STALE_S
from lanerisk.monitor.gaze_debounce import ROAD, UNKNOWN, is_away, settle_gaze
from lanerisk.monitor.intake import GAZE, SPEED, TURN_SIGNAL
from lanerisk.monitor.status import FIRST_CONDITION_BIT, NO_FORECAST, StatusFlag
from lanerisk.monitor.tuning import (
    ERROR_KEPT_UNSEEN,
    FREE_MOTOR_NOISE_RADPS,
    FREE_NOISE_SCALE,
    FREE_STEERING_RETURN_PER_S,
)
from lanerisk.samples import Quantity

FREE_STEERING = Steering((0.0, 0.0, -FREE_STEERING_RETURN_PER_S), FREE_MOTOR_NOISE_RADPS)


@inlined
def _has(monitor: Record, quantity: Quantity, now_s: float) -> bool:
    return is_usable(monitor.signals[quantity.value], now_s)


@inlined
def _is_keeping_lane(monitor: Record) -> bool:
    """A turn signal alone does not end it, so that a drift to the other side is followed from its start."""
    flags = monitor.status_flags & NO_FORECAST
    return not flags or (flags == StatusFlag.SIGNALLED_LANE_CHANGE and not monitor.activation.has_set_off)


@kernel
def likely_driver(monitor: Record, compiled: CompiledModel) -> tuple[Loop, float]:
    """The posterior mean's loop and noise scale, or the model's own if it has no bank."""
    speed_mps, process, mean = monitor.signals[SPEED].value, compiled.process, monitor.posterior.average
    if not len(compiled.bank.members):
        steering = steering_at(compiled.policy, speed_mps)
        return Loop(speed_mps, process.steering_gain, steering, process.disturbance), 1.0
    correcting = 1 - monitor.lapse.chance
    gains = correcting * mean.gains[0], correcting * mean.gains[1], mean.gains[2]
    return bank_loop(compiled.bank, gains, speed_mps, process.steering_gain), mean.noise_scale


@kernel
def predict_state(monitor: Record, compiled: CompiledModel, now_s: float) -> None:
    estimator, process = monitor.estimator, compiled.process
    if not _is_keeping_lane(monitor):
        loop = Loop(monitor.signals[SPEED].value, process.steering_gain, FREE_STEERING, process.disturbance)
        eyes_off, noise_scale = ERROR_KEPT_UNSEEN, 1.0
        estimator.process_noise_scale = max(estimator.process_noise_scale, FREE_NOISE_SCALE)
    else:
        loop, noise_scale = likely_driver(monitor, compiled)
        eyes_off = ERROR_KEPT_UNSEEN if monitor.eyes.region == UNKNOWN else 1.0
    # The perception error grows from the first sample of a glance, before that is confirmed.
    if monitor.eyes.region == ROAD and not is_away(monitor.eyes.seen):
        eyes_off = 0.0
    estimator.ekf.state[PREFERRED_OFFSET] = monitor.posterior.average.preferred_m
    step_estimator(estimator, process, loop, eyes_off, noise_scale, now_s)


@kernel
def judge_inputs(monitor: Record, compiled: CompiledModel, now_s: float) -> None:
    signals, sensors = monitor.signals, monitor.estimator.sensors
    _diagnose_sensors(monitor, compiled, now_s)
    settle_gaze(monitor.eyes, signals[GAZE], is_usable(signals[GAZE], now_s), now_s)
    if is_usable(signals[TURN_SIGNAL], now_s):
        note_turn_signal(monitor.activation, now_s, int(signals[TURN_SIGNAL].value))
    state = monitor.estimator.ekf.state
    note_course(
        monitor.activation, now_s, state[OFFSET], state[HEADING] * signals[SPEED].value, state[LANE_WIDTH]
    )
    has_speed = _has(monitor, Quantity.SPEED_MPS, now_s)
    has_left, has_right = (
        _has(monitor, Quantity.LEFT_LINE_M, now_s),
        _has(monitor, Quantity.RIGHT_LINE_M, now_s),
    )
    never_both = min(sensors[LEFT_LINE].accepted_s, sensors[RIGHT_LINE].accepted_s) == -math.inf

    monitor.status_flags = (
        StatusFlag.NO_SPEED * (not has_speed)
        | StatusFlag.NO_MARKINGS * (not (has_left or has_right))
        | StatusFlag.FILTER_RESET * (not is_finite(monitor.estimator.ekf))
        | StatusFlag.SENSORS_DISAGREE * (monitor.diagnosis.faults >> NOT_ISOLATED)
        | StatusFlag.LOW_SPEED * (has_speed and not monitor.activation.fast_enough)
        | StatusFlag.SIGNALLED_LANE_CHANGE * is_changing_lane(monitor.activation, now_s)
        | StatusFlag.LANE_CENTRING * (current(signals[Quantity.ASSIST_ACTIVE.value], now_s) == 1)
        | StatusFlag.LANE_WIDTH_ASSUMED * (never_both and (has_left or has_right))
    )
    for quantity in range(len(signals)):
        found = condition(signals[quantity], now_s).value
        monitor.status_flags |= found << (FIRST_CONDITION_BIT + CONDITION_BITS * quantity)


@inlined
def _raw(signal: Record, now_s: float) -> float:
    """The latest valid reading, even if the filter rejected it."""
    return signal.reading if now_s - signal.arrived_s < SHORTEST_STALE_S and not signal.invalid else math.nan


@kernel
def _diagnose_sensors(monitor: Record, compiled: CompiledModel, now_s: float) -> None:
    diagnosis, faults = monitor.diagnosis, monitor.diagnosis.faults
    for sensor in range(SENSOR_COUNT):
        diagnosis.readings[sensor] = _raw(monitor.signals[QUANTITY_OF[sensor]], now_s)
    gain = compiled.process.steering_gain / monitor.estimator.ekf.x0[STEERING_SCALE]
    speed = monitor.signals[SPEED]
    speed.implausible = is_speed_erratic(diagnosis, _raw(speed, now_s))
    diagnose(diagnosis, current(speed, now_s) if monitor.activation.fast_enough else math.nan, gain)
    for sensor in range(SENSOR_COUNT):
        monitor.signals[QUANTITY_OF[sensor]].implausible = diagnosis.faults >> sensor & 1
    # What was learnt from a sensor before it was found out, or during a quarrel, is wrong too.
    if diagnosis.faults != faults:
        forget_sensors(monitor.estimator)
    if diagnosis.faults & ~faults or faults >> NOT_ISOLATED:
        start_posterior(monitor.posterior, compiled.bank)
        interrupt_lapse(monitor.lapse)


@kernel
def learn_driver(monitor: Record, compiled: CompiledModel, now_s: float) -> None:
    ekf, speed_mps = monitor.estimator.ekf, monitor.signals[SPEED].value
    follow_gaze(monitor.attention, monitor.eyes, compiled.gaze_hmm, compiled.policy, speed_mps, now_s)
    if not len(compiled.bank.members):
        return
    if not _is_keeping_lane(monitor):
        interrupt_posterior(monitor.posterior)
        interrupt_lapse(monitor.lapse)
        return
    units = lateral_units(speed_mps, compiled.process.steering_gain)
    is_eyes_off = is_away(monitor.eyes.region)
    bend_1pm = 0.0 if _has(monitor, Quantity.CURVATURE_1PM, now_s) else ekf.state[CURVATURE]
    turning_mps2 = units[STEERING] * ekf.state[STEERING] + speed_mps**2 * bend_1pm
    if not (_has(monitor, Quantity.YAW_RATE_RADPS, now_s) or _has(monitor, Quantity.STEERING_RAD, now_s)):
        turning_mps2 = math.nan
    update_posterior(monitor.posterior, compiled.bank, ekf, units, turning_mps2, not is_eyes_off)
    update_lapse(monitor.lapse, compiled.bank, monitor.posterior.average, ekf, units, is_eyes_off)
