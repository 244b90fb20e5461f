"""Sends simulated frames over one of python-can's virtual buses, in real time."""

import threading
import time
from collections.abc import Iterable

import can

from lanerisk.study.simulation.reference_bus import Frame


def play(frames: Iterable[Frame], channel: str, stopping: threading.Event) -> None:
    with can.Bus(channel, "virtual", ignore_config=True) as bus:
        start_s = time.monotonic()
        for time_s, can_id, data in frames:
            if stopping.wait(start_s + time_s - time.monotonic()):
                return
            bus.send(can.Message(arbitration_id=can_id, data=data, is_extended_id=False))
