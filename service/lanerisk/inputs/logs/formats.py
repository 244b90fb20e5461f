"""Tells a log's format from its content, since loggers and people name files as they please."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from lanerisk.errors import InputError
from lanerisk.inputs.frames import ERROR, Frames
from lanerisk.inputs.logs import asc, blf, busmaster, candump, cl2000, crtd, frame_csv, mf4, trc
from lanerisk.inputs.recording import Recording

SUFFIXES = {".log", ".asc", ".blf", ".trc", ".mf4", ".crtd", ".csv", ".tsv"}

_Reader = Callable[[Recording], Iterator[Frames]]
_FORMATS: list[tuple[str | re.Pattern[str], _Reader]] = [
    (r"\ALOGG", blf.read_blf),
    (r"\A(MDF {5}|UnFinMF )", mf4.read_mf4),
    (r"(?m)^(?:[ \t]|\x1b\[[\d;]*m)*\(-?\d[-\d:., ]*\)\s+\S", candump.read_candump),
    (r"(?m)^\*\*\*(BUSMASTER|<Time>)|^[ \t]*(\d+:){3}\d+ +[RT]x ", busmaster.read_busmaster),
    (cl2000.SEPARATOR_LINE, cl2000.read_cl2000),
    (asc.BASE_LINE, asc.read_asc),
    (r"(?m)^;\$FILEVERSION|^[ \t]*\d+\) +\d", trc.read_trc),
    (frame_csv.HEADER, frame_csv.read_frame_csv),
    (r"(?m)^[ \t]*-?\d+\.\d+ +(\d+ +\w+|CANFD +\d+) +[RT]x ", asc.read_asc),
    (r"(?m)^[ \t]*\d+\.\d+ +\d*([RT](11|29)|CXX|CVR)\s", crtd.read_crtd),
]
_NEAR_MISSES = {
    r"\A\W*\Z": "it is empty. Check the recording.",
    r"\APK\x03\x04": "it is a workbook or a zip archive. Save it as CSV, or unpack it.",
    r"\A(PAR1|.MCAP0)": "Parquet and MCAP are written, but not read. Give the log, or the table as CSV.",
    r"\AGeneric File": "it is a CANedge log that is compressed or encrypted. Convert it to MF4 with "
    "CSS Electronics' mdf2finalized.",
    r"(?m)^\s*\S+ +(\x1b\S+ +)?[0-9A-F]{3,8} +[\[{]\w+[\]}]": "its frames have no times. "
    "Record with candump -l.",
    r"(?m)^BO_ \d": "it is a DBC file. Give it with --dbc.",
    r"(?i)speed_mps|_line_m|gaze": "this table has no time_s column. Add one, in seconds, or give a profile "
    "with a [time] table, which `lanerisk check FILE --out mine.toml` drafts.",
    "": "it is neither a signal table with a time_s column, nor a CAN log from candump, Vector (ASC, BLF), "
    "PCAN (TRC), MF4, BUSMASTER, CANedge, CL2000, CRTD, python-can, SavvyCAN or cabana. Convert it to one "
    "of those. A tracker's table needs a profile, which `lanerisk check FILE --out mine.toml` drafts.",
}


def read_log(recording: Recording) -> Iterator[Frames]:
    head, earlier = recording.head(), None
    if not (reader := _reader(head)):
        raise recording.fault(next(cause for sign, cause in _NEAR_MISSES.items() if re.search(sign, head)))
    for frames in reader(recording):
        if recording.on_last_line and earlier is not None and _is_shorter_than_before(frames[-1], earlier):
            recording.remark("its last line was cut short; everything before that was read.")
            continue
        recording.error_frames += int(np.count_nonzero(frames["key"] & ERROR))
        earlier = frames
        yield frames


def start_of_measurement(paths: Iterable[Path]) -> float | None:
    """That of the first log which states one. What is wrong with a file is left for reading it to say."""
    for recording in (Recording(path) for path in paths if path.is_file()):
        with suppress(InputError):
            reader = _reader(recording.head())
            if reader and reader in (blf.read_blf, mf4.read_mf4, trc.read_trc):
                next(reader(recording), None)
        if recording.start_s is not None:
            return recording.start_s
    return None


def is_log(path: Path) -> bool:
    """For a file whose ending, such as .txt, does not say."""
    return _reader(Recording(path).head()) is not None


def _reader(head: str) -> _Reader | None:
    return next((reader for pattern, reader in _FORMATS if re.search(pattern, head)), None)


def _is_shorter_than_before(frame: np.void, earlier: Frames) -> bool:
    """A line that is cut between two bytes can still look whole."""
    lengths = earlier["length"][earlier["key"] == frame["key"]]
    return len(lengths) > 0 and frame["length"] < lengths.min()
