"""Everything that the monitor remembers of a drive, in one record."""

import math

import numpy as np

from lanerisk.model.belief import set_first_belief
from lanerisk.model.compiled import Record, new_record
from lanerisk.model.level import ACTIVITY, law_of, start_activity
from lanerisk.model.parameters import Model
from lanerisk.model.policy import FASTEST_MPS
from lanerisk.model.sensors import sensor_spreads
from lanerisk.model.track_record import TRACK_RECORD, settle_record
from lanerisk.model.tracker import TRACKER, restart_tracker
from lanerisk.monitor.attention import ATTENTION
from lanerisk.monitor.diagnostics.fault_isolation import DIAGNOSIS, start_diagnosis
from lanerisk.monitor.diagnostics.frozen_signal import LONGEST_STILL_S, STILLNESS
from lanerisk.monitor.gaze import EYES, start_eyes
from lanerisk.monitor.health import SIGNAL
from lanerisk.monitor.situation import SITUATION
from lanerisk.monitor.status import Finding
from lanerisk.samples import Gaze, Quantity, TurnSignal
from lanerisk.vehicle import Vehicle

LEAST_QUALITY = 0.2 - 1e-9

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

DRIVE = np.dtype(
    [
        ("signals", SIGNAL, len(Quantity)),
        ("stillness", STILLNESS, len(Quantity)),
        ("tracker", TRACKER),
        ("eyes", EYES),
        ("situation", SITUATION),
        ("attention", ATTENTION),
        ("activity", ACTIVITY),
        ("track_record", TRACK_RECORD),
        ("diagnosis", DIAGNOSIS),
        ("doubted_speed_mps", float),
        ("findings", int),  # of the last cycle
    ],
    align=True,
)


def new_drive(model: Model, vehicle: Vehicle) -> Record:
    drive = new_record(DRIVE)
    signals = drive.signals
    signals["arrived_s"] = signals["usable_s"] = -math.inf
    signals["lowest"], signals["highest"] = np.transpose([PLAUSIBLE[quantity] for quantity in Quantity])
    signals["delay_s"] = [vehicle.delay_s.get(quantity, 0) for quantity in Quantity]
    signals["sent_on_change"] = [quantity in vehicle.sent_on_change for quantity in Quantity]
    drive.stillness["longest_s"] = [LONGEST_STILL_S.get(quantity, math.inf) for quantity in Quantity]
    set_first_belief(
        drive.tracker.belief, model, model.steering_gain / (vehicle.steering_gain_1pm or model.steering_gain)
    )
    drive.tracker.channels["spread"] = sensor_spreads(model.sensors)
    drive.situation.signalled_until_s = -math.inf
    start_eyes(drive.eyes)
    restart_tracker(drive.tracker)
    start_activity(drive.activity)
    settle_record(drive.track_record, law_of(model.level), 1.0)
    start_diagnosis(drive.diagnosis)
    drive.findings = Finding.NO_SPEED
    return drive
