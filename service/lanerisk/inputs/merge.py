"""Interleaves streams of frames or of samples by time, in bounded memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lanerisk.errors import InputError

type Batch = NDArray[np.void]

SET_BACK_S = 2.0
"""A step back of more means that the clock was set, and the drive starts afresh."""


class ClockError(InputError):
    """Files that should play side by side are not on one clock."""


def apart(spans_s: dict[str, tuple[float, float]]) -> str:
    spans = " but ".join(f"{name} spans {start:.3f} to {end:.3f} s" for name, (start, end) in spans_s.items())
    return (
        f"{spans}. Joined files must be on one clock, in seconds: shift one with offset_s under [time] in "
        "its profile, which `lanerisk check` finds from a signal or marker that both hold."
    )


class _Stream:
    def __init__(self, name: str, batches: Iterator[Batch]) -> None:
        self.name = name
        self._batches = (batch for batch in batches if len(batch))
        self.latest_s = -np.inf
        self.order_s: NDArray[np.float64] = np.empty(0)
        self.refill()
        self.start_s = self.order_s[0] if len(self.batch) else np.inf

    def refill(self) -> None:
        self.batch = next(self._batches, np.empty(0, np.void))
        if len(self.batch):
            # Ordering by the latest time so far keeps a stream's own order where its clock steps back.
            self.order_s = np.maximum.accumulate(np.maximum(self.batch["time_s"], self.latest_s))
            self.latest_s = self.order_s[-1]

    def span_s(self) -> tuple[float, float]:
        """Reads the rest to find it."""
        while len(self.batch):
            self.refill()
        return self.start_s, self.latest_s

    def take(self, until_s: float) -> tuple[Batch, NDArray[np.float64]]:
        end = np.searchsorted(self.order_s, until_s, side="right")
        taken = self.batch[:end], self.order_s[:end]
        self.batch, self.order_s = self.batch[end:], self.order_s[end:]
        if not len(self.batch):
            self.refill()
        return taken


def merge(named_batches: dict[str, Iterator[Batch]], longest_wait_s: float = 60) -> Iterator[Batch]:
    """Streams that lie further apart than `longest_wait_s` are taken to be on different clocks."""
    if len(named_batches) == 1:
        yield from next(iter(named_batches.values()))
        return
    streams = [stream for named in named_batches.items() if len((stream := _Stream(*named)).batch)]
    while streams:
        until_s = min(stream.latest_s for stream in streams)
        batches, orders_s = zip(*(stream.take(until_s) for stream in streams), strict=True)
        for ended in [stream for stream in streams if not len(stream.batch)]:
            streams.remove(ended)
            if streams and min(stream.start_s for stream in streams) > ended.latest_s + longest_wait_s:
                raise ClockError(apart({stream.name: stream.span_s() for stream in (ended, streams[0])}))
        yield np.concatenate(batches)[np.argsort(np.concatenate(orders_s), kind="stable")]
