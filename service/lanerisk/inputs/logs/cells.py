"""A frame from a row of delimited cells. A layout gives each column a role, which is one letter."""

import re
import string
from collections.abc import Callable

import numpy as np

from lanerisk.inputs.frames import DATA_BYTES, ERROR, EXTENDED, REMOTE
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import (
    COMMA,
    IS_DAMAGED,
    IS_FRAME,
    LINE_FEED,
    MINUS,
    MISSING,
    POINT,
    Text,
    byte,
)
from lanerisk.jit.decorators import Record, inlined, kernel

SECONDS, MICROSECONDS, HEX_ID, ID, IS_EXTENDED, IS_REMOTE, IS_ERROR, TYPE = b"SMHIXRET"
BUS_FROM_0, BUS_FROM_1, LENGTH, BASE64, HEX, HEX_CELLS, UNUSED = b"01Lbhc-"

MOST_COLUMNS = 32
LAYOUT = [("delimiter", np.int64), ("count", np.int64), ("roles", np.uint8, MOST_COLUMNS)]

_HASH, _PADDING = b"#="
_TRUE, _0X, _EXPONENT, _STRAY_ZERO = map(scan.spelling, ("true", "0x", "e-", ".0"))
_SEXTETS = np.array(
    [
        (string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").find(chr(c))
        for c in range(256)
    ]
)


def set_layout(layout: Record, delimiter: str, roles: list[int]) -> None:
    """Nothing after the last column with a role is read."""
    used = list(bytes(roles).rstrip(bytes([UNUSED])))[:MOST_COLUMNS]
    layout.delimiter, layout.count = ord(delimiter), len(used)
    layout.roles[: len(used)] = used


def unquoting(delimiter: str) -> Callable[[bytes], bytes]:
    """A cell that holds the delimiter keeps its quotes, and so counts as damage."""
    quoted = re.compile(rb'"([^"\n%s]*)"' % re.escape(delimiter.encode()))
    return lambda block: quoted.sub(rb"\1", block) if b'"' in block else block


@inlined
def is_note_or_empty(text: Text, at: int, layout: Record) -> bool:
    while byte(text, at) == layout.delimiter:
        at += 1
    is_note = byte(text, at) == _HASH and scan.ends_word(text, at + 1)  # #VALUE! is not one
    return is_note or byte(text, scan.skip_spaces(text, at)) == LINE_FEED


@kernel
def read_cells(text: Text, at: int, layout: Record, frame: Record) -> tuple[int, int]:
    scan.number_bus(1, frame)
    found, is_read = 0, True
    for index in range(layout.count):
        role, at = layout.roles[index], _skip_blanks(text, at, layout)
        if role == HEX:
            found, at = scan.read_packed_bytes(text, at + 2 * scan.starts_with(text, at, _0X), frame)
        elif role == BASE64:
            found, at = _base64(text, at, frame)
        elif role == HEX_CELLS:
            found, at = _hex_cells(text, at, layout, frame)
        else:
            is_read, at = _cell(text, at, role, layout, frame)
        at = _skip_blanks(text, at, layout)
        if byte(text, at) == layout.delimiter and is_read:
            at += 1
        elif byte(text, at) != LINE_FEED or not is_read or index < layout.count - 1:
            return IS_DAMAGED, at
    if frame.key & (ERROR | REMOTE):
        frame.key, frame.length = ERROR if frame.key & ERROR else frame.key, 0
        return IS_FRAME, at
    is_whole, frame.length = found >= frame.length, found
    return (IS_FRAME if is_whole else IS_DAMAGED), at


@inlined
def _skip_blanks(text: Text, at: int, layout: Record) -> int:
    while scan.ends_word(text, at) and byte(text, at) != LINE_FEED and byte(text, at) != layout.delimiter:
        at += 1
    return at


@inlined
def _cell(text: Text, at: int, role: int, layout: Record, frame: Record) -> tuple[bool, int]:
    if role in (SECONDS, MICROSECONDS):
        time, end = _number(text, at, layout)
        frame.time_s = time / 1e6 if role == MICROSECONDS else time
        return at < end and abs(frame.time_s) < 1e11, end
    if role in (UNUSED, IS_EXTENDED, IS_REMOTE, IS_ERROR):
        if role != UNUSED and (scan.digit(text, at) == 1 or scan.starts_with(text, at, _TRUE)):
            frame.key |= EXTENDED if role == IS_EXTENDED else REMOTE if role == IS_REMOTE else ERROR
        while byte(text, at) != layout.delimiter and byte(text, at) != LINE_FEED:
            at += 1
        return True, at
    number, at = scan.prefixed_integer(text, at, 16 if role == HEX_ID else 10)
    if role in (BUS_FROM_0, BUS_FROM_1):
        scan.number_bus(min(max(number, 0), 255) + (role == BUS_FROM_0), frame)
    elif role == LENGTH:
        frame.length = min(number, DATA_BYTES)
    elif role == TYPE:
        frame.key |= EXTENDED * (number & 1)
    else:
        frame.key |= scan.frame_key(number, False)
    return number != MISSING, at


@kernel
def _number(text: Text, at: int, layout: Record) -> tuple[float, int]:
    """As Python prints it. A float is exact for whole microseconds since 1970."""
    sign, value, end = 1 - 2 * (byte(text, at) == MINUS), 0.0, at + (byte(text, at) == MINUS)
    while scan.digit(text, end) < 10:
        value, end = value * 10 + scan.digit(text, end), end + 1
    value *= sign
    if byte(text, end) in (POINT, COMMA) and byte(text, end) != layout.delimiter:
        time_ns, end = scan.nanoseconds(text, at)
        value = np.inf if time_ns == MISSING else scan.seconds(time_ns)
        end += 2 * scan.starts_with(text, end, _STRAY_ZERO)  # SavvyCAN writes 1.040000.0 for cabana
    if scan.starts_with(text, end, _EXPONENT):
        power, end = scan.integer(text, end + 2, 10)
        value /= 10.0**power
    return value, end


@inlined
def _hex_cells(text: Text, at: int, layout: Record, frame: Record) -> tuple[int, int]:
    found, start = 0, at
    while found < frame.length:
        value, end = scan.data_byte(text, start, 16)
        if value == MISSING:
            break
        frame["data"][found] = value
        found, at = found + 1, _skip_blanks(text, end, layout)
        if byte(text, at) != layout.delimiter:
            break
        start = _skip_blanks(text, at + 1, layout)
    if found == 8:  # of a CAN FD frame, SavvyCAN writes the whole length but only eight bytes
        frame.length = found
    while not found and scan.digit(text, at) < 16:  # the cells of an empty frame are filled with 00
        at += 1
    return found, at


@inlined
def _base64(text: Text, at: int, frame: Record) -> tuple[int, int]:
    length = bits = held = 0
    while length < DATA_BYTES and _SEXTETS[byte(text, at)] >= 0:
        bits, held, at = (bits << 6 | _SEXTETS[byte(text, at)]) & 0xFFFF, held + 6, at + 1
        if held >= 8:
            held -= 8
            frame["data"][length] = bits >> held & 0xFF
            length += 1
    while _SEXTETS[byte(text, at)] >= 0 or byte(text, at) == _PADDING:
        at += 1
    return length, at
