"""Encodes simulated readings as frames of the reference bus."""

import heapq
import math
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any, NamedTuple, TextIO

import cantools
import numpy as np

from lanerisk.samples import Quantity
from lanerisk.study.simulation.sensing import Series

_SIGNALS = {
    Quantity.SPEED_MPS: "Speed",
    Quantity.STEERING_RAD: "WheelAngle",
    Quantity.YAW_RATE_RADPS: "YawRate",
    Quantity.LEFT_QUALITY: "LeftQuality",
    Quantity.RIGHT_QUALITY: "RightQuality",
    Quantity.LEFT_LINE_M: "LeftLine",
    Quantity.RIGHT_LINE_M: "RightLine",
    Quantity.HEADING_RAD: "Heading",
    Quantity.CURVATURE_1PM: "Curvature",
    Quantity.GAZE: "Region",
    Quantity.TURN_SIGNAL: "TurnSignal",
    Quantity.ASSIST_ACTIVE: "AssistActive",
    Quantity.BRAKING: "Braking",
}
_PER_SI_UNIT = {"km/h": 3.6, "deg": math.degrees(1), "deg/s": math.degrees(1)}


class Frame(NamedTuple):
    time_s: float
    can_id: int
    data: bytes


def as_frames(series: list[Series]) -> Iterator[Frame]:
    database: Any = cantools.database.load_string((files("lanerisk_dbc") / "lanerisk.dbc").read_text())
    messages = {signal.name: message for message in database.messages for signal in message.signals}
    return heapq.merge(*(_encode(one, messages[_SIGNALS[min(one.readings)]]) for one in series))


def write_candump(frames: Iterable[Frame], file: TextIO) -> None:
    file.writelines(
        f"({time_s:.6f}) can0 {can_id:03X}#{data.hex().upper()}\n" for time_s, can_id, data in frames
    )


def _encode(series: Series, message: Any) -> Iterator[Frame]:
    """Every signal of this bus is little-endian, and every frame fits one 64-bit word."""
    words = np.zeros(len(series.times_s), np.int64)
    for quantity, values in series.readings.items():
        signal = message.get_signal_by_name(_SIGNALS[quantity])
        physical = np.clip(values * _PER_SI_UNIT.get(signal.unit, 1), signal.minimum, signal.maximum)
        words |= np.rint(physical / signal.scale).astype(np.int64) % (1 << signal.length) << signal.start
    for time_s, word in zip(series.times_s.flat, words.flat, strict=True):
        yield Frame(float(time_s), message.frame_id, int(word).to_bytes(message.length, "little"))
