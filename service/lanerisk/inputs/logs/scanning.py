"""What the compiled readers of text logs share.

Their text always ends in a line feed, at which every function here stops, so none checks a bound.
A function that reads a value returns it with the position after it; a value that is not there is MISSING.
"""

import numpy as np
from numpy.typing import NDArray

from lanerisk.inputs.frames import BUS_BYTES, DATA_BYTES, EXTENDED, ID_BITS, LARGEST_STANDARD_ID
from lanerisk.jit.decorators import Record, inlined, kernel

type Text = NDArray[np.uint8]

MISSING = -(2**62)
LINE_FEED, SPACE, MINUS, POINT, COMMA, ZERO = b"\n -.,0"
IS_FRAME, IS_OTHER, IS_DAMAGED = range(3)

DAY_NS = 86_400_000_000_000

_X = ord("x")
_DIGITS = np.array(
    [int(chr(c), 16) if chr(c) in "0123456789abcdefABCDEF" else 99 for c in range(256)], np.uint8
)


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


@inlined
def prefixed_integer(text: Text, at: int, base: int) -> tuple[int, int]:
    """Hexadecimal after 0x, and otherwise in `base`."""
    has_prefix = byte(text, at) == ZERO and byte(text, at + 1) | 0x20 == _X
    return integer(text, at + 2 * has_prefix, 16 if has_prefix else base)


@inlined
def frame_key(number: int, is_extended: bool) -> int:
    """Some tools leave out the mark of an ID that can only be extended."""
    return number & ID_BITS | EXTENDED * (is_extended or number > LARGEST_STANDARD_ID)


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


@inlined
def midnight_ns(year: int, month: int, day: int) -> int:
    """Since 1970. No log says its zone, so all count as UTC. Month 13 is the next January."""
    years, month = divmod(year * 12 + month - 3, 12)  # years that begin in March have their leap day last
    return (365 * years + years // 4 + (153 * month + 2) // 5 + day - 719_484) * DAY_NS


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
    for index in range(2 if channel > 99 else 1 if channel > 9 else 0, -1, -1):
        frame.bus[index] = ZERO + channel % 10
        channel //= 10


@inlined
def data_byte(text: Text, at: int, base: int) -> tuple[int, int]:
    """With or without its leading zeros."""
    if base == 16:
        high = digit(text, at)
        if high < 16 and digit(text, at + 1) < 16:
            return high << 4 | digit(text, at + 1), at + 2
        return (high, at + 1) if high < 16 else (MISSING, at)
    value, end = integer(text, at, base)
    return (value if value <= 0xFF and (base == 2 or end - at <= 3) else MISSING), end


@kernel
def read_spaced_bytes(text: Text, at: int, base: int, frame: Record) -> tuple[int, int]:
    """Reads `frame.length` bytes, and returns the line's outcome."""
    for index in range(frame.length):
        value, at = data_byte(text, skip_spaces(text, at), base)
        if value == MISSING or not ends_word(text, at):
            return IS_DAMAGED, at
        frame["data"][index] = value
    return IS_FRAME, at


@inlined
def read_packed_bytes(text: Text, at: int, frame: Record) -> tuple[int, int]:
    """Reads pairs of hexadecimal digits, and returns their number."""
    length = 0
    while digit(text, at) < 16 and digit(text, at + 1) < 16 and length < DATA_BYTES:
        frame["data"][length] = digit(text, at) << 4 | digit(text, at + 1)
        length, at = length + 1, at + 2
    return length, at
