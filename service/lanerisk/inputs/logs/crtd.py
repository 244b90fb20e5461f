"""CRTD, as Open Vehicles (OVMS) and SavvyCAN write it. Records of any other type are comments or commands.

1.040000 2R11 100 40 1F    bus 2, which may be left out; R or T; an ID of 11 or 29 bits
"""

from collections.abc import Iterator

from lanerisk.inputs.frames import DATA_BYTES, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import IS_DAMAGED, IS_FRAME, IS_OTHER, LINE_FEED, MISSING, Text, byte
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, kernel

_R, _T = map(scan.spelling, "rt")


def read_crtd(recording: Recording) -> Iterator[Frames]:
    return scan_blocks(recording, _scan)


@entry
def _scan(text: Text, frames: Frames, tally: Record, state: None) -> None:
    scan_lines(_line, text, frames, tally, state)


@kernel
def _line(text: Text, at: int, _: None, frame: Record) -> tuple[int, int]:
    time_ns, at = scan.nanoseconds(text, at)
    if time_ns == MISSING or not scan.ends_word(text, at):
        return IS_DAMAGED, at
    bus, at = scan.integer(text, scan.skip_spaces(text, at), 10)
    if not (scan.starts_with(text, at, _R) or scan.starts_with(text, at, _T)):
        return (IS_DAMAGED if scan.ends_word(text, at) else IS_OTHER), at
    id_bits, at = scan.integer(text, at + 1, 10)
    if id_bits not in (11, 29):
        return IS_OTHER, at
    number, at = scan.integer(text, scan.skip_spaces(text, at), 16)
    if number == MISSING or not scan.ends_word(text, at):
        return IS_DAMAGED, at
    frame.time_s, frame.key = scan.seconds(time_ns), scan.frame_key(number, id_bits == 29)
    scan.number_bus(1 if bus == MISSING else bus, frame)
    length, at = 0, scan.skip_spaces(text, at)
    while byte(text, at) != LINE_FEED:
        value, at = scan.data_byte(text, at, 16)
        if value == MISSING or length == DATA_BYTES or not scan.ends_word(text, at):
            return IS_DAMAGED, at
        frame["data"][length] = value
        length, at = length + 1, scan.skip_spaces(text, at)
    frame.length = length
    return IS_FRAME, at
