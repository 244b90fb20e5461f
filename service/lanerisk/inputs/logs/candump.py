"""can-utils' candump, as it writes a file and as it prints to a console.

(1.000000) can0 100#401F           also 100#R, and 100##1401F for CAN FD
(1.000000)  can0  100   [2]  40 1F   also with a date for the time, and with the columns of -x
"""

from collections.abc import Iterator

from lanerisk.inputs.frames import DATA_BYTES, ERROR, EXTENDED, ID_BITS, REMOTE, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import (
    IS_DAMAGED,
    IS_FRAME,
    IS_OTHER,
    LINE_FEED,
    MINUS,
    MISSING,
    Text,
    byte,
)
from lanerisk.inputs.recording import Recording
from lanerisk.model.compiled import Record, entry, inlined, kernel

_OPEN, _CLOSE, _HASH, _OPEN_LENGTH, _CLOSE_LENGTH, _COLON, _RAW_DLC = b"()#[]:_"
_R, _RX, _TX = scan.spelling("r"), scan.spelling("rx"), scan.spelling("tx")


def read_candump(recording: Recording) -> Iterator[Frames]:
    return scan.scan_blocks(recording, _scan)


@entry
def _scan(text: Text, frames: Frames, tally: Record) -> None:
    at = 0
    while at < len(text):
        outcome, at = _line(text, scan.skip_spaces(text, at), frames[tally.frames])
        at = scan.finish_line(text, at, outcome, tally)


@kernel
def _line(text: Text, at: int, frame: Record) -> tuple[int, int]:
    if byte(text, at) != _OPEN:
        return (IS_OTHER if byte(text, at) == LINE_FEED or byte(text, at) == _HASH else IS_DAMAGED), at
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
    if end - at != 3 and end - at != 8:
        return IS_DAMAGED, end
    frame.key = ERROR if number & ERROR else number & ID_BITS | (EXTENDED if end - at == 8 else 0)
    frame.length = 0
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
    length = 0
    while scan.digit(text, at) < 16 and scan.digit(text, at + 1) < 16 and length < DATA_BYTES:
        frame.data[length] = scan.digit(text, at) << 4 | scan.digit(text, at + 1)
        length += 1
        at += 2
    frame.length = length
    return (IS_FRAME if scan.ends_word(text, at) or byte(text, at) == _RAW_DLC else IS_DAMAGED), at


@inlined
def _console_data(text: Text, at: int, frame: Record) -> tuple[int, int]:
    if byte(text, at) != _OPEN_LENGTH:
        return IS_DAMAGED, at
    length, at = scan.integer(text, at + 1, 10)
    if byte(text, at) != _CLOSE_LENGTH or not 0 <= length <= DATA_BYTES:
        return IS_DAMAGED, at
    if scan.starts_with(text, scan.skip_spaces(text, at + 1), _R):
        frame.key |= REMOTE
        return IS_FRAME, at
    frame.length = length
    return scan.read_spaced_bytes(text, at + 1, 16, frame)


@kernel
def _date(text: Text, at: int) -> tuple[int, int]:
    """Reads 2024-03-05 09:30:00.000000 as UTC, since the log does not say its zone."""
    year, at = scan.integer(text, at, 10)
    month, at = scan.integer(text, at + (byte(text, at) == MINUS), 10)
    day, at = scan.integer(text, at + (byte(text, at) == MINUS), 10)
    hour, at = scan.integer(text, scan.skip_spaces(text, at), 10)
    minute, at = scan.integer(text, at + (byte(text, at) == _COLON), 10)
    second_ns, at = scan.nanoseconds(text, at + (byte(text, at) == _COLON))
    if not 1970 <= year < 2100 or min(month, day, hour, minute, second_ns) < 0:
        return MISSING, at
    # Years that begin in March have their leap day last.
    year, month = year - (month < 3), (month + 9) % 12
    days = 365 * year + year // 4 + (153 * month + 2) // 5 + day - 719_484
    return ((days * 24 + hour) * 60 + minute) * 60_000_000_000 + second_ns, at
