"""Vector BLF: a file of containers, which unpack to a stream of objects that may straddle them."""

import struct
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from lanerisk.inputs.frames import DATA_BYTES, ERROR, EXTENDED, FRAME, ID_BITS, REMOTE, Frames
from lanerisk.inputs.logs.scanning import Text, byte, number_bus, seconds
from lanerisk.inputs.recording import BLOCK_BYTES, Recording
from lanerisk.jit.decorators import Record, entry, inlined, kernel

_FILE_HEADER = struct.Struct("<4xI8xQ16x8H")  # its own size, the file's size, the time of the start
_OBJECT_HEADER = struct.Struct("<4s4xII")  # signature, size, type
_OBJECT_SIGNATURE = int.from_bytes(b"LOBJ", "little")
_SMALLEST_OBJECT, _LARGEST_OBJECT = 16, 1 << 26
_CONTAINER, _CONTAINER_HEADER_BYTES, _DEFLATED = 10, 16, 2
_CLASSIC, _CLASSIC_2, _FD, _FD_64, _ERROR, _ERROR_EXT, _FD_ERROR = 1, 86, 100, 101, 2, 73, 104
_TEN_MICROSECONDS = 1
_PADDING_BYTES = 8
_UNCOUNTED_BYTES = 1024
"""How far another object may run past the size that it states, as a marker does."""


class _Stream:
    """A file's blocks, read in pieces of any size."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._held, self.position = blocks, bytearray(), 0

    def read(self, size: int) -> bytes:
        while len(self._held) < size and (block := next(self._blocks, b"")):
            self._held += block
        piece = bytes(self._held[:size])
        del self._held[:size]
        self.position += len(piece)
        return piece


def read_blf(recording: Recording) -> Iterator[Frames]:
    file = _Stream(recording.blocks())
    try:
        header_bytes, file_bytes, *start = _FILE_HEADER.unpack(file.read(_FILE_HEADER.size))
        file.read(min(max(header_bytes - _FILE_HEADER.size, 0), BLOCK_BYTES))
        recording.start_s = _start_ns(start) / 1e9
        rest, slack = b"", _PADDING_BYTES
        for block in _blocks(file):
            objects = np.frombuffer(rest + block, np.uint8)
            frames = np.empty(len(objects) // _SMALLEST_OBJECT + 1, FRAME)
            count, end, slack = _scan(objects, _start_ns(start), slack, frames)
            if count:
                yield frames[:count]
            if slack < 0:
                raise EOFError
            rest = objects[end:].tobytes()
        if b"LOBJ" in rest or len(rest.strip(b"\0")) > slack or file.position < file_bytes:
            raise EOFError
    except EOFError, struct.error:
        recording.remark("the file was cut short or damaged; everything before that was read.")


def _start_ns(start: list[int]) -> int:
    year, month, _, day, hour, minute, second, millisecond = start
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:  # a logger that knows no date writes zeros
        return 0
    return (int(moment.timestamp()) * 1000 + millisecond) * 1_000_000 if 1970 <= year < 2200 else 0


def _blocks(file: _Stream) -> Iterator[bytes]:
    """The content of each container. Raises EOFError at damage, after yielding all that precedes it."""
    while header := file.read(_OBJECT_HEADER.size):
        signature, size, kind = _OBJECT_HEADER.unpack(header)
        if signature != b"LOBJ" or not _SMALLEST_OBJECT <= size <= _LARGEST_OBJECT:
            raise EOFError
        body = file.read(size - len(header))
        file.read(size % 4)
        content = body[_CONTAINER_HEADER_BYTES:]
        if kind != _CONTAINER:
            yield header + body
        elif int.from_bytes(body[:2], "little") != _DEFLATED:
            yield content
        else:
            try:
                yield zlib.decompressobj().decompress(content, _LARGEST_OBJECT)
            except zlib.error as error:
                raise EOFError from error
        if len(header) + len(body) < size:
            raise EOFError


@entry
def _scan(objects: Text, start_ns: int, slack: int, frames: Frames) -> tuple[int, int, int]:
    """Returns the number of frames, where the unread rest begins, and the slack, which damage makes negative.

    The slack is the number of bytes that may yet come before the next object.
    """
    count = at = 0
    while at + _SMALLEST_OBJECT <= len(objects) and slack >= 0:
        if _number(objects, at, 4) != _OBJECT_SIGNATURE:
            at, slack = at + 1, slack - 1
            continue
        size = _number(objects, at + 8, 4)
        if not _SMALLEST_OBJECT <= size <= _LARGEST_OBJECT:
            return count, at, -1
        if at + size > len(objects):
            break
        is_frame = _frame(objects[at : at + size], start_ns, frames[count])
        count, at, slack = count + is_frame, at + size, _PADDING_BYTES if is_frame else _UNCOUNTED_BYTES
    return count, at, slack


@kernel
def _frame(record: Text, start_ns: int, frame: Record) -> bool:
    kind, body = _number(record, 12, 4), record[_number(record, 4, 2) :]
    if kind in (_CLASSIC, _CLASSIC_2):
        is_remote, length, data = _number(body, 2, 1) & 0x80, min(_number(body, 3, 1), 8), body[8:]
    elif kind == _FD:
        is_remote, length, data = _number(body, 2, 1) & 0x80, _number(body, 14, 1), body[20:]
    elif kind == _FD_64:
        is_remote, length, data = _number(body, 12, 1) & 0x10, _number(body, 2, 1), body[40:]
        extension_at = _number(body, 35, 1)  # after the data, of which less may be stored than was sent
        if extension_at > 0:
            length = min(length, max(extension_at - _number(record, 4, 2) - 40, 0))
    elif kind in (_ERROR, _ERROR_EXT, _FD_ERROR):
        is_remote, length, data = 0, 0, body
    else:
        return False
    tick_ns = 10_000 if _number(record, 16, 4) == _TEN_MICROSECONDS else 1
    frame.time_s = seconds(start_ns + _number(record, 24, 8) * tick_ns)
    frame.key = _number(body, 4, 4) & (ID_BITS | EXTENDED) | REMOTE * (is_remote != 0)
    if kind in (_ERROR, _ERROR_EXT, _FD_ERROR):
        frame.key = ERROR
    frame.length = 0 if is_remote else min(length, len(data), DATA_BYTES)
    for index in range(frame.length):
        frame["data"][index] = data[index]
    number_bus(_number(body, 0, 1), frame)
    return True


@inlined
def _number(record: Text, at: int, size: int) -> int:
    """Little-endian, and 0 if the record is too short."""
    value = 0
    if at + size <= len(record):
        for index in range(size):
            value |= byte(record, at + index) << 8 * index
    return value
