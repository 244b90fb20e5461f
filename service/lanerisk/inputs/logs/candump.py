"""can-utils' candump, as it writes a file and as it prints to a console.

(1.000000) can0 100#401F           also 100#R, and 100##1401F for CAN FD
(1.000000)  can0  100   [2]  40 1F   also with a date for the time, and with -x, -a, -e and -i
(1.000000)  can0  100   {2}  1F`40   with -8, which gives the DLC, and -S, which swaps the bytes

CAN XL frames are passed over: no database describes them.
"""

import re
from collections.abc import Iterator

from lanerisk.inputs.frames import DATA_BYTES, ERROR, REMOTE, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import (
    IS_DAMAGED,
    IS_FRAME,
    IS_OTHER,
    MINUS,
    MISSING,
    Text,
    byte,
)
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, inlined, kernel

_COLOUR = re.compile(rb"\x1b\[[\d;]*m")

_OPEN, _CLOSE, _HASH, _COLON, _RAW_DLC, _SWAPPED, _TAB = b"()#:_`\t"
_OPEN_LENGTH, _CLOSE_LENGTH, _OPEN_DLC, _CLOSE_DLC = b"[]{}"
_R, _RX, _TX = scan.spelling("r"), scan.spelling("rx"), scan.spelling("tx")


def read_candump(recording: Recording) -> Iterator[Frames]:
    return scan_blocks(recording, _scan, tidy=_without_colours)


def _without_colours(block: bytes) -> bytes:
    return _COLOUR.sub(b"", block) if b"\x1b" in block else block


@entry
def _scan(text: Text, frames: Frames, tally: Record, state: None) -> None:
    scan_lines(_line, text, frames, tally, state)


@kernel
def _line(text: Text, at: int, _: None, frame: Record) -> tuple[int, int]:
    if byte(text, at) != _OPEN:
        explains_error = at > 0 and byte(text, at - 1) == _TAB
        return (IS_OTHER if explains_error or byte(text, at) == _HASH else IS_DAMAGED), at
    time_ns, end = scan.nanoseconds(text, at + 1)
    if time_ns == MISSING and byte(text, end) == MINUS:
        time_ns, end = _date(text, at + 1)
    if time_ns == MISSING or byte(text, end) != _CLOSE:
        return IS_DAMAGED, end
    frame.time_s = scan.seconds(time_ns)
    at = scan.read_bus(text, scan.skip_spaces(text, end + 1), frame)
    if scan.starts_with(text, at, _RX) or scan.starts_with(text, at, _TX):
        at = scan.skip_word(text, scan.skip_word(text, scan.skip_word(text, at)))
    number, end = scan.integer(text, at, 16)
    if not 0 < end - at <= 8:
        return IS_DAMAGED, end
    frame.key = ERROR if number & ERROR else scan.frame_key(number, end - at == 8)
    if byte(text, end) == _HASH:
        return _file_data(text, end + 1, frame)
    return _console_data(text, scan.skip_spaces(text, end), frame)


@inlined
def _file_data(text: Text, at: int, frame: Record) -> tuple[int, int]:
    if scan.starts_with(text, at, _R):
        frame.key |= REMOTE
        return IS_FRAME, at
    if byte(text, at) == _HASH and scan.digit(text, at + 1) < 16:
        at += 2
    frame.length, at = scan.read_packed_bytes(text, at, frame)
    if scan.ends_word(text, at) or byte(text, at) == _RAW_DLC:
        return IS_FRAME, at
    is_xl = byte(text, at) == _COLON if frame.length == 1 else frame.length == 0 and byte(text, at) == _HASH
    return (IS_OTHER if is_xl else IS_DAMAGED), at


@kernel
def _console_data(text: Text, start: int, frame: Record) -> tuple[int, int]:
    is_dlc = byte(text, start) == _OPEN_DLC
    if not is_dlc and byte(text, start) != _OPEN_LENGTH:
        return IS_DAMAGED, start
    length, at = scan.integer(text, start + 1, 16 if is_dlc else 10)
    if at - start == 5:  # only CAN XL has a length of four digits
        return IS_OTHER, at
    if byte(text, at) != (_CLOSE_DLC if is_dlc else _CLOSE_LENGTH) or not 0 <= length <= DATA_BYTES:
        return IS_DAMAGED, at
    at = scan.skip_spaces(text, at + 1)
    if scan.starts_with(text, at, _R):
        frame.key |= REMOTE
        return IS_FRAME, at
    frame.length = length = min(length, 8) if is_dlc else length
    _, end = scan.integer(text, at, 16)
    base = 2 if end - at == 8 else 16
    if byte(text, end) != _SWAPPED:
        return scan.read_spaced_bytes(text, at, base, frame)
    for index in range(length - 1, -1, -1):
        value, at = scan.data_byte(text, at, base)
        if value == MISSING or not (byte(text, at) == _SWAPPED if index else scan.ends_word(text, at)):
            return IS_DAMAGED, at
        frame["data"][index] = value
        at += index > 0
    return IS_FRAME, at


@kernel
def _date(text: Text, at: int) -> tuple[int, int]:
    """Reads 2024-03-05 09:30:00.000000."""
    year, at = scan.integer(text, at, 10)
    month, at = scan.integer(text, at + (byte(text, at) == MINUS), 10)
    day, at = scan.integer(text, at + (byte(text, at) == MINUS), 10)
    hour, at = scan.integer(text, scan.skip_spaces(text, at), 10)
    minute, at = scan.integer(text, at + (byte(text, at) == _COLON), 10)
    second_ns, at = scan.nanoseconds(text, at + (byte(text, at) == _COLON))
    if not 1970 <= year < 2100 or min(month, day, hour, minute, second_ns) < 0:
        return MISSING, at
    return scan.midnight_ns(year, month, day) + (hour * 60 + minute) * 60_000_000_000 + second_ns, at
