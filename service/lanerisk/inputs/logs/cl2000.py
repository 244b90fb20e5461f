"""CSS Electronics' CL1000, CL2000 and CL3000. The header gives the start, the separators and the columns.

05T093001040;0;100;401f    a time is the end of YYYYMMDDhhmmsskkk: with format 4, from the day on
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from lanerisk.inputs.frames import Frames
from lanerisk.inputs.logs import cells
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import DAY_NS, IS_DAMAGED, IS_FRAME, IS_OTHER, LINE_FEED, Text, byte
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, inlined, kernel, new_record

SEPARATOR_LINE = re.compile(r'^"?# Value separator: "+([\t -~])"', re.MULTILINE)

_ROLES = {"Type": cells.TYPE, "ID": cells.HEX_ID, "Length": cells.LENGTH, "Data": cells.HEX}
_STATE = np.dtype([*cells.LAYOUT, *((name, np.int64) for name in ("format", "year", "month", "time_ns"))])
_WITH_DAY, _WITH_MONTH, _WITH_YEAR = 4, 5, 6
_PERIODS_NS = 1_000_000_000, 60_000_000_000, 3_600_000_000_000, DAY_NS
"""After which the times of formats 0 to 3 repeat."""
_TIME = scan.spelling("time")


def read_cl2000(recording: Recording) -> Iterator[Frames]:
    head, state = recording.head().replace('"', ""), new_record(_STATE)
    separator = SEPARATOR_LINE.findall(recording.head())[0]
    start = re.search(r"^# Time: ((?:19[7-9]|20\d)\d{5}T\d{6})", head, re.MULTILINE)
    time_format = re.search(r"^# Time format: ([0-6])", head, re.MULTILINE)
    titles = re.search(r"^Timestamp.(.*\bID\b.*\bData\b.*)", head, re.MULTILINE)
    if not titles:
        raise recording.fault("it lacks Timestamp, ID or Data. Turn them on in the logger's CONFIG.INI.")
    try:
        moment = datetime.strptime(start[1] if start else "", "%Y%m%dT%H%M%S").replace(tzinfo=UTC)
        state.format = int(time_format[1] if time_format else "")
    except ValueError:
        raise recording.fault("its header lacks the start or the time format. Give the original.") from None
    state.year, state.month, state.time_ns = moment.year, moment.month, int(moment.timestamp()) * 10**9
    if state.format < 2:
        period = "minute" if state.format else "second"
        recording.remark(f"its times repeat every {period}, so a longer pause cannot be seen.")
    roles = [_ROLES.get(title.strip(), cells.UNUSED) for title in titles[1].split(separator)]
    cells.set_layout(state, separator, roles)
    heading_lines = head.count("\n", 0, titles.end()) + 1
    return scan_blocks(recording, _scan, state, heading_lines=heading_lines, tidy=cells.unquoting(separator))


@entry
def _scan(text: Text, frames: Frames, tally: Record, state: Record) -> None:
    scan_lines(_line, text, frames, tally, state)


@kernel
def _line(text: Text, at: int, state: Record, frame: Record) -> tuple[int, int]:
    if cells.is_note_or_empty(text, at, state) or scan.starts_with(text, at, _TIME):
        return IS_OTHER, at
    digits, missing = 0, 3 + 2 * state.format + 2 * (state.format == _WITH_YEAR)
    while missing and byte(text, at) != LINE_FEED:
        if scan.digit(text, at) < 10:
            digits, missing = digits * 10 + scan.digit(text, at), missing - 1
        at += 1
    if byte(text, at) != state.delimiter:
        return IS_DAMAGED, at
    outcome, at = cells.read_cells(text, at + 1, state, frame)
    if outcome == IS_FRAME:
        _advance(state, digits)
        frame.time_s = scan.seconds(state.time_ns)
    return outcome, at


@inlined
def _advance(state: Record, digits: int) -> None:
    """To the first time with these digits that is not well before the last."""
    time_ns = ((digits // 10**7 % 100 * 60 + digits // 10**5 % 100) * 60_000 + digits % 10**5) * 1_000_000
    if state.format < _WITH_DAY:
        period_ns = _PERIODS_NS[state.format]
        earliest_ns = state.time_ns - period_ns // 16
        state.time_ns = earliest_ns + (time_ns - earliest_ns) % period_ns
        return
    day, month, year = digits // 10**9 % 100, digits // 10**11 % 100, digits // 10**13
    for step in range(-1, 2):
        if state.format == _WITH_DAY:
            year, month = state.year, state.month + step
        elif state.format == _WITH_MONTH:
            year = state.year + step
        if scan.midnight_ns(year, month, day) + time_ns > state.time_ns - DAY_NS:
            break
    state.time_ns = scan.midnight_ns(year, month, day) + time_ns
    state.year, state.month = year, month
