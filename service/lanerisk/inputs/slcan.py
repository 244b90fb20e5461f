"""Reads an open slcan adapter in bulk. python-can polls it a byte at a time, and stops at garbage."""

import os
import re
import select
import time
from binascii import unhexlify

from lanerisk.inputs.frames import ERROR, EXTENDED, FD_LENGTHS, ID_BITS, REMOTE

_LINE = re.compile(rb"(?:[tdbr]([0-9A-Fa-f]{3})|[TDBRx]([0-9A-Fa-f]{8}))([0-9A-Fa-f])((?:[0-9A-Fa-f]{2})*)")
_LONGEST_LINE = 160
_STAMP_BYTES = 2
_GARBAGE = ERROR, b""
_GATHER_S, _BUSY_BYTES = 0.012, 1024
"""Waking for each frame would cost more than all the rest. A busy port is read at once, lest it overflow."""


class SlcanPort:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)
        self._rest = b""
        self._pause_s = 0.0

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
        # Empty lines and bells answer our commands.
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
