"""A thread that reads one live bus, and opens it again whenever it is lost."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from lanerisk.inputs.buses import BusConfig, bus_arguments, warn_if_active
from lanerisk.inputs.frames import ERROR, bus_label, pack_frame
from lanerisk.inputs.inbox import WAIT_S, FreshReader, Inbox
from lanerisk.inputs.ports import Content, open_port
from lanerisk.inputs.rules import Address

_LOST_IN_SILENCE = {"socketcan", "socketcand"}
"""A socket whose interface or server was replaced stays deaf, so silence is met by opening a new one."""
_LONGEST_SILENCE_S = 0.5

log = logging.getLogger(__name__)


@dataclass
class BusHealth:
    channel: str
    is_up: bool = False
    frames: int = 0
    errors: int = 0
    """Error frames, and garbage from a serial adapter."""
    dropped: int = 0
    """Frames that were too old when the process came back from a pause."""
    losses: int = 0
    fault: str | None = None
    """Why it is not up."""


class BusReader(threading.Thread):
    def __init__(
        self,
        config: BusConfig,
        addresses: Iterable[Address],
        wants: Callable[[int], bool],
        inbox: Inbox[bytes],
        stopping: threading.Event,
    ) -> None:
        super().__init__(name=f"bus {config.title}", daemon=True)
        self.health = BusHealth(config.title)
        self.has_tried = threading.Event()
        self._config, self._arguments = config, bus_arguments(config, addresses)
        self._wants, self._inbox, self._stopping = wants, inbox, stopping
        self._label = bus_label(config.title)

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._open_and_read()
            except Exception as error:  # each maker's driver has errors of its own
                self._note_loss(error)
                self._stopping.wait(2 * WAIT_S)

    def _open_and_read(self) -> None:
        import can

        bus: Any = can.Bus(**self._arguments)
        try:
            self._read(open_port(bus, self._config.interface))
        finally:
            with suppress(Exception):  # an adapter that is gone cannot be told to close
                bus.shutdown()
            if port := getattr(bus, "serialPortOrig", None):
                port.close()

    def _read(self, receive: Callable[[float], list[Content]]) -> None:
        may_go_deaf = self._config.interface in _LOST_IN_SILENCE
        reader = FreshReader(receive, self._note_drop)
        self._accept(receive(0))  # a link that is down opens, and fails here
        self._note_up()
        heard_s = time.monotonic()
        while not self._stopping.is_set():
            if frames := reader.receive():
                self._accept(frames)
                heard_s = time.monotonic()
            elif may_go_deaf and time.monotonic() - heard_s > _LONGEST_SILENCE_S:
                return

    def _accept(self, frames: list[Content]) -> None:
        errors = [key for key, _ in frames].count(ERROR)
        self.health.errors += errors
        self.health.frames += len(frames) - errors
        if wanted := [frame for frame in frames if self._wants(frame[0])]:
            self._inbox.put(partial(self._pack, wanted))

    def _pack(self, frames: list[Content], time_s: float) -> bytes:
        return b"".join([pack_frame(time_s, key, len(data), self._label, data) for key, data in frames])

    def _note_drop(self, count: int) -> None:
        self.health.dropped += count

    def _note_up(self) -> None:
        if self.health.fault:
            log.info("Bus %s is up.", self.health.channel)
        if not self.health.is_up:
            warn_if_active(self._config)
        self.health.is_up, self.health.fault = True, None
        self.has_tried.set()

    def _note_loss(self, error: Exception) -> None:
        health, fault = self.health, str(error.__cause__ or error)
        if not health.fault:
            log.warning("Bus %s is down (%s). Trying again until it is back.", health.channel, fault)
        health.losses += health.is_up
        health.is_up, health.fault = False, fault
        self.has_tried.set()
