"""Opens a bus through python-can, and receives from it."""

import select
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lanerisk.inputs.frames import DATA_BYTES, ERROR, EXTENDED, ID_BITS, REMOTE
from lanerisk.inputs.live.buses import Options
from lanerisk.inputs.live.slcan import SlcanAdapter

type Content = tuple[int, bytes]
"""A frame's key and data."""

_SERVER_TIMEOUT_S = 2.0


class Port:
    is_up, fault = True, None

    def __init__(self, bus: Any, interface: str) -> None:
        self._bus = bus
        # These two hide the loss of their peer, and would spin on it for good.
        self._hang_ups = select.poll()
        if interface == "seeedstudio":
            self._hang_ups.register(bus.ser, select.POLLHUP)
        elif interface == "socketcand":
            self._hang_ups.register(bus._SocketCanDaemonBus__socket, select.POLLRDHUP)

    def receive(self, timeout_s: float) -> list[Content]:
        """The frames that have come, waiting up to so many seconds for the first."""
        # One at a time: gathering more could take so long on a slow computer that they counted as a backlog.
        if (message := self._bus.recv(timeout_s)) is None:
            if self._hang_ups.poll(0):
                raise OSError("the other end is gone")
            return []
        flags = EXTENDED * message.is_extended_id | REMOTE * message.is_remote_frame
        key = ERROR if message.is_error_frame else message.arbitration_id & ID_BITS | flags
        return [(key, bytes(message.data[:DATA_BYTES]))]


@contextmanager
def open_port(arguments: Options) -> Iterator[Port | SlcanAdapter]:
    interface = arguments["interface"]
    with open_bus(arguments) as bus:
        yield SlcanAdapter(bus, arguments) if interface == "slcan" else Port(bus, interface)


@contextmanager
def open_bus(arguments: Options) -> Iterator[Any]:
    import can

    if arguments["interface"] == "socketcand":
        from can.interfaces.socketcand import socketcand

        socketcand.connect_to_server = _connect_once
    bus: Any = can.Bus(**arguments)
    try:
        yield bus
    finally:
        with suppress(Exception):  # an adapter that is gone cannot be told to close
            bus.shutdown()
        if port := getattr(bus, "serialPortOrig", None):
            port.close()


def _connect_once(s: socket.socket, host: str, port: int) -> None:
    """python-can's own retries for 10 s without sleeping, and then waits for a greeting without end."""
    s.settimeout(_SERVER_TIMEOUT_S)
    try:
        s.connect((host, port))
    except OSError:
        s.close()
        raise
