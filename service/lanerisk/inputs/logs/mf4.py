"""ASAM MDF 4 bus logging, through asammdf, a block of records at a time."""

import io
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lanerisk.inputs.frames import (
    BUS_BYTES,
    DATA_BYTES,
    EXTENDED,
    FD_LENGTHS,
    FRAME,
    ID_BITS,
    LARGEST_STANDARD_ID,
    Frames,
)
from lanerisk.inputs.merge import merge
from lanerisk.inputs.recording import Recording

_BLOCK_RECORDS = 100_000
_FIELDS = "BusChannel", "ID", "IDE", "DLC", "DataLength", "DataBytes"
_VARIABLE_LENGTH = 1
_SUSPECT_ZEROS, _RESTORED_ZEROS = 16, 65_536
_LEAST_PRECEDENTS = 3
_LONGEST_TAIL_BYTES = 256
"""A record that was cut, and the few zeros that `Recording` lets pass."""


def read_mf4(recording: Recording) -> Iterator[Frames]:
    with open_mf4(recording) as (mdf, before_zeros):
        yield from _read_groups(mdf, recording, before_zeros)


@contextmanager
def open_mf4(recording: Recording) -> Iterator[tuple[Any, bytes | None]]:
    """asammdf's file and, if its last record may have lost bytes to zeros, the bytes just before those."""
    try:
        import asammdf
    except ImportError as error:
        raise recording.fault("reading MF4 needs the extra `mf4`. Install lanerisk with it.") from error
    # Its destructor prints a traceback for a file that failed to open. The others are closed below.
    asammdf.blocks.mdf_v4.MDF4.__del__ = lambda _: None
    # asammdf seeks, which gzip cannot, and mends an unfinished file by writing to it.
    with tempfile.NamedTemporaryFile(suffix=".mf4") as copy:
        copy.writelines(recording.blocks())
        size = copy.seek(0, io.SEEK_END)
        copy.seek(max(size - _LONGEST_TAIL_BYTES, 0))
        end = copy.read()
        has_zero_tail = not any(end[-_SUSPECT_ZEROS:]) or recording.is_cut
        if recording.is_cut:  # the first zeros of the tail may be the end of a record or block
            copy.write(bytes(_RESTORED_ZEROS))
        copy.flush()
        try:
            mdf = asammdf.MDF(copy.name, process_bus_logging=False)
        except Exception as error:  # it raises whatever the damage leads to
            remedy = "Copy it from the logger again, or try the repair tool of the logger's maker."
            raise recording.fault(f"this MF4 file is cut short or damaged. {remedy}") from error
        with mdf:
            recording.start_s = mdf.header.start_time.timestamp()
            is_unfinished = recording.head().startswith("UnFinMF")
            if is_unfinished and (unread := _unread_bytes(mdf.groups, size)) > _LONGEST_TAIL_BYTES:
                recording.remark(f"it is damaged: its last {unread:,} bytes could not be read.")
            yield mdf, end.rstrip(b"\0") if is_unfinished and has_zero_tail else None


def _unread_bytes(groups: list[Any], file_bytes: int) -> int:
    """A logger mixes all groups in one block up to the file's end. asammdf stops at damage without a word."""
    starts = {group.data_group.data_block_addr for group in groups}
    if len(starts) != 1 or not (id_bytes := groups[0].data_group.record_id_len):
        return 0
    unread = file_bytes - starts.pop()
    for group in groups:
        count = group.channel_group.cycles_nr * bool(group.channels)
        unread -= count * id_bytes + sum(block.original_size for block in group.get_data_blocks())
        for blocks in filter(None, group.signal_data):
            unread -= count * id_bytes + sum(block.original_size for block in blocks)
    return int(unread)


def _read_groups(mdf: Any, recording: Recording, before_zeros: bytes | None) -> Iterator[Frames]:
    streams, signals = {}, []
    for index, group in enumerate(mdf.groups):
        names = [channel.name for channel in group.channels]
        parts = {part for name in names for part in name.split(".")}
        if "CAN_DataFrame" in parts:
            places = {name.rpartition(".")[2]: place for place, name in enumerate(names)}
            frames = _read_group(mdf, index, places, recording)
            streams[str(index)] = (
                frames if before_zeros is None else _without_zeroed_end(frames, before_zeros)
            )
        elif "CAN_ErrorFrame" in parts:
            recording.error_frames += group.channel_group.cycles_nr
        elif group.channel_group.cycles_nr and not any(part.startswith(("CAN_", "LIN_")) for part in parts):
            signals += [name for place, name in enumerate(names) if place != mdf.masters_db.get(index)]
    if signals and not streams:
        raise recording.fault(
            f"it holds decoded signals, such as {signals[0]}, and no CAN frames. Signals need a profile of "
            "their own, with a [time] table. `lanerisk check FILE --out mine.toml` drafts one."
        )
    return merge(streams, math.inf)


