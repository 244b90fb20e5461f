"""Where pushed samples come from: a ZeroMQ PULL socket, a UDP port or an LSL stream."""

import select
import socket
from collections.abc import Mapping, Sequence
from typing import Protocol
from urllib.parse import urlsplit

import zmq

from lanerisk.errors import InputError
from lanerisk.inputs.live.lsl import LslReceiver
from lanerisk.sockets import BoundSocket

LARGEST_MESSAGE_BYTES = 65_536
_UDP_BUFFER_BYTES = 8_000_000

Message = bytes | Mapping[str, object]
"""JSON, or values by name."""


class Receiver(Protocol):
    address: str
    units: Mapping[str, str]
    """By name, where the source says them."""

    def receive(self, timeout_s: float) -> Sequence[Message]: ...

    def close(self) -> None: ...


def open_receiver(address: str) -> Receiver:
    scheme = address.partition("://")[0]
    return LslReceiver(address) if scheme == "lsl" else _Udp(address) if scheme == "udp" else _Pull(address)


class _Pull(BoundSocket):
    def __init__(self, address: str) -> None:
        super().__init__(zmq.PULL, address, "take samples", {zmq.MAXMSGSIZE: LARGEST_MESSAGE_BYTES})
        self.units: Mapping[str, str] = {}

    def receive(self, timeout_s: float) -> list[bytes]:
        return [self.socket.recv()] if self.socket.poll(int(timeout_s * 1000)) else []


class _Udp:
    def __init__(self, address: str) -> None:
        """Without a host it binds to loopback. `*` is every interface, as for ZeroMQ."""
        self.units: Mapping[str, str] = {}
        place = address.removeprefix("udp://")
        try:
            parts = urlsplit(f"//:{place}" if place.isdecimal() else f"//{place}")
            if parts.port is None:
                raise ValueError("it has no port")
            host = parts.hostname or "localhost"
            self._socket = socket.socket(
                socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM
            )
            try:
                self._socket.bind(({"localhost": "127.0.0.1", "*": ""}.get(host, host), parts.port))
            except OSError:
                self._socket.close()
                raise
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot take samples at {address}: {getattr(error, 'strerror', error)}. "
                "Give a free port of this machine, such as udp://127.0.0.1:5558."
            ) from error
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _UDP_BUFFER_BYTES)
        self._socket.setblocking(False)
        self.address = "udp://{}:{}".format(*self._socket.getsockname())

    def receive(self, timeout_s: float) -> list[bytes]:
        select.select([self._socket], [], [], timeout_s)
        try:
            return [self._socket.recv(LARGEST_MESSAGE_BYTES).rstrip(b"\0")]  # as a C string may end
        except BlockingIOError:
            return []

    def close(self) -> None:
        self._socket.close()
