"""CAN frames in CSV, as python-can, SavvyCAN and cabana write them. Each dialect is an order of columns."""

import re
import string
from collections.abc import Iterator

import numpy as np

from lanerisk.inputs.frames import DATA_BYTES, ERROR, EXTENDED, ID_BITS, LARGEST_STANDARD_ID, REMOTE, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import COMMA, IS_DAMAGED, IS_FRAME, IS_OTHER, MINUS, MISSING, Text, byte
from lanerisk.inputs.recording import Recording
from lanerisk.model.compiled import Record, entry, inlined, kernel

_SECONDS, _MICROSECONDS, _HEX_ID, _ID, _EXTENDED, _REMOTE, _ERROR, _BUS, _LENGTH = b"SMHIXREBL"
_BASE64, _HEX_CELLS, _HEX = b"bch"
_DIALECTS = {
    "timestamp,arbitration_id,extended,remote,error,dlc,data": b"SIXRELb",
    "time stamp,id,extended,dir,bus,len": b"MHX-BLc",
    "time stamp,id,extended,bus,len": b"MHXBLc",
    "time,addr,bus,data": b"SIBh",
}
HEADER = re.compile(f"^({'|'.join(_DIALECTS)})", re.IGNORECASE | re.MULTILINE)

_EMPTY, _TIME, _TRUE, _ONE, _0X, _EXPONENT = map(scan.spelling, (",,", "time", "true", "1", "0x", "e-"))
_SEXTETS = np.array(
    [
        (string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").find(chr(c))
        for c in range(256)
    ]
)


def read_frame_csv(recording: Recording) -> Iterator[Frames]:
    columns = _DIALECTS[HEADER.findall(recording.head())[0].lower()]
    return scan.scan_blocks(recording, _scan, np.frombuffer(columns, np.uint8))


@entry
def _scan(text: Text, frames: Frames, tally: Record, columns: Text) -> None:
    at = 0
    while at < len(text):
        outcome, at = _line(text, scan.skip_spaces(text, at), columns, frames[tally.frames])
        at = scan.finish_line(text, at, outcome, tally)


@kernel
def _line(text: Text, at: int, columns: Text, frame: Record) -> tuple[int, int]:
    if scan.ends_word(text, at) or scan.starts_with(text, at, _EMPTY) or scan.starts_with(text, at, _TIME):
        return IS_OTHER, at
    frame.key = frame.length = 0
    scan.number_bus(1, frame)
    for column in columns[:-1]:
        is_read = _cell(text, at, column, frame)
        while byte(text, at) != COMMA and not scan.ends_word(text, at):
            at += 1
        if not is_read or byte(text, at) != COMMA:
            return IS_DAMAGED, at
        at += 1
    if frame.key & (ERROR | REMOTE):
        frame.key, frame.length = ERROR if frame.key & ERROR else frame.key, 0
        return IS_FRAME, at
    length, at = _base64(text, at, frame) if columns[-1] == _BASE64 else _hex(text, at, columns[-1], frame)
    is_whole = length >= frame.length and (scan.ends_word(text, at) or columns[-1] != _HEX)
    frame.length = length
    return (IS_FRAME if is_whole else IS_DAMAGED), at


@inlined
def _cell(text: Text, at: int, column: int, frame: Record) -> bool:
    if column in (_EXTENDED, _REMOTE, _ERROR):
        if scan.starts_with(text, at, _ONE) or scan.starts_with(text, at, _TRUE):
            frame.key |= EXTENDED if column == _EXTENDED else REMOTE if column == _REMOTE else ERROR
        return True
    if column in (_SECONDS, _MICROSECONDS):
        frame.time_s, end = _seconds(text, at)
        frame.time_s /= 1e6 if column == _MICROSECONDS else 1.0
        return at < end and byte(text, end) == COMMA and abs(frame.time_s) < 1e11
    if column == MINUS:
        return True
    has_prefix = scan.starts_with(text, at, _0X)
    number, end = scan.integer(text, at + 2 * has_prefix, 16 if has_prefix or column == _HEX_ID else 10)
    if column == _BUS:
        scan.number_bus(min(max(number, 0), 255) + 1, frame)
    elif column == _LENGTH:
        frame.length = min(number, DATA_BYTES)
    else:
        frame.key = number & ID_BITS | EXTENDED * (number > LARGEST_STANDARD_ID)
    return number != MISSING and byte(text, end) == COMMA


@kernel
def _seconds(text: Text, at: int) -> tuple[float, int]:
    """A number as Python prints it. A float is exact for whole microseconds since 1970."""
    sign, value, end = 1 - 2 * (byte(text, at) == MINUS), 0.0, at + (byte(text, at) == MINUS)
    while scan.digit(text, end) < 10:
        value, end = value * 10 + scan.digit(text, end), end + 1
    value *= sign
    if byte(text, end) == scan.POINT:
        time_ns, end = scan.nanoseconds(text, at)
        value = np.inf if time_ns == MISSING else scan.seconds(time_ns)
    if scan.starts_with(text, end, _EXPONENT):
        power, end = scan.integer(text, end + 2, 10)
        value /= 10.0**power
    return value, end


@inlined
def _hex(text: Text, at: int, column: int, frame: Record) -> tuple[int, int]:
    at += 2 * scan.starts_with(text, at, _0X)
    length, room = 0, frame.length if column == _HEX_CELLS else DATA_BYTES
    while length < room and scan.digit(text, at) < 16 and scan.digit(text, at + 1) < 16:
        frame.data[length] = scan.digit(text, at) << 4 | scan.digit(text, at + 1)
        length, at = length + 1, at + 2 + (byte(text, at + 2) == COMMA)
    return length, at


@inlined
def _base64(text: Text, at: int, frame: Record) -> tuple[int, int]:
    length = bits = held = 0
    while length < DATA_BYTES and _SEXTETS[byte(text, at)] >= 0:
        bits, held, at = (bits << 6 | _SEXTETS[byte(text, at)]) & 0xFFFF, held + 6, at + 1
        if held >= 8:
            held -= 8
            frame.data[length] = bits >> held & 0xFF
            length += 1
    return length, at
