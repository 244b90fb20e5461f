"""CAN frames as an array: what every bus and log produces, and the decoder consumes."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A frame's key is its ID with SocketCAN's flags, so extended 0x100 is never taken for standard 0x100.
EXTENDED = 0x8000_0000
REMOTE = 0x4000_0000
ERROR = 0x2000_0000
ID_BITS = 0x1FFF_FFFF
LARGEST_STANDARD_ID = 0x7FF

BUS_BYTES = 16
DATA_BYTES = 64
FD_LENGTHS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64)
FRAME = np.dtype(
    [
        ("time_s", np.float64),
        ("key", np.uint32),
        ("length", np.uint32),
        ("bus", np.uint8, BUS_BYTES),
        ("data", np.uint8, DATA_BYTES),
    ]
)
type Frames = NDArray[np.void]
"""A one-dimensional array of FRAME, in order of arrival. Data past `length` means nothing."""

pack_frame = struct.Struct(f"=dII{BUS_BYTES}s{DATA_BYTES}s").pack
"""One FRAME as bytes, from its time, key, length, bus label and data."""


def bus_label(name: object) -> bytes:
    """A bus's name as a frame holds it. Of a long device path, the end is what differs."""
    return str(name).encode()[-BUS_BYTES:].ljust(BUS_BYTES, b"\0")


def bus_name(label: NDArray[np.uint8]) -> str:
    return label.tobytes().rstrip(b"\0").decode(errors="replace")


def key_by_size(number: int) -> int:
    """For sources that may leave out the flag of an ID that can only be extended."""
    return number & ID_BITS | (EXTENDED if number > LARGEST_STANDARD_ID else 0)


def id_text(key: int) -> str:
    return f"0x{key & ID_BITS:08X}" if key & EXTENDED else f"0x{key & ID_BITS:03X}"


def unpack_frames(packed: Iterable[bytes]) -> Frames:
    return np.frombuffer(bytearray().join(packed), FRAME)


class Sender(NamedTuple):
    bus: str
    key: int


def senders(frames: Frames) -> set[Sender]:
    """Of every kind of data frame."""
    data = frames[frames["key"] & (ERROR | REMOTE) == 0]
    pairs = set(zip(data["bus"].view(f"S{BUS_BYTES}")[:, 0].tolist(), data["key"].tolist(), strict=True))
    return {Sender(label.decode(errors="replace"), key) for label, key in pairs}
