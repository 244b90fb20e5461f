"""Takes each sample to the part of the drive that it informs."""

import math

from lanerisk.model import sensors
from lanerisk.model.belief import Process
from lanerisk.model.compiled import Record, inlined, kernel
from lanerisk.model.tracker import observe
from lanerisk.monitor.diagnostics.frozen_signal import is_frozen
from lanerisk.monitor.drive import LEAST_QUALITY
from lanerisk.monitor.gaze import UNKNOWN, note_gaze
from lanerisk.monitor.health import note_arrival, note_value
from lanerisk.monitor.situation import note_speed, note_turn_signal
from lanerisk.samples import Quantity

SPEED, GAZE, TURN_SIGNAL = Quantity.SPEED_MPS.value, Quantity.GAZE.value, Quantity.TURN_SIGNAL.value
LEFT_QUALITY = Quantity.LEFT_QUALITY.value

SENSORS = {
    Quantity.LEFT_LINE_M: sensors.LEFT_LINE,
    Quantity.RIGHT_LINE_M: sensors.RIGHT_LINE,
    Quantity.HEADING_RAD: sensors.HEADING_SENSOR,
    Quantity.CURVATURE_1PM: sensors.CURVATURE_SENSOR,
    Quantity.STEERING_RAD: sensors.STEERING_SENSOR,
    Quantity.YAW_RATE_RADPS: sensors.YAW_RATE_SENSOR,
}
NO_SENSOR = -1
SENSOR_OF = tuple(SENSORS.get(quantity, NO_SENSOR) for quantity in Quantity)

LONGEST_PERIOD_S = 1.0
"""Of all but the switches. Sparser samples mean a failing bus, and must not come to count as fresh."""
HARDEST_BRAKING_MPS2 = 15.0
SPEED_NOISE_MPS = 2.0


@kernel
def take_sample(drive: Record, process: Process, sample: Record, now_s: float) -> None:
    time_s, quantity, value = sample.time_s, sample.quantity, sample.value
    signal, sensor = drive.signals[quantity], SENSOR_OF[quantity]
    if time_s < signal.arrived_s:
        return  # out of order, and already overtaken
    valid = signal.lowest <= value <= signal.highest
    quality = 1.0
    if sensor in (sensors.LEFT_LINE, sensors.RIGHT_LINE):
        quality = _marking_quality(drive.signals[LEFT_QUALITY + sensor])
        valid &= quality >= LEAST_QUALITY
    if valid and is_frozen(drive.stillness[quantity], time_s, value, drive.situation.fast_enough):
        valid = False
    repeated = time_s == signal.usable_s and value == signal.value
    note_arrival(signal, time_s, valid, LONGEST_PERIOD_S if quantity < TURN_SIGNAL else math.inf)
    signal.reading = value
    if quantity == GAZE:
        note_gaze(drive.eyes, time_s, int(value) if valid else UNKNOWN)
    if repeated or not valid or signal.implausible:
        return

    if sensor != NO_SENSOR:
        if not observe(
            drive.tracker, process, sensor, value, time_s, now_s - time_s + signal.delay_s, quality
        ):
            return
    elif quantity == SPEED:
        if _is_speed_spike(drive, time_s, value):
            return
        note_speed(drive.situation, value)
    elif quantity == TURN_SIGNAL:
        note_turn_signal(drive.situation, time_s, int(value))
    note_value(signal, time_s, value)


@inlined
def _marking_quality(quality: Record) -> float:
    if quality.arrived_s == -math.inf:
        return 1.0
    return 0.0 if quality.invalid else quality.value


@kernel
def _is_speed_spike(drive: Record, time_s: float, speed_mps: float) -> bool:
    """A jump that no car can make counts only once the next sample bears it out."""
    last, doubted_mps = drive.signals[SPEED], drive.doubted_speed_mps
    reach_mps = SPEED_NOISE_MPS + HARDEST_BRAKING_MPS2 * (time_s - last.usable_s)
    drive.doubted_speed_mps = speed_mps
    return min(abs(speed_mps - last.value), abs(speed_mps - doubted_mps)) > reach_mps
