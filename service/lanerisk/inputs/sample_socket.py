"""A ZeroMQ PULL socket for sensors that are not on CAN, and for an experimenter's markers.

Each message is a JSON object whose keys are a signal table's columns: {"gaze": "mirror"}.
"""

import logging
import threading
from functools import partial
from typing import NamedTuple

import msgspec
import zmq

from lanerisk.errors import InputError
from lanerisk.inputs.bus_reader import WAIT_S
from lanerisk.inputs.inbox import Inbox
from lanerisk.inputs.text import did_you_mean
from lanerisk.inputs.values import COLUMNS, MARKER, TIME, allowed, parse_value
from lanerisk.samples import Quantity

LARGEST_MESSAGE_BYTES = 4096

log = logging.getLogger(__name__)


class Note(NamedTuple):
    values: list[tuple[Quantity, float]]
    marker: str | None
    time_s: float


class SampleSocket(threading.Thread):
    def __init__(self, address: str, inbox: Inbox[Note], stopping: threading.Event) -> None:
        super().__init__(name="sample socket", daemon=True)
        self.refused = 0
        self._inbox, self._stopping = inbox, stopping
        self._socket = zmq.Context().socket(zmq.PULL)
        self._socket.setsockopt(zmq.LINGER, 0)
        self._socket.setsockopt(zmq.MAXMSGSIZE, LARGEST_MESSAGE_BYTES)
        try:
            self._socket.bind(address)
        except zmq.ZMQError as error:
            self._socket.close()
            raise InputError(
                f"Cannot take samples at {address}: {error.strerror}. "
                "Give a free address, such as tcp://127.0.0.1:5558."
            ) from error
        self.address: str = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def run(self) -> None:
        with self._socket:
            while not self._stopping.is_set():
                if self._socket.poll(int(WAIT_S * 1000)):
                    self._accept(self._socket.recv())

    def _accept(self, message: bytes) -> None:
        try:
            self._inbox.put(partial(Note, *_parse(message)))
        except (ValueError, msgspec.MsgspecError) as error:
            self.refused += 1
            if self.refused.bit_count() == 1:  # ever more rarely
                log.warning("Refused a message at %s (%d so far): %s", self.address, self.refused, error)


def _parse(message: bytes) -> tuple[list[tuple[Quantity, float]], str | None]:
    content = msgspec.json.decode(message, type=dict[str, float | bool | str | None])
    content.pop(TIME, None)  # the sender's clock is not ours
    marker = content.pop(MARKER, None)
    values = []
    for name, value in content.items():
        if name not in COLUMNS:
            raise ValueError(f"{name} is not a known signal.{did_you_mean(name, COLUMNS)}")
        try:
            values.append((COLUMNS[name], parse_value(COLUMNS[name], "nan" if value is None else str(value))))
        except ValueError:
            raise ValueError(f"{name} cannot be {value!r}. Send {allowed(COLUMNS[name])}.") from None
    return sorted(values), None if marker is None else str(marker)
