"""A thread that reads one live bus, and opens it again whenever it is lost."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from lanerisk.inputs.frames import ERROR, bus_label, pack_frame
from lanerisk.inputs.live.buses import BusConfig, bus_arguments, warn_if_active
from lanerisk.inputs.live.inbox import WAIT_S, FreshReader, Inbox
from lanerisk.inputs.live.ports import Content, Port, open_port
from lanerisk.inputs.live.slcan import SlcanAdapter
from lanerisk.inputs.profile.rules import Address

_LOST_IN_SILENCE = {"socketcan", "socketcand"}
"""A socket whose interface or server was replaced stays deaf, so silence is met by opening a new one."""
_LONGEST_SILENCE_S = 0.5
_LONGEST_RESET_S = 3.0
"""An adapter that resets when its port opens is given this long before the log blames it."""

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
        self._complaint: str | None = None

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                with open_port(self._arguments) as port:
                    self._read(port)
            except Exception as error:  # each maker's driver has errors of its own
                self._note_down(str(error.__cause__ or error))
                self._complain("Bus %s is down (%s). Trying again until it is back.")
                self._stopping.wait(2 * WAIT_S)

    def _read(self, port: Port | SlcanAdapter) -> None:
        may_go_deaf = self._config.interface in _LOST_IN_SILENCE
        reader = FreshReader(port.receive, self._note_drop)
        frames = port.receive(0)  # a link that is down opens, and fails here
        heard_s = time.monotonic()
        while not self._stopping.is_set():
            if frames:
                self._accept(frames)
                heard_s = time.monotonic()
            silent_s = time.monotonic() - heard_s
            if port.is_up:
                self._note_up()
            else:
                self._note_down(port.fault)
                if silent_s > _LONGEST_RESET_S:
                    self._complain("Bus %s is down: %s.")
            if may_go_deaf and silent_s > _LONGEST_SILENCE_S:
                return
            frames = reader.receive()

    def _accept(self, frames: list[Content]) -> None:
        errors = [key for key, _ in frames].count(ERROR)
        self.health.errors += errors
        self.health.frames += len(frames) - errors
        if wanted := [frame for frame in frames if self._wants(frame[0])]:
            self._inbox.put(partial(self._pack, wanted))

    def _pack(self, frames: list[Content], time_s: float) -> bytes:
        return b"".join([pack_frame(time_s, key, len(data), self._label, data) for key, data in frames])

    def _note_drop(self, frames: list[Content]) -> None:
        self.health.dropped += len(frames)

    def _note_up(self) -> None:
        if not self.health.is_up:
            if self._complaint:
                log.info("Bus %s is up.", self.health.channel)
            warn_if_active(self._config)
            self.health.is_up, self.health.fault, self._complaint = True, None, None
            self.has_tried.set()

    def _note_down(self, fault: str | None) -> None:
        self.health.losses += self.health.is_up
        self.health.is_up, self.health.fault = False, fault
        self.has_tried.set()

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            log.warning(complaint, self.health.channel, self.health.fault)
        self._complaint = complaint
