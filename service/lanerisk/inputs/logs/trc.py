"""PEAK's PCAN trace files, versions 1.0 to 3.0. Each version is an order of columns."""

import re
from collections.abc import Iterator

import numpy as np

from lanerisk.inputs.frames import DATA_BYTES, ERROR, FD_LENGTHS, ID_BITS, REMOTE, Frames
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import IS_DAMAGED, IS_FRAME, IS_OTHER, LINE_FEED, MISSING, Text, byte
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, inlined, kernel, new_record

# PEAK's letters: Offset in ms, Type, Bus, ID, L for a DLC or l for a length, and Data. The rest are skipped.
_OFFSET, _TYPE, _BUS, _ID, _DLC, _LENGTH, _DATA = b"OTBILlD"
_OLD_COLUMNS = {"1.0": "NOIlD", "1.1": "NOTIlD", "1.2": "NOBTIlD", "1.3": "NOBTIRlD", "2.0": "NOTIdlD"}
_LAYOUT = np.dtype([("start_ns", np.int64), ("count", np.int64), ("columns", np.uint8, 32)])
_DAYS_BEFORE_1970 = 25_569
_COMMENT = ord(";")
_DATA_TYPES = tuple(map(scan.spelling, ("dt", "fd", "fb", "fe", "bi", "rx", "tx")))
_RR, _ER, _RTR = map(scan.spelling, ("rr", "er", "rtr"))


def read_trc(recording: Recording) -> Iterator[Frames]:
    settings = dict(re.findall(r"^;\$(\w+)=([\w.,]+)", recording.head(), re.MULTILINE))
    letters = settings.get("COLUMNS", "").replace(",", "") or _OLD_COLUMNS.get(
        settings.get("FILEVERSION", "1.0")
    )
    if not letters or not re.fullmatch("(?a)(?=.{4,32}$)\\w*O\\w*I\\w*[Ll]\\w*D", letters):
        raise recording.fault("its header does not list the columns. Save it again with PCAN-View.")
    start = re.fullmatch(r"\d+([.,]\d+)?", settings.get("STARTTIME", ""))
    start_s = round((float(start[0].replace(",", ".")) - _DAYS_BEFORE_1970) * 86_400, 3) if start else 0.0
    recording.start_s = max(start_s, 0)
    layout = new_record(_LAYOUT)
    layout.start_ns, layout.count = round(max(start_s, 0) * 1000) * 1_000_000, len(letters)
    layout.columns[: len(letters)] = list(letters.encode())
    return scan_blocks(recording, _scan, layout)


@entry
def _scan(text: Text, frames: Frames, tally: Record, layout: Record) -> None:
    scan_lines(_line, text, frames, tally, layout)


@kernel
def _line(text: Text, at: int, layout: Record, frame: Record) -> tuple[int, int]:
    if byte(text, at) == _COMMENT:
        return IS_OTHER, at
    scan.number_bus(1, frame)
    for index in range(layout.count - 1):
        outcome = _column(text, at, layout.columns[index], layout.start_ns, frame)
        if outcome != IS_FRAME or frame.key == ERROR:
            return outcome, at
        at = scan.skip_word(text, at)
    if frame.key & REMOTE or scan.starts_with(text, at, _RTR):
        frame.key, frame.length = frame.key | REMOTE, 0
    return scan.read_spaced_bytes(text, at, 16, frame)


@inlined
def _column(text: Text, at: int, column: int, start_ns: int, frame: Record) -> int:
    if byte(text, at) == LINE_FEED:
        return IS_DAMAGED
    if column == _OFFSET:
        offset_ps, _ = scan.nanoseconds(text, at)  # since the text is in milliseconds
        whole_ms, end = scan.integer(text, at, 10)
        if whole_ms >= 0 and scan.ends_word(text, end):  # as in version 1.0
            offset_ps = whole_ms * 1_000_000_000
        frame.time_s = scan.seconds(start_ns + offset_ps // 1000)
        return IS_DAMAGED if offset_ps == MISSING else IS_FRAME
    if column == _TYPE:
        return _type(text, at, frame)
    if column == _BUS:
        scan.read_bus(text, at, frame)
    elif column == _ID:
        number, end = scan.integer(text, at, 16)
        if not 0 <= number <= ID_BITS:
            return IS_DAMAGED if number == MISSING else IS_OTHER  # FFFFFFFF is a change of bus state
        frame.key |= scan.frame_key(number, end - at > 4)
    elif column in (_DLC, _LENGTH):
        length, _ = scan.integer(text, at, 10)
        if not 0 <= length <= (DATA_BYTES if column == _LENGTH else 15):
            return IS_DAMAGED
        frame.length = length if column == _LENGTH else FD_LENGTHS[length]
    return IS_FRAME


@inlined
def _type(text: Text, at: int, frame: Record) -> int:
    for name in _DATA_TYPES:
        if scan.starts_with(text, at, name):
            return IS_FRAME
    frame.key = REMOTE * scan.starts_with(text, at, _RR) | ERROR * scan.starts_with(text, at, _ER)
    return IS_FRAME if frame.key else IS_OTHER
