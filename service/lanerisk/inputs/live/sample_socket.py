"""A ZeroMQ PULL socket for sensors that are not on CAN, and for an experimenter's markers.

Each message is a JSON object whose keys are a signal table's columns: {"gaze": "mirror"}.
"""

import json
import logging
import threading
import unicodedata
from functools import partial
from typing import NamedTuple

import msgspec
import zmq

from lanerisk.inputs.live.inbox import FreshReader, Inbox
from lanerisk.inputs.profile.values import COLUMNS, MARKER, TIME, allowed, parse_value
from lanerisk.inputs.text import did_you_mean
from lanerisk.samples import Quantity
from lanerisk.sockets import BoundSocket

LARGEST_MESSAGE_BYTES = 4096

log = logging.getLogger(__name__)


class Note(NamedTuple):
    values: list[tuple[Quantity, float]]
    marker: str | None
    time_s: float


class SampleSocket(threading.Thread):
    def __init__(self, address: str, inbox: Inbox[Note], stopping: threading.Event) -> None:
        super().__init__(name="sample socket", daemon=True)
        self.refused = self.dropped = 0
        self._inbox, self._stopping = inbox, stopping
        self._bound = BoundSocket(zmq.PULL, address, "take samples", {zmq.MAXMSGSIZE: LARGEST_MESSAGE_BYTES})
        self._socket, self.address = self._bound.socket, self._bound.address

    def run(self) -> None:
        reader = FreshReader(self._receive, self._keep_markers)
        with self._bound:
            while not self._stopping.is_set():
                for message in reader.receive():
                    self._accept(message)

    def _receive(self, timeout_s: float) -> list[bytes]:
        return [self._socket.recv()] if self._socket.poll(int(timeout_s * 1000)) else []

    def _keep_markers(self, backlog: list[bytes]) -> None:
        for message in backlog:
            self._accept(message, is_late=True)

    def _accept(self, message: bytes, *, is_late: bool = False) -> None:
        """A late sample would pass for new, and another follows it. A marker comes only once."""
        try:
            values, marker = _parse(message)
            self.dropped += is_late and bool(values)
            if marker or not is_late:
                self._inbox.put(partial(Note, [] if is_late else values, marker))
        except (ValueError, RecursionError) as error:
            self.refused += 1
            log.warning("Refused a message at %s (%d so far): %s", self.address, self.refused, error)


def _parse(message: bytes) -> tuple[list[tuple[Quantity, float]], str | None]:
    # Not msgspec's parser, which refuses the bare NaN that ZeroMQ's send_json writes.
    content = msgspec.convert(json.loads(message), dict[str, int | float | bool | str | None])
    content.pop(TIME, None)  # the sender's clock is not ours
    marker = content.pop(MARKER, None)
    values = []
    for name, value in content.items():
        if name not in COLUMNS:
            raise ValueError(f"{name} is not a known signal.{did_you_mean(name, COLUMNS)}")
        try:
            values.append(
                (COLUMNS[name], parse_value(COLUMNS[name], "nan" if value is None else str(value).strip()))
            )
        except ValueError:
            raise ValueError(f"{name} cannot be {value!r}. Send {allowed(COLUMNS[name])}.") from None
    if marker is None:
        return sorted(values), None
    text = " ".join(str(marker).split())
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in text):  # controls, and halves of a pair
        raise ValueError(f"the marker {text!r} is not plain text.")
    return sorted(values), text
