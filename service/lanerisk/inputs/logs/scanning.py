"""What the compiled readers of text logs share.

Their text always ends in a line feed, at which every function here stops, so none checks a bound.
A function that reads a value returns it with the position after it; a value that is not there is MISSING.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from lanerisk.inputs.frames import BUS_BYTES, FRAME, Frames
from lanerisk.inputs.recording import Recording
from lanerisk.model.compiled import Record, inlined, kernel

Text: TypeAlias = NDArray[np.uint8]

MISSING = -(2**62)
LINE_FEED, SPACE, MINUS, POINT, COMMA, ZERO = b"\n -.,0"
IS_FRAME, IS_OTHER, IS_DAMAGED = range(3)

TALLY = np.dtype([(name, np.int64) for name in ("frames", "lines", "damaged", "first_damaged")])

_DIGITS = np.array(
    [int(chr(c), 16) if chr(c) in "0123456789abcdefABCDEF" else 99 for c in range(256)], np.uint8
)


def scan_blocks(recording: Recording, scan: Callable[..., None], *settings: object) -> Iterator[Frames]:
    """Calls `scan(text, frames, tally, *settings)` on each block of lines."""
    tally = np.zeros(1, TALLY)[0]
    for block in recording.line_blocks():
        text = np.frombuffer(block, np.uint8)
        frames = np.empty(np.count_nonzero(text == LINE_FEED), FRAME)
        tally["frames"] = tally["damaged"] = 0
        scan(text, frames, tally, *settings)
        if tally["damaged"]:
            recording.lose_lines(int(tally["first_damaged"]), int(tally["damaged"]))
        elif recording.on_last_line and not tally["frames"] and block[:1].isdigit():
            recording.lose_lines(int(tally["lines"]))  # too little is left to tell a frame from an event
        if tally["frames"]:
            yield frames[: tally["frames"]]


@inlined
def finish_line(text: Text, at: int, outcome: int, tally: Record) -> int:
    """Counts the line, and returns the start of the next."""
    tally.lines += 1
    tally.frames += outcome == IS_FRAME
    if outcome == IS_DAMAGED:
        if tally.damaged == 0:
            tally.first_damaged = tally.lines
        tally.damaged += 1
    while byte(text, at) != LINE_FEED:
        at += 1
    return at + 1


@inlined
def byte(text: Text, at: int) -> int:
    return np.int64(text[np.uint64(at)]).item()  # unsigned, which spares the test for an index from the end


@inlined
def digit(text: Text, at: int) -> int:
    """The value of a hexadecimal digit, and 99 for anything else."""
    return np.int64(_DIGITS[byte(text, at)]).item()


@inlined
def ends_word(text: Text, at: int) -> bool:
    return 0 < byte(text, at) <= SPACE


@inlined
def skip_spaces(text: Text, at: int) -> int:
    while ends_word(text, at) and byte(text, at) != LINE_FEED:
        at += 1
    return at


@inlined
def skip_word(text: Text, at: int) -> int:
    """The start of the next word."""
    while not ends_word(text, at):
        at += 1
    return skip_spaces(text, at)


@inlined
def starts_with(text: Text, at: int, word: tuple[int, ...]) -> bool:
    """Whether a lower-case word, made by `spelling`, stands here in either case."""
    for letter in word:
        if byte(text, at) | 0x20 != letter:
            return False
        at += 1
    return True


def spelling(word: str) -> tuple[int, ...]:
    return tuple(word.encode())


@inlined
def integer(text: Text, at: int, base: int) -> tuple[int, int]:
    start, value = at, 0
    while digit(text, at) < base:
        value = value * base + digit(text, at)
        at += 1
    return (value if 0 < at - start <= 10 else MISSING), at


@kernel
def nanoseconds(text: Text, at: int) -> tuple[int, int]:
    """Reads decimal seconds exactly."""
    is_negative = byte(text, at) == MINUS
    whole, at = integer(text, at + is_negative, 10)
    if not 0 <= whole < 4_000_000_000 or not (byte(text, at) == POINT or byte(text, at) == COMMA):
        return MISSING, at
    at += 1
    for _ in range(9):
        whole *= 10
        if digit(text, at) < 10:
            whole += digit(text, at)
            at += 1
    while digit(text, at) < 10:
        at += 1
    return (-whole if is_negative else whole), at


@inlined
def seconds(time_ns: int) -> float:
    """Microseconds since 1970 fit a float exactly, so this rounds once, as float() of the text does."""
    return time_ns // 1000 / 1e6 + time_ns % 1000 / 1e9


@kernel
def read_bus(text: Text, at: int, frame: Record) -> int:
    start = at
    while not ends_word(text, at):
        at += 1
    start = max(start, at - BUS_BYTES)
    for index in range(BUS_BYTES):
        frame.bus[index] = 0
    for index in range(at - start):
        frame.bus[index] = byte(text, start + index)
    return skip_spaces(text, at)


@inlined
def number_bus(channel: int, frame: Record) -> None:
    for index in range(BUS_BYTES):
        frame.bus[index] = 0
    for index in range((channel > 9) + (channel > 99), -1, -1):
        frame.bus[index] = ZERO + channel % 10
        channel //= 10


@kernel
def read_spaced_bytes(text: Text, at: int, base: int, frame: Record) -> tuple[int, int]:
    """Reads `frame.length` bytes, and returns the line's outcome."""
    for index in range(frame.length):
        start = skip_spaces(text, at)
        value, at = integer(text, start, base)
        if not 0 <= value <= 0xFF or not ends_word(text, at) or (base == 16 and at - start != 2):
            return IS_DAMAGED, at
        frame.data[index] = value
    return IS_FRAME, at
