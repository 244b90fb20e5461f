"""A drive told in scenes, as the Risks and samples that a replay of it would pass on."""

import functools

import numpy as np

from lanerisk.config import Config
from lanerisk.inputs.profile.values import Marker
from lanerisk.message import Path, Risk
from lanerisk.samples import SAMPLE, Quantity, TurnSignal
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst

CALM = {
    "status": "ok",
    "reasons": (),
    "p_departure": 0.01,
    "gaze": "road",
    "eyes_off_s": 0.0,
    "offset_m": 0.0,
}
CALM |= {"speed_mps": 25.0, "turn_signal": TurnSignal.OFF}
AWAY = {"gaze": "object", "eyes_off_s": 1.0}
WARNED = AWAY | {"warning": "caution", "warning_cause": "drift"}
BLIND = {"status": "unavailable", "reasons": ("no_markings",), "p_departure": None, "offset_m": None}
MARKUP = "<img src=x onerror=alert(1)>"
LANE_CHANGE = [(1, {"offset_m": offset_m}) for offset_m in (0.6, 1.2, 1.7, -1.7, -1.2, -0.6)]


@functools.cache
def shipped():
    return Setup(Config())


def watch(*scenes, markers=(), batch=7):
    """Returns the Analyst and the Risks. Each scene is its length in seconds and how it differs from calm.

    The forecast's median is the cycle's number in centimetres.
    """
    risks, samples = [], []
    cycles = (CALM | changes for length_s, changes in scenes for _ in range(round(length_s * 25)))
    for cycle, fields in enumerate(cycles):
        offset_m = np.nan if fields["offset_m"] is None else fields["offset_m"]
        readings = {Quantity.LEFT_LINE_M: 1.8 - offset_m, Quantity.RIGHT_LINE_M: -1.8 - offset_m}
        readings |= {Quantity.SPEED_MPS: fields["speed_mps"], Quantity.TURN_SIGNAL: fields.pop("turn_signal")}
        samples += [(cycle / 25, *reading) for reading in readings.items()]
        path = None if fields["p_departure"] is None else Path([5.0], [-1.0], [cycle / 100], [1.0])
        risks.append(
            Risk(seq=cycle, time_s=cycle / 25, car_width_m=1.8, lane_width_m=3.6, path=path, **fields)
        )
    analyst = Analyst("drive", shipped())
    analyst.events.add_samples(np.array(samples, SAMPLE))
    for marker in markers:
        analyst.note(Marker(*marker))
    list(analyst.watch(risks[start : start + batch] for start in range(0, len(risks), batch)))
    return analyst, risks


def write_table(path, seconds=130, times_s=None, speed_mps=25):
    """From 20 s, a 5 s glance and a drift over the left marking. From 60 to 70 s, no markings."""
    rows = ["time_s,speed_mps,left_line_m,right_line_m,gaze,marker"]
    for step in range(seconds * 10):
        time_s = step / 10
        offset_m = max(0, 1.2 - 0.3 * abs(time_s - 25))
        lines = "," if 60 <= time_s < 70 else f"{1.8 - offset_m:.3f},{-1.8 - offset_m:.3f}"
        gaze, marker = "console" if 20 <= time_s < 25 else "road", MARKUP if step == 900 else ""
        rows.append(f"{times_s(time_s) if times_s else time_s:.1f},{speed_mps},{lines},{gaze},{marker}")
    path.write_text("\n".join(rows) + "\n")
    return path
