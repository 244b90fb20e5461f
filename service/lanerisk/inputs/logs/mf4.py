"""ASAM MDF 4 bus logging, through asammdf, a block of records at a time."""

import math
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from lanerisk.inputs.frames import (
    BUS_BYTES,
    DATA_BYTES,
    EXTENDED,
    FRAME,
    ID_BITS,
    LARGEST_STANDARD_ID,
    Frames,
)
from lanerisk.inputs.merge import merge
from lanerisk.inputs.recording import Recording

_BLOCK_RECORDS = 100_000


def read_mf4(recording: Recording) -> Iterator[Frames]:
    try:
        import asammdf
    except ImportError as error:
        raise recording.fault("reading MF4 needs the extra `mf4`. Install lanerisk with it.") from error
    # Its destructor prints a traceback for a file that failed to open. The others are closed below.
    asammdf.blocks.mdf_v4.MDF4.__del__ = lambda _: None
    if recording.head().startswith("UnFinMF"):
        recording.remark("the logger never closed it, so its end may be missing; the rest was read.")
    # asammdf seeks, which gzip cannot, and mends an unfinished file by writing to it.
    with tempfile.NamedTemporaryFile(suffix=".mf4") as copy:
        copy.writelines(recording.blocks())
        copy.flush()
        try:
            mdf = asammdf.MDF(copy.name, process_bus_logging=False)
        except Exception as error:  # it raises whatever the damage leads to
            remedy = "Copy it from the logger again, or try the repair tool of the logger's maker."
            raise recording.fault(f"this MF4 file is cut short or damaged. {remedy}") from error
        with mdf:
            for group, _ in mdf.channels_db.get("CAN_ErrorFrame", ()):
                recording.error_frames += mdf.groups[group].channel_group.cycles_nr
            groups = [group for group, _ in mdf.channels_db.get("CAN_DataFrame", ())]
            yield from merge({str(group): _read_group(mdf, group, recording) for group in groups}, math.inf)


def _read_group(mdf: Any, group: int, recording: Recording) -> Iterator[Frames]:
    first_bus = 1
    for first in range(0, mdf.groups[group].channel_group.cycles_nr, _BLOCK_RECORDS):
        try:
            block = mdf.get(
                "CAN_DataFrame", group, record_offset=first, record_count=_BLOCK_RECORDS, raw=True
            )
            fields = {name.rpartition(".")[2]: block.samples[name] for name in block.samples.dtype.names}
            buses = fields.get("BusChannel", np.ones(len(block.samples), int)).astype(int)
            if first == 0:
                first_bus = buses.min(initial=1)  # the standard counts from 1, and python-can from 0
            times_s = block.timestamps + mdf.header.start_time.timestamp()
            frames = _frames(fields, times_s, buses + 1 - first_bus)
        except Exception as error:
            recording.remark(f"it is damaged after {first:,} frames ({error}); those were read.")
            return
        yield frames


def _frames(fields: dict[str, Any], times_s: Any, buses: Any) -> Frames:
    numbers, data = fields["ID"].astype(np.uint32), fields["DataBytes"][:, :DATA_BYTES]
    is_extended = (fields.get("IDE", 0) != 0) | (numbers > LARGEST_STANDARD_ID)
    frames = np.zeros(len(numbers), FRAME)
    frames["time_s"] = times_s
    frames["key"] = numbers & ID_BITS | np.uint32(EXTENDED) * is_extended
    frames["length"] = np.minimum(fields["DataLength"], data.shape[1])
    frames["data"][:, : data.shape[1]] = data
    channels, places = np.unique(buses, return_inverse=True)
    frames["bus"] = channels.astype(f"S{BUS_BYTES}").view(np.uint8).reshape(-1, BUS_BYTES)[places]
    return frames
