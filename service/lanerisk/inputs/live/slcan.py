"""Reads an open slcan adapter in bulk. python-can polls it a byte at a time, and stops at garbage."""

import os
import re
import select
import time
from binascii import unhexlify
from typing import Any

from lanerisk.inputs.frames import ERROR, EXTENDED, FD_LENGTHS, ID_BITS, REMOTE

_LINE = re.compile(rb"(?:[tdbr]([0-9A-Fa-f]{3})|[TDBRx]([0-9A-Fa-f]{8}))([0-9A-Fa-f])((?:[0-9A-Fa-f]{2})*)")
_LONGEST_LINE = 160
_STAMP_BYTES = 2
_GARBAGE = ERROR, b""
_GATHER_S, _BUSY_BYTES = 0.012, 1024
"""Waking for each frame would cost more than all the rest. A busy port is read at once, lest it overflow."""
_SET_UP_EVERY_S = 0.5
_NO_LISTEN_ONLY = (
    "the adapter delivers no frame, and has not confirmed listen-only mode. A CANable's stock slcan firmware "
    "has no such mode: flash candleLight and use socketcan, or let it acknowledge frames with "
    "`acknowledge = true` for this bus in the config file"
)
_NOT_OPEN = "the adapter delivers no frame, and has not confirmed that it is open"


class SlcanAdapter:
    """Repeats its set-up while no frame comes, since an adapter that resets with its port misses the first.

    The port stays open meanwhile: opening it again would reset the adapter again.
    """

    def __init__(self, bus: Any, arguments: dict[str, Any]) -> None:
        self._bus, self._arguments = bus, arguments
        self._port = SlcanPort(bus.serialPortOrig.fileno())
        self.is_up = False
        self.fault: str | None = None
        self._set_up()

    def receive(self, timeout_s: float) -> list[tuple[int, bytes]]:
        frames = self._port.receive(timeout_s)
        if any(key != ERROR for key, _ in frames):
            self.is_up, self.fault, self._quiet_since_s = True, None, time.monotonic()
        elif time.monotonic() - self._quiet_since_s > _SET_UP_EVERY_S:
            fault = _NO_LISTEN_ONLY if self._arguments.get("listen_only") else _NOT_OPEN
            self.is_up, self.fault = (True, None) if self._port.has_agreed else (False, fault)
            self._set_up()
        return frames

    def _set_up(self) -> None:
        """Each way closes first. An adapter that was left open would refuse, and go on acknowledging."""
        if btr := self._arguments.get("btr"):
            self._bus.set_bitrate_reg(btr)
        elif bitrate := self._arguments.get("bitrate"):
            self._bus.set_bitrate(bitrate, self._arguments.get("data_bitrate"))
        else:
            self._bus.close()
            self._bus.open()
        self._port.has_agreed, self._quiet_since_s = False, time.monotonic()


class SlcanPort:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)
        self._rest = b""
        self._pause_s = 0.0
        self.has_agreed = False
        """The last thing that came was an empty line, which says yes to a command. A bell says no."""

    def receive(self, timeout_s: float) -> list[tuple[int, bytes]]:
        """The key and data of each frame that has come, and an error frame for each line of garbage."""
        time.sleep(min(self._pause_s, timeout_s))
        if not self._poll.poll(timeout_s * 1000):
            return []
        received = os.read(self._descriptor, 65_536)
        if not received:
            raise OSError("the adapter is gone")
        self._pause_s = _GATHER_S if len(received) < _BUSY_BYTES else 0.0
        *lines, rest = (self._rest + received).split(b"\r")
        self._rest = rest[-_LONGEST_LINE:]
        self.has_agreed = not rest and not lines[-1].strip(b"\a\n")
        return [_frame(stripped) for line in lines if (stripped := line.strip(b"\a\n"))]


def _frame(line: bytes) -> tuple[int, bytes]:
    if not (match := _LINE.fullmatch(line)):
        return _GARBAGE
    standard, extended, dlc, digits = match.groups()
    key = int(standard, 16) if standard else int(extended, 16) & ID_BITS | EXTENDED
    if line[0] in b"rR":
        return key | REMOTE, b""
    code = int(dlc, 16)
    data, length = unhexlify(digits), FD_LENGTHS[code] if line[0] in b"dDbB" else min(code, 8)
    return (key, data[:length]) if len(data) - length in (0, _STAMP_BYTES) else _GARBAGE
