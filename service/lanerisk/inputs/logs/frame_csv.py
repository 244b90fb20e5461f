"""CAN frames in CSV, as python-can, SavvyCAN, cabana and CANedge's tools write them."""

import re
from collections.abc import Iterator

import numpy as np

from lanerisk.inputs.csv_reader import find_header
from lanerisk.inputs.frames import Frames
from lanerisk.inputs.logs import cells
from lanerisk.inputs.logs import scanning as scan
from lanerisk.inputs.logs.scanning import IS_OTHER, Text
from lanerisk.inputs.logs.text_log import scan_blocks, scan_lines
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, entry, kernel, new_record

HEADER = (
    r"(?im)\b(arbitration_id|timestampepoch)\b"
    r"|^(?=.*\btime.stamp\b)(?=.*\bextended\b)|^(?=.*\baddr\b)(?=.*\bbus\b)(?=.*\bdata\b)"
)

_DIALECTS = {
    "python-can": {
        "timestamp": cells.SECONDS,
        "arbitration_id": cells.ID,
        "extended": cells.IS_EXTENDED,
        "remote": cells.IS_REMOTE,
        "error": cells.IS_ERROR,
        "dlc": cells.LENGTH,
        "data": cells.BASE64,
    },
    "SavvyCAN": {
        "time_stamp": cells.MICROSECONDS,
        "id": cells.HEX_ID,
        "extended": cells.IS_EXTENDED,
        "bus": cells.BUS_FROM_0,
        "len": cells.LENGTH,
        "d1": cells.HEX_CELLS,
    },
    "cabana": {"time": cells.SECONDS, "addr": cells.ID, "bus": cells.BUS_FROM_0, "data": cells.HEX},
    "CANedge": {
        "timestampepoch": cells.SECONDS,
        "buschannel": cells.BUS_FROM_1,
        "id": cells.HEX_ID,
        "ide": cells.IS_EXTENDED,
        "datalength": cells.LENGTH,
        "rtr": cells.IS_REMOTE,
        "databytes": cells.HEX,
    },
}
_OPTIONAL = {"rtr"}
_TIME = scan.spelling("time")
_ROUNDED_TIME = re.compile(r'^"?\d[.,]\d+E\+\d+', re.MULTILINE)


def read_frame_csv(recording: Recording) -> Iterator[Frames]:
    head = recording.head()
    header = find_header(head, {name for roles in _DIALECTS.values() for name in roles})
    tool, roles = max(_DIALECTS.items(), key=lambda dialect: len(dialect[1].keys() & set(header.names)))
    if missing := [name for name in roles if name not in header.names and name not in _OPTIONAL]:
        raise recording.fault(
            f"it lacks a column that {tool} writes for CAN frames: {missing[0]}. Give the original file."
        )
    byte_columns = [name for name in header.names if re.fullmatch(r"d\d+", name)]
    if ",".join(f"d{number + 1}" for number in range(len(byte_columns))) not in ",".join(header.names):
        raise recording.fault("its columns D1, D2 and so on are out of order. Give the original file.")
    if rounded := _ROUNDED_TIME.search(head):
        raise recording.fault(
            f"a spreadsheet has rounded its times, as to {rounded[0]}. Give the original file.",
            head.count("\n", 0, rounded.start()) + 1,
        )
    layout = new_record(np.dtype(cells.LAYOUT))
    cells.set_layout(layout, header.delimiter, [roles.get(name, cells.UNUSED) for name in header.names])
    return scan_blocks(
        recording, _scan, layout, heading_lines=header.line, tidy=cells.unquoting(header.delimiter)
    )


@entry
def _scan(text: Text, frames: Frames, tally: Record, layout: Record) -> None:
    scan_lines(_line, text, frames, tally, layout)


@kernel
def _line(text: Text, at: int, layout: Record, frame: Record) -> tuple[int, int]:
    if cells.is_note_or_empty(text, at, layout) or scan.starts_with(text, at, _TIME):
        return IS_OTHER, at
    return cells.read_cells(text, at, layout, frame)
