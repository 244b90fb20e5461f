"""A thread that reads one live bus, and opens it again whenever it is lost."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from lanerisk.inputs.buses import Options
from lanerisk.inputs.frames import bus_label, pack_frame, pack_message
from lanerisk.inputs.inbox import Inbox
from lanerisk.inputs.slcan import SlcanPort

WAIT_S = 0.2
"""For a frame, and before opening again: so also how long stopping can take."""

_LOST_IN_SILENCE = {"socketcan", "socketcand"}
"""A socket whose interface or server was replaced stays deaf, so silence is met by opening a new one."""
_LONGEST_SILENCE_S = 0.5
_COMPLAINT_PERIOD_S = 60

log = logging.getLogger(__name__)


@dataclass
class BusHealth:
    channel: str
    is_up: bool = False
    frames: int = 0
    errors: int = 0
    """Error frames, and garbage from a serial adapter."""
    losses: int = 0
    fault: str | None = None
    """Why it is not up."""


class BusReader(threading.Thread):
    def __init__(self, arguments: Options, inbox: Inbox[bytes], stopping: threading.Event) -> None:
        super().__init__(name=f"bus {arguments['channel']}", daemon=True)
        self.health = BusHealth(str(arguments["channel"]))
        self.has_tried = threading.Event()
        self._arguments, self._inbox, self._stopping = arguments, inbox, stopping
        self._label = bus_label(arguments["channel"])
        self._next_complaint_s = 0.0
        self._has_complained = False

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._open_and_read()
            except Exception as error:  # each maker's driver has errors of its own
                self._note_loss(error)
                self._stopping.wait(WAIT_S)

    def _open_and_read(self) -> None:
        import can

        bus: Any = can.Bus(**self._arguments)
        try:
            self.has_tried.set()
            if self._arguments["interface"] == "slcan":
                self._read_slcan(SlcanPort(bus.serialPortOrig.fileno()))
            else:
                self._read_messages(bus)
        finally:
            with suppress(Exception):  # an adapter that is gone cannot be told to close
                bus.shutdown()
            if port := getattr(bus, "serialPortOrig", None):
                port.close()

    def _read_slcan(self, port: SlcanPort) -> None:
        self._note_up()
        while not self._stopping.is_set():
            lines = port.receive(WAIT_S)
            frames = [frame for frame in lines if frame]
            self.health.frames += len(frames)
            self.health.errors += len(lines) - len(frames)
            if frames:
                self._inbox.put(partial(self._pack, frames))

    def _pack(self, frames: list[tuple[int, bytes]], time_s: float) -> bytes:
        return b"".join([pack_frame(time_s, key, len(data), self._label, data) for key, data in frames])

    def _read_messages(self, bus: Any) -> None:
        may_go_deaf = self._arguments["interface"] in _LOST_IN_SILENCE
        silence_s = 0.0
        message = bus.recv(0)  # a link that is down opens, and fails here
        self._note_up()
        while not self._stopping.is_set() and not (may_go_deaf and silence_s > _LONGEST_SILENCE_S):
            silence_s = silence_s + WAIT_S if message is None else 0.0
            if message is not None:
                self.health.frames += not message.is_error_frame
                self.health.errors += message.is_error_frame
                self._inbox.put(partial(pack_message, message, label=self._label))
            message = bus.recv(WAIT_S)

    def _note_up(self) -> None:
        if self._has_complained:
            log.info("Bus %s is up.", self.health.channel)
        self.health.is_up, self.health.fault, self._has_complained = True, None, False

    def _note_loss(self, error: Exception) -> None:
        health = self.health
        health.losses += health.is_up
        health.is_up, health.fault = False, str(error.__cause__ or error)
        if time.monotonic() >= self._next_complaint_s:
            log.warning("Bus %s is down (%s). Trying again until it is back.", health.channel, health.fault)
            self._next_complaint_s, self._has_complained = time.monotonic() + _COMPLAINT_PERIOD_S, True
        self.has_tried.set()
