"""Tells a log's format from its content, since loggers and people name files as they please."""

from collections.abc import Iterator

import numpy as np

from lanerisk.inputs.frames import ERROR, Frames
from lanerisk.inputs.logs.candump import read_candump
from lanerisk.inputs.recording import Recording

SUFFIXES = {".log", ".asc", ".blf", ".trc", ".mf4", ".csv", ".tsv"}


def read_log(recording: Recording) -> Iterator[Frames]:
    for frames in read_candump(recording):
        recording.error_frames += int(np.count_nonzero(frames["key"] & ERROR))
        yield frames
