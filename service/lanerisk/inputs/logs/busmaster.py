"""BUSMASTER's logs. Each session in a file states its base and its kind of time in lines between ***.

09:30:01:0400 Rx 1 0x100 s 2 40 1F                           x is extended; sr and xr are remote
09:30:01:0400 1 18fef100 0x00FEF1 DATA 00 FF 006 Rx 2 40 1F   its J1939 log
"""

import re
from collections.abc import Iterator

import numpy as np

from lanerisk.inputs.frames import DATA_BYTES, REMOTE, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import DAY_NS, IS_DAMAGED, IS_FRAME, IS_OTHER, MISSING, Text, byte
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, inlined, kernel, new_record

_SESSION = np.dtype([(name, np.int64) for name in ("is_decimal", "mode", "start_ns", "time_ns")])
_TIME_OF_DAY, _SINCE_CONNECTING, _INTERVAL = range(3)
_STAR, _COLON = b"*:"
_S, _X, _R = map(scan.spelling, "sxr")
_HEX, _DEC, _SYSTEM, _ABSOLUTE, _RELATIVE, _START = map(
    scan.spelling, ("hex", "dec", "system m", "absolute", "relative", "start date and time")
)


def read_busmaster(recording: Recording) -> Iterator[Frames]:
    if protocol := re.search(r"\*PROTOCOL (?!CAN|J1939)(\w+)", recording.head()):
        raise recording.fault(f"it is a log of {protocol[1]}. Give BUSMASTER's log of CAN.")
    return scan_blocks(recording, _scan, new_record(_SESSION))


@entry
def _scan(text: Text, frames: Frames, tally: Record, session: Record) -> None:
    scan_lines(_line, text, frames, tally, session)


@kernel
def _line(text: Text, at: int, session: Record, frame: Record) -> tuple[int, int]:
    if byte(text, at) == _STAR:
        _read_setting(text, at, session)
        return IS_OTHER, at
    time_ns, at = _time(text, at)
    if time_ns == MISSING or not scan.ends_word(text, at):
        return IS_DAMAGED, at
    if session.mode == _INTERVAL:
        time_ns += session.time_ns
    elif session.mode == _TIME_OF_DAY and (latest_ns := session.time_ns or session.start_ns):
        time_ns += (latest_ns - time_ns + DAY_NS // 2) // DAY_NS * DAY_NS  # on the nearest day
    session.time_ns, frame.time_s = time_ns, scan.seconds(time_ns)
    base, at = 10 if session.is_decimal else 16, scan.skip_spaces(text, at)
    is_j1939 = scan.digit(text, at) < 10
    at = scan.read_bus(text, at if is_j1939 else scan.skip_word(text, at), frame)
    number, at = scan.prefixed_integer(text, at, base)
    is_id = number != MISSING and scan.ends_word(text, at)
    for _ in range(6 if is_j1939 else 1):
        at = scan.skip_word(text, at)
    is_extended = is_j1939 or scan.starts_with(text, at, _X)
    if not is_id or not (is_extended or scan.starts_with(text, at, _S)):
        return IS_DAMAGED, at
    frame.key = scan.frame_key(number, is_extended)
    if not is_j1939 and scan.starts_with(text, at + 1, _R):
        frame.key |= REMOTE
        return IS_FRAME, at
    length, at = scan.integer(text, scan.skip_word(text, at), 10)
    if is_j1939 and length > 8:  # a message that was put together from several frames
        return IS_OTHER, at
    if not 0 <= length <= DATA_BYTES:
        return IS_DAMAGED, at
    frame.length = length
    return scan.read_spaced_bytes(text, at, base, frame)


@kernel
def _read_setting(text: Text, at: int, session: Record) -> None:
    while byte(text, at) == _STAR:
        at += 1
    is_decimal = scan.starts_with(text, at, _DEC)
    if (is_decimal or scan.starts_with(text, at, _HEX)) and byte(text, at + 3) == _STAR:
        session.is_decimal = is_decimal
    elif scan.starts_with(text, at, _SYSTEM):
        session.mode = _TIME_OF_DAY
    elif scan.starts_with(text, at, _ABSOLUTE):
        session.mode = _SINCE_CONNECTING
    elif scan.starts_with(text, at, _RELATIVE):
        session.mode = _INTERVAL
    elif scan.starts_with(text, at, _START):
        day, month, year, at = _three_numbers(text, scan.skip_spaces(text, at + len(_START)))
        time_ns, _ = _time(text, scan.skip_spaces(text, at))
        is_dated = 1970 <= year < 2100 and 1 <= month <= 12 and 1 <= day <= 31 and time_ns != MISSING
        session.start_ns = scan.midnight_ns(year, month, day) + time_ns if is_dated else 0
        session.time_ns = 0


@kernel
def _time(text: Text, at: int) -> tuple[int, int]:
    """The last field has four digits, in 0.1 ms. SavvyCAN and the header write fewer, in ms."""
    hour, minute, second, at = _three_numbers(text, at)
    start = at + (byte(text, at) == _COLON)
    ticks, at = scan.integer(text, start, 10)
    if min(hour, minute, second, ticks) < 0 or hour > 9999 or max(minute, second) > 60 or at - start > 4:
        return MISSING, at
    tick_ns = 100_000 if at - start == 4 else 1_000_000
    return ((hour * 60 + minute) * 60 + second) * 1_000_000_000 + ticks * tick_ns, at


@inlined
def _three_numbers(text: Text, at: int) -> tuple[int, int, int, int]:
    first, at = scan.integer(text, at, 10)
    second, at = scan.integer(text, at + (byte(text, at) == _COLON), 10)
    third, at = scan.integer(text, at + (byte(text, at) == _COLON), 10)
    return first, second, third, at
