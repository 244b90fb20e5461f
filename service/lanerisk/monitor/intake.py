"""Takes each sample to the part of the monitor that it informs."""

import math

from lanerisk.estimation.ekf import Process
from lanerisk.estimation.estimator import gated_update
from lanerisk.estimation.measurements import LEFT_LINE, QUANTITY_OF, RIGHT_LINE
from lanerisk.jit.decorators import Record, inlined, kernel
from lanerisk.monitor.activation import note_speed, note_turn_signal
from lanerisk.monitor.diagnostics.frozen_signal import is_frozen
from lanerisk.monitor.diagnostics.timeout import note_arrival, note_value
from lanerisk.monitor.gaze_debounce import UNKNOWN, note_gaze
from lanerisk.monitor.tuning import HARDEST_BRAKING_MPS2, LEAST_QUALITY, SPEED_NOISE_MPS
from lanerisk.samples import Quantity

SPEED, GAZE, TURN_SIGNAL = Quantity.SPEED_MPS.value, Quantity.GAZE.value, Quantity.TURN_SIGNAL.value
LEFT_QUALITY = Quantity.LEFT_QUALITY.value

NO_SENSOR = -1
SENSOR_OF = tuple(
    QUANTITY_OF.index(quantity) if quantity in QUANTITY_OF else NO_SENSOR for quantity in Quantity
)


@kernel
def take_sample(monitor: Record, process: Process, sample: Record, now_s: float) -> None:
    time_s, quantity, value = sample.time_s, sample.quantity, sample.value
    signal, sensor = monitor.signals[quantity], SENSOR_OF[quantity]
    if time_s < signal.arrived_s:
        return  # out of order, and already overtaken
    valid = signal.lowest <= value <= signal.highest
    quality = 1.0
    if sensor in (LEFT_LINE, RIGHT_LINE):
        quality = _marking_quality(monitor.signals[LEFT_QUALITY + sensor])
        valid &= quality >= LEAST_QUALITY
    if valid and is_frozen(monitor.stillness[quantity], time_s, value, monitor.activation.fast_enough):
        valid = False
    repeated = time_s == signal.usable_s and value == signal.value
    note_arrival(signal, time_s, valid, quantity)
    signal.reading = value
    if quantity == GAZE:
        note_gaze(monitor.eyes, time_s, int(value) if valid else UNKNOWN)
    if repeated or not valid or signal.implausible:
        return

    if sensor != NO_SENSOR:
        if not gated_update(
            monitor.estimator, process, sensor, value, time_s, now_s - time_s + signal.delay_s, quality
        ):
            return
    elif quantity == SPEED:
        if _is_speed_spike(monitor, time_s, value):
            return
        note_speed(monitor.activation, value)
    elif quantity == TURN_SIGNAL:
        note_turn_signal(monitor.activation, time_s, int(value))
    note_value(signal, time_s, value)


@inlined
def _marking_quality(quality: Record) -> float:
    if quality.arrived_s == -math.inf:
        return 1.0
    return 0.0 if quality.invalid else quality.value


@kernel
def _is_speed_spike(monitor: Record, time_s: float, speed_mps: float) -> bool:
    """A jump that no car can make counts only once the next sample bears it out."""
    last, doubted_mps = monitor.signals[SPEED], monitor.doubted_speed_mps
    reach_mps = SPEED_NOISE_MPS + HARDEST_BRAKING_MPS2 * (time_s - last.usable_s)
    monitor.doubted_speed_mps = speed_mps
    return min(abs(speed_mps - last.value), abs(speed_mps - doubted_mps)) > reach_mps
