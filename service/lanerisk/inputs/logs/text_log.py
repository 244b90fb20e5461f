"""The loop over the lines of a text log. A format supplies a kernel that reads one line:

    line(text, at, state, frame) -> (outcome, position)

numba caches by file, so each format also has an entry of its own, which hands that kernel to `scan_lines`.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lanerisk.inputs.frames import FRAME, Frames
from lanerisk.inputs.logs.scanning import IS_DAMAGED, IS_FRAME, IS_OTHER, LINE_FEED, Text, byte, skip_spaces
from lanerisk.inputs.recording import Recording
from lanerisk.jit.decorators import Record, inlined, new_record

_TALLY = np.dtype([(name, np.int64) for name in ("frames", "lines", "damaged", "first_damaged", "heading")])


def scan_blocks(
    recording: Recording,
    scan: Callable[[Text, Frames, Record, Record], None],
    state: Record = None,
    *,
    heading_lines: int = 0,
    tidy: Callable[[bytes], bytes] = lambda block: block,
) -> Iterator[Frames]:
    tally = new_record(_TALLY)
    tally.heading = heading_lines

    def frames_in(block: bytes) -> Frames:
        text = np.frombuffer(block, np.uint8)
        frames = np.empty(np.count_nonzero(text == LINE_FEED), FRAME)
        tally.frames = tally.damaged = 0
        scan(text, frames, tally, state)
        return frames[: tally.frames]

    for block in map(tidy, recording.line_blocks()):
        frames, line = frames_in(block), int(tally.lines)
        if tally.damaged:
            recording.lose_lines(int(tally.first_damaged), int(tally.damaged))
        if not len(frames):
            if recording.on_last_line and block[:1].isdigit():  # too little to tell a frame from an event
                recording.lose_lines(line)
        elif not recording.on_last_line or _content(frames_in(block[:-1] + b"1\n")) in ([], _content(frames)):
            yield frames
        else:  # one more digit makes another frame: 3 could be the start of 32
            recording.remark(f"its last line, {line}, has no line end, so it may be cut and is left out.")


def _content(frames: Frames) -> list[tuple[int, bytes]]:
    return [(frame["key"], frame["data"][: frame["length"]].tobytes()) for frame in frames]


@inlined
def scan_lines(
    line: Callable[[Text, int, Record, Record], tuple[int, int]],
    text: Text,
    frames: Frames,
    tally: Record,
    state: Record,
) -> None:
    at = 0
    while at < len(text):
        tally.lines += 1
        outcome, at = IS_OTHER, skip_spaces(text, at)
        if byte(text, at) != LINE_FEED and tally.lines > tally.heading:
            frame = frames[tally.frames]
            frame.key = frame.length = 0
            outcome, at = line(text, at, state, frame)
        tally.frames += outcome == IS_FRAME
        if outcome == IS_DAMAGED:
            if tally.damaged == 0:
                tally.first_damaged = tally.lines
            tally.damaged += 1
        while byte(text, at) != LINE_FEED:
            at += 1
        at += 1
