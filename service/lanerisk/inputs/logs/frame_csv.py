"""CAN frames in CSV, as python-can, SavvyCAN and cabana write them."""

import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from functools import lru_cache

from lanerisk.inputs.frames import (
    DATA_BYTES,
    ERROR,
    EXTENDED,
    ID_BITS,
    REMOTE,
    Frames,
    bus_label,
    key_by_size,
    pack_frame,
    unpack_frames,
)
from lanerisk.inputs.recording import Recording

_Row = tuple[float, int, bytes, bytes]
"""Time, key, bus label and data."""


def _python_can(cells: list[str]) -> _Row:
    time_s, number, extended, remote, error, length, text = cells
    data = a2b_base64(text)
    if remote == error == "0" and len(data) < int(length) <= 8:
        raise ValueError
    flags = EXTENDED * int(extended) | REMOTE * int(remote)
    return float(time_s), ERROR if int(error) else int(number, 16) & ID_BITS | flags, _bus("0"), data


def _savvycan(cells: list[str]) -> _Row:
    time_us, number, extended, _direction, bus, length, *digits = cells
    data = bytes.fromhex(" ".join(digits[: int(length)]))
    if len(data) < int(length):
        raise ValueError
    key = int(number, 16) & ID_BITS | EXTENDED * (extended.lower() in ("true", "1"))
    return int(time_us) / 1e6, key, _bus(bus), data


def _early_savvycan(cells: list[str]) -> _Row:
    return _savvycan([*cells[:3], "Rx", *cells[3:]])


def _cabana(cells: list[str]) -> _Row:
    time_s, number, bus, digits = cells
    return float(time_s), key_by_size(int(number, 0)), _bus(bus), bytes.fromhex(digits.removeprefix("0x"))


@lru_cache(256)
def _bus(number_from_zero: str) -> bytes:
    return bus_label(int(number_from_zero) + 1)


_DIALECTS: dict[str, Callable[[list[str]], _Row]] = {
    "timestamp,arbitration_id,extended,remote,error,dlc,data": _python_can,
    "time stamp,id,extended,dir,bus,len": _savvycan,
    "time stamp,id,extended,bus,len": _early_savvycan,
    "time,addr,bus,data": _cabana,
}
HEADER = re.compile(f"^({'|'.join(_DIALECTS)})", re.IGNORECASE | re.MULTILINE)


def read_frame_csv(recording: Recording) -> Iterator[Frames]:
    parse = _DIALECTS[HEADER.findall(recording.head())[0].lower()]
    line_number = 0
    for block in recording.line_blocks():
        packed = []
        for line in block.decode(errors="replace").split("\n")[:-1]:
            line_number += 1
            try:
                time_s, key, label, data = parse(line.strip().split(","))
                if not (abs(time_s) < 1e11 and len(data) <= DATA_BYTES and 0 <= key < 2**32):
                    raise ValueError
                packed.append(pack_frame(time_s, key, len(data), label, data))
            except ValueError:
                if line.strip(", \t\r") and not HEADER.match(line):
                    recording.lose_lines(line_number)
        if packed:
            yield unpack_frames(packed)
