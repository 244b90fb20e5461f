"""The ways to a prototype. A link that fails drops its messages, since late ones would mislead."""

import math
import socket
import time
from contextlib import ExitStack, suppress
from typing import Any, Protocol

from lanerisk.bridge.frame import RiskFrame
from lanerisk.errors import InputError
from lanerisk.inputs.live.buses import BusConfig, bus_arguments
from lanerisk.inputs.live.ports import open_bus
from lanerisk.message import Risk

_SEND_TIMEOUT_S = 0.01
_REOPEN_EVERY_S = 0.5
_ADAPTER_RESET_S = 2.5
_MOST_DISCARDED_FRAMES = 400
"""More than a full bus carries between two of ours."""


class Link(Protocol):
    title: str

    def send(self, risk: Risk, message: bytes) -> None:
        """Raises OSError while the link is down."""

    def close(self) -> None: ...


class UdpLink:
    def __init__(self, receiver: str) -> None:
        host, _, port = receiver.removeprefix("udp://").rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 1 << 16):
            raise InputError(f"--udp cannot be {receiver}. Write HOST:PORT, such as 127.0.0.1:5600.")
        try:
            found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise InputError(f"The host {host} is not known. Give its IP address.") from error
        # IPv4 first: `localhost` is also ::1, where few prototypes listen.
        family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        self._address: Any = address
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self.title = f"udp://{host}:{port}"

    def send(self, risk: Risk, message: bytes) -> None:
        self._socket.sendto(message, self._address)

    def close(self) -> None:
        self._socket.close()


class CanLink:
    """A bus that cannot be opened at the start is an error, unless `wait`. A lost one is opened again."""

    def __init__(self, config: BusConfig, can_id: int | None = None, *, wait: bool = False) -> None:
        self._arguments, self.title = bus_arguments(config, ()), config.title
        self._frame = RiskFrame(can_id)
        self._counter = 0
        self._closing = ExitStack()
        self._bus: Any = None
        self._opened_s = -math.inf
        if wait:  # the first frame opens it
            return
        try:
            self._open()
        except Exception as error:  # each of python-can's interfaces has its own
            raise InputError(
                f"Cannot open {config.interface} {config.channel}: {error}. Check the adapter and its name."
            ) from error

    def send(self, risk: Risk, message: bytes) -> None:
        import can

        data = self._frame.encode(risk, self._counter)
        self._counter += 1  # also for a frame that is lost, which the receiver can then tell
        try:
            if self._bus is None:
                if time.monotonic() - self._opened_s < _REOPEN_EVERY_S:
                    raise OSError("it is not open")
                self._open()
            self._bus.send(
                can.Message(arbitration_id=self._frame.id, is_extended_id=False, data=data), _SEND_TIMEOUT_S
            )
            self._tend_adapter()
        except Exception as error:
            with suppress(Exception):  # of a serial adapter, which would send them late
                self._bus.serialPortOrig.reset_output_buffer()
            self._shut()
            raise OSError(str(error)) from error

    def close(self) -> None:
        time.sleep(_SEND_TIMEOUT_S)  # for the last frame to leave
        self._shut()

    def _shut(self) -> None:
        self._bus = None
        self._closing.close()

    def _open(self) -> None:
        self._opened_s = time.monotonic()
        self._bus = self._closing.enter_context(open_bus(self._arguments))
        self._set_up_again_s = self._opened_s + _ADAPTER_RESET_S

    def _tend_adapter(self) -> None:
        """Discards what it has received, since some stall once that piles up."""
        if self._arguments["interface"] != "slcan":
            for _ in range(_MOST_DISCARDED_FRAMES):
                if self._bus.recv(0) is None:
                    break
            return
        self._bus.flush()
        if time.monotonic() > self._set_up_again_s:  # one that resets with its port has missed the first
            self._set_up_again_s = math.inf
            if bitrate := self._arguments.get("bitrate"):
                self._bus.set_bitrate(bitrate)
            else:
                self._bus.open()
