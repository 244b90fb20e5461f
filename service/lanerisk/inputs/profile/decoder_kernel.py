"""The compiled loops that turn frames and rows into samples, and the tables that steer them."""

import numpy as np
from numpy.typing import NDArray

from lanerisk.inputs.frames import BUS_BYTES, Frames
from lanerisk.inputs.profile.formula import evaluate
from lanerisk.jit.decorators import Record, entry, inlined
from lanerisk.samples import Samples

NONE = -1
_PDU_HEADER_BYTES = 4


def _integers(names: str) -> list[tuple[str, type]]:
    return [(name, np.int64) for name in names.split()]


MESSAGE = np.dtype(
    [
        *_integers("key mask first_field end_field first_output end_output"),
        ("bus", np.uint8, BUS_BYTES),  # empty for any
        # Who sent it first, and who else did. Two senders cannot both be believed, so neither is.
        *_integers("frames short_frames sender rival"),
        ("sender_bus", np.uint8, BUS_BYTES),
        ("rival_bus", np.uint8, BUS_BYTES),
    ]
)
FIELD = np.dtype(
    _integers("reading first_bit length big_endian signed floating pdu_id multiplexer first_page last_page")
)
OUTPUT = np.dtype(_integers("quantity trigger counter first_step end_step"))


@entry
def decode(
    frames: Frames,
    first_number: int,
    messages: NDArray[np.void],
    fields: NDArray[np.void],
    outputs: NDArray[np.void],
    steps: NDArray[np.void],
    readings: NDArray[np.void],
    stack: NDArray[np.float64],
    samples: Samples,
) -> int:
    """Fills `samples`, which has room for the most that these frames can give, and returns how many."""
    count = 0
    for index in range(len(frames)):
        frame, number = frames[index], first_number + index
        for message in messages:
            if frame.key & message.mask != message.key or not _admit(message, frame):
                continue
            for field in fields[message.first_field : message.end_field]:
                message.short_frames += not _read(field, frame, number, readings)
            own = outputs[message.first_output : message.end_output]
            count += _emit(own, steps, readings, number, frame.time_s, stack, samples[count:])
    return count


@entry
def decode_rows(
    times_s: NDArray[np.float64],
    cells: NDArray[np.float64],
    first_number: int,
    outputs: NDArray[np.void],
    steps: NDArray[np.void],
    readings: NDArray[np.void],
    stack: NDArray[np.float64],
    samples: Samples,
) -> int:
    """As `decode`, with a row of cells for a frame. Column k is signal k, and an infinite cell is absent."""
    count = 0
    for row in range(len(times_s)):
        for column in range(len(readings)):
            if not np.isinf(cells[row, column]):
                _note(readings[column], cells[row, column], times_s[row], first_number + row)
        count += _emit(outputs, steps, readings, first_number + row, times_s[row], stack, samples[count:])
    return count


@inlined
def _emit(
    outputs: NDArray[np.void],
    steps: NDArray[np.void],
    readings: NDArray[np.void],
    number: int,
    time_s: float,
    stack: NDArray[np.float64],
    samples: Samples,
) -> int:
    count, made = 0, NONE
    for output in outputs:
        if output.quantity != made and _is_due(output, number, readings):
            value = evaluate(steps[output.first_step : output.end_step], readings, time_s, stack)
            sample = samples[count]
            sample.time_s, sample.quantity = time_s, output.quantity
            sample.value = value + 0.0 if np.isfinite(value) else np.nan  # + 0.0 turns -0 into 0
            made = output.quantity
            count += 1
    return count


@inlined
def _note(latest: Record, raw: float, time_s: float, number: int) -> None:
    latest.changed = raw != latest.raw
    latest.raw, latest.time_s, latest.frame = raw, time_s, number


@inlined
def _admit(message: Record, frame: Record) -> bool:
    if message.bus[0] and not _same(message.bus, frame.bus):
        return False
    sender = frame.key & 0xFF  # the source address, where a J1939 mask lets it vary
    if message.frames == 0:
        message.sender = sender
        _copy(frame.bus, message.sender_bus)
    elif sender != message.sender or not _same(message.sender_bus, frame.bus):
        message.rival = sender
        _copy(frame.bus, message.rival_bus)
    message.frames += 1
    return message.rival == NONE


@inlined
def _read(field: Record, frame: Record, number: int, readings: NDArray[np.void]) -> bool:
    """Updates the field's reading if this frame is of its page. False if the frame is too short for it."""
    if field.multiplexer != NONE:
        multiplexer = readings[field.multiplexer]
        if multiplexer.frame != number or not field.first_page <= multiplexer.raw <= field.last_page:
            return True
    start, end = _payload(field.pdu_id, frame)
    if start == NONE:
        return True
    latest = readings[field.reading]
    if field.first_bit + field.length > 8 * (end - start):
        latest.raw = np.nan
        return False
    _note(latest, _raw(field, frame["data"], start), frame.time_s, number)
    return True


@inlined
def _payload(pdu_id: int, frame: Record) -> tuple[int, int]:
    """The span of the frame's bytes, or of the last PDU with this ID in a container with short headers."""
    length = np.int64(frame.length).item()  # signed, like NONE
    if pdu_id == NONE:
        return 0, length
    found_start, found_end, end = NONE, NONE, 0
    while end + _PDU_HEADER_BYTES <= length:
        header = 0
        for index in range(end, end + _PDU_HEADER_BYTES):
            header = header << 8 | np.int64(frame["data"][index]).item()
        start = end + _PDU_HEADER_BYTES
        end = start + (header & 0xFF)
        if header >> 8 == pdu_id:
            found_start, found_end = start, min(end, length)
    return found_start, found_end


@inlined
def _raw(field: Record, data: NDArray[np.uint8], start: int) -> float:
    bits = 0
    for place in range(field.length):  # most significant first
        if field.big_endian:
            position = (field.first_bit + place) ^ 7
        else:
            position = field.first_bit + field.length - 1 - place
        bits = bits << 1 | np.int64(data[start + (position >> 3)]) >> (position & 7) & 1
    if field.floating:
        return (
            np.float64(np.int32(bits).view(np.float32))
            if field.length == 32
            else np.int64(bits).view(np.float64)
        )
    spare = 64 - field.length
    return float(bits << spare >> spare) if field.signed else float(np.uint64(bits))


@inlined
def _is_due(output: Record, number: int, readings: NDArray[np.void]) -> bool:
    """A frame whose rolling counter has not moved is an old one again, so a frozen sender goes stale."""
    if readings[output.trigger].frame != number:
        return False
    return output.counter == NONE or (
        readings[output.counter].frame == number and readings[output.counter].changed
    )


@inlined
def _same(left: NDArray[np.uint8], right: NDArray[np.uint8]) -> bool:
    difference = 0
    for index in range(BUS_BYTES):
        difference |= left[index] ^ right[index]
    return difference == 0


@inlined
def _copy(source: NDArray[np.uint8], target: NDArray[np.uint8]) -> None:
    for index in range(BUS_BYTES):
        target[index] = source[index]
