"""Receives from a bus that python-can has opened."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from lanerisk.inputs.frames import DATA_BYTES, ERROR, EXTENDED, ID_BITS, REMOTE
from lanerisk.inputs.slcan import SlcanPort

if TYPE_CHECKING:
    import can

Content: TypeAlias = tuple[int, bytes]
"""A frame's key and data."""


def open_port(bus: Any, interface: str) -> Callable[[float], list[Content]]:
    """A function that gives the frames that have come, waiting up to so many seconds for the first."""
    return SlcanPort(bus.serialPortOrig.fileno()).receive if interface == "slcan" else partial(_receive, bus)


def _receive(bus: "can.BusABC", timeout_s: float) -> list[Content]:
    # One at a time: gathering more could take so long on a slow computer that they counted as a backlog.
    if (message := bus.recv(timeout_s)) is None:
        return []
    flags = EXTENDED * message.is_extended_id | REMOTE * message.is_remote_frame
    key = ERROR if message.is_error_frame else message.arbitration_id & ID_BITS | flags
    return [(key, bytes(message.data[:DATA_BYTES]))]
