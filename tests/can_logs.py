"""Writes logs in each format, and reads them back as plain values."""

import can
import numpy as np

from lanerisk.inputs.frames import ERROR, EXTENDED, ID_BITS, REMOTE, bus_name
from lanerisk.inputs.logs.formats import read_log
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.inputs.recording import Recording
from lanerisk.playback.joining import read_drive
from lanerisk.samples import Quantity

START_S = 1_709_631_000.0


def write_log(path, messages):
    with can.Logger(path) as logger:
        for message in messages:
            logger(message)
    return path


def speed_frames(speeds_kmh, start_s=START_S, channel=0):
    return [
        can.Message(
            timestamp=start_s + 0.04 * index,
            arbitration_id=0x100,
            is_extended_id=False,
            data=round(speed * 100).to_bytes(2, "little"),
            channel=channel,
        )
        for index, speed in enumerate(speeds_kmh)
    ]


def data_frames(path):
    """Time, bus, ID, whether it is extended, and data."""
    return [
        (
            float(frame["time_s"]),
            bus_name(frame["bus"]),
            int(frame["key"]) & ID_BITS,
            bool(frame["key"] & EXTENDED),
            bytes(frame["data"][: frame["length"]]),
        )
        for frames in read_log(Recording(path))
        for frame in frames
        if not frame["key"] & (ERROR | REMOTE)
    ]


def samples_of(*paths, profile=None, bus=None):
    return np.concatenate(list(read_drive(paths, profile or load_profile([]), bus)))


def values_of(samples, quantity):
    return samples["value"][samples["quantity"] == quantity].tolist()


def speeds_kmh(*paths, **options):
    return [round(speed * 3.6, 6) for speed in values_of(samples_of(*paths, **options), Quantity.SPEED_MPS)]
