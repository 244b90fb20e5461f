"""Everything that the monitor remembers of a drive, in one record."""

import math

import numpy as np

from lanerisk.driver.bank import Bank
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import FASTEST_MPS
from lanerisk.estimation.driver_posterior import DRIVER_POSTERIOR, start_posterior
from lanerisk.estimation.estimator import ESTIMATOR, start_estimator
from lanerisk.estimation.lapse import LAPSE, interrupt_lapse
from lanerisk.jit.decorators import Record, new_record
from lanerisk.monitor.activation import ACTIVATION
from lanerisk.monitor.attention import ATTENTION
from lanerisk.monitor.diagnostics.fault_isolation import DIAGNOSIS, start_diagnosis
from lanerisk.monitor.diagnostics.frozen_signal import LONGEST_STILL_S, STILLNESS
from lanerisk.monitor.diagnostics.timeout import SIGNAL
from lanerisk.monitor.gaze_debounce import EYES, start_eyes
from lanerisk.monitor.status import StatusFlag
from lanerisk.samples import Gaze, Quantity, TurnSignal
from lanerisk.vehicle import Vehicle

PLAUSIBLE = {
    Quantity.SPEED_MPS: (-20, FASTEST_MPS),
    Quantity.STEERING_RAD: (-15, 15),
    Quantity.YAW_RATE_RADPS: (-2, 2),
    Quantity.LEFT_QUALITY: (0, 1 + 1e-6),
    Quantity.RIGHT_QUALITY: (0, 1 + 1e-6),
    Quantity.LEFT_LINE_M: (-1, 5.5),
    Quantity.RIGHT_LINE_M: (-5.5, 1),
    Quantity.HEADING_RAD: (-0.5, 0.5),
    Quantity.CURVATURE_1PM: (-0.1, 0.1),
    Quantity.GAZE: (Gaze.ROAD, max(Gaze)),
    Quantity.TURN_SIGNAL: (0, max(TurnSignal)),
    Quantity.ASSIST_ACTIVE: (0, 1),
    Quantity.BRAKING: (0, 1),
}
"""A sample outside its range is invalid."""

MONITOR_STATE = np.dtype(
    [
        ("signals", SIGNAL, len(Quantity)),
        ("stillness", STILLNESS, len(Quantity)),
        ("estimator", ESTIMATOR),
        ("eyes", EYES),
        ("activation", ACTIVATION),
        ("attention", ATTENTION),
        ("posterior", DRIVER_POSTERIOR),
        ("lapse", LAPSE),
        ("diagnosis", DIAGNOSIS),
        ("doubted_speed_mps", float),
        ("status_flags", int),  # of the last cycle
    ],
    align=True,
)


def new_monitor_state(model: Model, bank: Bank, vehicle: Vehicle) -> Record:
    monitor = new_record(MONITOR_STATE)
    signals = monitor.signals
    signals["arrived_s"] = signals["usable_s"] = -math.inf
    signals["lowest"], signals["highest"] = np.transpose([PLAUSIBLE[quantity] for quantity in Quantity])
    signals["delay_s"] = [vehicle.delay_s.get(quantity, 0) for quantity in Quantity]
    signals["sent_on_change"] = [quantity in vehicle.sent_on_change for quantity in Quantity]
    monitor.stillness["longest_s"] = [LONGEST_STILL_S.get(quantity, math.inf) for quantity in Quantity]
    steering_scale = model.steering_gain / (vehicle.steering_gain_1pm or model.steering_gain)
    start_estimator(monitor.estimator, model, steering_scale)
    monitor.activation.signalled_until_s = -math.inf
    start_eyes(monitor.eyes)
    start_posterior(monitor.posterior, bank)
    interrupt_lapse(monitor.lapse)
    start_diagnosis(monitor.diagnosis)
    monitor.status_flags = StatusFlag.NO_SPEED
    return monitor