def _read_group(mdf: Any, group: int, places: dict[str, int], recording: Recording) -> Iterator[Frames]:
    """Each field is read by itself: of a structure with a virtual channel, asammdf gives one record."""
    names, first_bus = [name for name in _FIELDS if name in places], 1
    first = 0
    try:
        count = _whole_records(mdf._mdf, group, places["DataBytes"])
        for first in range(0, count, _BLOCK_RECORDS):
            signals = mdf.select(
                [(None, group, places[name]) for name in names],
                record_offset=first,
                record_count=min(count - first, _BLOCK_RECORDS),
                copy_master=False,
                ignore_value2text_conversions=True,
            )
            fields = {name: signal.samples for name, signal in zip(names, signals, strict=True)}
            buses = fields.get("BusChannel", np.ones(len(signals[0]))).astype(int)
            if first == 0:
                first_bus = buses.min(initial=1)  # the standard counts from 1, and python-can from 0
            times_s = signals[0].timestamps + mdf.header.start_time.timestamp()
            yield _frames(fields, times_s, buses + 1 - first_bus)
    except Exception as error:
        recording.remark(f"it is damaged after {first:,} frames ({error}); those were read.")


def _whole_records(mdf: Any, index: int, place: int) -> int:
    """Data of variable length has records of its own, so a cut can leave the last frame without its data.

    asammdf then loses the whole block, or crashes on an offset that was zeroed.
    """
    group = mdf.groups[index]
    count = int(group.channel_group.cycles_nr)
    if not count or group.channels[place].channel_type != _VARIABLE_LENGTH:
        return count
    mdf.vlsd_max_length[index, group.channels[place].name] = DATA_BYTES  # or it would use every offset
    *before, last = mdf._get_scalar(
        group.channels[place], group, index, place, None, None, None, True, max(count - 2, 0), 2, False, True
    )[0].tolist()
    stored_bytes = sum(block.original_size for block in group.get_signal_data_blocks(place))
    return count if max(before, default=-1) < last < stored_bytes else count - 1


def _without_zeroed_end(batches: Iterator[Frames], before_zeros: bytes) -> Iterator[Frames]:
    """Nothing says where the records of an unfinished file end, so its last may be partly zeroed."""
    frames: Frames = np.empty(0, FRAME)
    for batch in batches:
        frames = np.concatenate([frames[-1:], batch[batch["length"] > 0]])
        if len(frames) > 1:
            yield frames[:-1]
    if len(frames) and _is_last_whole(frames, before_zeros):
        yield frames[-1:]


def _is_last_whole(frames: Frames, before_zeros: bytes) -> bool:
    """Zeros at its end are its own if the file goes on, or if its ID always has them after that start."""
    data = frames["data"][:, : frames[-1]["length"]]
    start = data[-1].tobytes().rstrip(b"\0")
    if data[-1, -1] or not before_zeros.endswith(start):
        return True
    is_alike = (frames["key"] == frames[-1]["key"]) & (data == data[-1])[:, : len(start)].all(axis=1)
    return bool(is_alike.sum() > _LEAST_PRECEDENTS and (data[is_alike] == data[-1]).all())


def _frames(fields: dict[str, Any], times_s: Any, buses: Any) -> Frames:
    numbers, data = fields["ID"].astype(np.uint32), fields["DataBytes"][:, :DATA_BYTES]
    is_extended = (fields.get("IDE", 0) != 0) | (numbers > LARGEST_STANDARD_ID)
    lengths = fields["DataLength"] if "DataLength" in fields else np.take(FD_LENGTHS, fields["DLC"])
    frames = np.zeros(len(numbers), FRAME)
    frames["time_s"] = times_s
    frames["key"] = numbers & ID_BITS | np.uint32(EXTENDED) * is_extended
    frames["length"] = np.minimum(lengths, data.shape[1])
    frames["data"][:, : data.shape[1]] = data
    channels, places = np.unique(buses, return_inverse=True)
    frames["bus"] = channels.astype(f"S{BUS_BYTES}").view(np.uint8).reshape(-1, BUS_BYTES)[places]
    return frames
