"""Vector ASC.

1.000000 1  100  Rx  d 2 40 1F                     an ID that ends in x is extended
1.000000 CANFD  1 Rx  100  Name  1 0 9 12 40 1F    the name is optional

Any other line that starts with a time is an event, such as statistics or a LIN frame.
"""

import re
from collections.abc import Iterator

import numpy as np

from lanerisk.inputs.frames import DATA_BYTES, ERROR, ID_BITS, LARGEST_STANDARD_ID, REMOTE, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import IS_DAMAGED, IS_FRAME, IS_OTHER, LINE_FEED, MISSING, Text, byte
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, inlined, kernel, new_record

BASE_LINE = re.compile(r"^[ \t]*base\s+(hex|dec)(?:\s+timestamps\s+(\w+))?", re.IGNORECASE | re.MULTILINE)

_STATE = np.dtype([(name, np.int64) for name in ("base_of_numbers", "is_relative", "time_ns")])
_EQUALS = ord("=")
_RX, _TX, _D, _R, _X = map(scan.spelling, ("rx", "tx", "d", "r", "x"))
_CANFD, _ERROR_FRAME, _ID_IS = map(scan.spelling, ("canfd", "errorframe", " id = "))
_DATE, _BASE, _INTERNAL, _NO, _BEGIN, _END, _COMMENT = map(
    scan.spelling, ("date", "base", "internal", "no ", "begin", "end ", "//")
)


def read_asc(recording: Recording) -> Iterator[Frames]:
    header = BASE_LINE.search(recording.head().lower())
    state = new_record(_STATE)
    state.base_of_numbers = 10 if header and header[1] == "dec" else 16
    state.is_relative = bool(header and header[2] == "relative")
    return scan_blocks(recording, _scan, state)


@entry
def _scan(text: Text, frames: Frames, tally: Record, state: Record) -> None:
    scan_lines(_line, text, frames, tally, state)


@kernel
def _line(text: Text, at: int, state: Record, frame: Record) -> tuple[int, int]:
    time_ns, end = scan.nanoseconds(text, at)
    if time_ns == MISSING or not scan.ends_word(text, end):
        return (IS_OTHER if _is_heading(text, at) else IS_DAMAGED), at
    state.time_ns = state.time_ns * state.is_relative + time_ns
    frame.time_s = scan.seconds(state.time_ns)
    base, at = state.base_of_numbers, scan.skip_spaces(text, end)
    if scan.starts_with(text, at, _CANFD):
        return _fd_frame(text, scan.skip_word(text, at), base, frame)
    if scan.digit(text, at) < 10:
        return _classic_frame(text, at, base, frame)
    return (IS_DAMAGED if byte(text, at) == LINE_FEED else IS_OTHER), at


@inlined
def _classic_frame(text: Text, at: int, base: int, frame: Record) -> tuple[int, int]:
    at = scan.read_bus(text, at, frame)
    if _is_error_frame(text, at):
        frame.key = ERROR
        return IS_FRAME, at
    may_be_name = scan.digit(text, at) > 9
    key, end = _key(text, at, base)
    at = scan.skip_word(text, end)
    if not _is_direction(text, at):
        is_cut = byte(text, at) == LINE_FEED or byte(text, at + 1) == LINE_FEED
        return (IS_DAMAGED if is_cut else IS_OTHER), at
    at = scan.skip_spaces(text, at + 2)
    if scan.starts_with(text, at, _R):
        frame.key = REMOTE | key & ~ERROR
        return IS_FRAME, at
    length, end = scan.integer(text, scan.skip_word(text, at), 16)
    if length == MISSING or not scan.starts_with(text, at, _D):
        return IS_DAMAGED, at
    frame.length = min(length, 8)
    outcome, at = scan.read_spaced_bytes(text, end, base, frame)
    if may_be_name or key == MISSING:
        key, at = _key_at_line_end(text, at, key)
    frame.key = key
    return (IS_DAMAGED if key == MISSING else outcome), at


@kernel
def _fd_frame(text: Text, at: int, base: int, frame: Record) -> tuple[int, int]:
    at = scan.read_bus(text, at, frame)
    if not _is_direction(text, at):
        return (IS_OTHER if scan.starts_with(text, at, _TX) else IS_DAMAGED), at
    at = scan.skip_word(text, at)
    if _is_error_frame(text, at):
        frame.key = ERROR
        return IS_FRAME, at
    key, at = _key(text, at, base)
    at = scan.skip_word(text, at)
    has_name = not (scan.digit(text, at) < 2 and scan.ends_word(text, at + 1))
    for _ in range(3 + has_name):  # bit-rate switch, error state and DLC
        at = scan.skip_word(text, at)
    length, at = scan.integer(text, at, 10)
    if key == MISSING or not 0 <= length <= DATA_BYTES:
        return IS_DAMAGED, at
    frame.key, frame.length = key | REMOTE * (length == 0), length
    return scan.read_spaced_bytes(text, at, base, frame)


@kernel
def _key(text: Text, at: int, base: int) -> tuple[int, int]:
    number, end = scan.integer(text, at, base)
    is_extended = scan.starts_with(text, end, _X)
    is_name = number > LARGEST_STANDARD_ID and not is_extended and scan.digit(text, at) > 9 and end - at < 7
    if is_name or not 0 <= number <= ID_BITS or not scan.ends_word(text, end + is_extended):
        return MISSING, end
    return scan.frame_key(number, is_extended), end


@kernel
def _key_at_line_end(text: Text, at: int, otherwise: int) -> tuple[int, int]:
    """A message's name may stand in for its ID, and read as one, like ACC. The line then has "ID = 256"."""
    while byte(text, at) != LINE_FEED:
        if byte(text, at) == _EQUALS and scan.starts_with(text, at - 4, _ID_IS):
            return _key(text, at + 2, 10)
        at += 1
    return otherwise, at


@inlined
def _is_error_frame(text: Text, at: int) -> bool:
    return scan.starts_with(text, at, _ERROR_FRAME) and scan.ends_word(text, at + len(_ERROR_FRAME))


@inlined
def _is_direction(text: Text, at: int) -> bool:
    """TxRq is not one: that frame was only asked for."""
    return (scan.starts_with(text, at, _RX) or scan.starts_with(text, at, _TX)) and scan.ends_word(
        text, at + 2
    )


@kernel
def _is_heading(text: Text, at: int) -> bool:
    return (
        scan.starts_with(text, at, _COMMENT)
        or scan.starts_with(text, at, _DATE)
        or scan.starts_with(text, at, _BASE)
        or scan.starts_with(text, at, _INTERNAL)
        or scan.starts_with(text, at, _NO)
        or scan.starts_with(text, at, _BEGIN)
        or scan.starts_with(text, at, _END)
    )
