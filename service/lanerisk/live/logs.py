"""Logs that neither flood the journal nor hold up a cycle when nobody reads them."""

import logging
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from lanerisk.background import BackgroundWorker

PERIOD_S = 60
MOST_PER_PERIOD = 5
_MOST_WAITING = 1000


@dataclass
class _Tally:
    since_s: float
    count: int = 0


class RateLimit(logging.Filter):
    """Lets each place in the code log a few lines a minute, and then says how many it left out."""

    def __init__(self) -> None:
        super().__init__()
        self._tallies: dict[tuple[str, int], _Tally] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        now_s = record.created
        tally = self._tallies.setdefault((record.pathname, record.lineno), _Tally(now_s))
        if abs(now_s - tally.since_s) >= PERIOD_S:  # the wall clock can step back
            if tally.count > MOST_PER_PERIOD:
                record.msg = f"{record.msg} ({tally.count - MOST_PER_PERIOD} like this were left out.)"
            tally.since_s, tally.count = now_s, 0
        tally.count += 1
        return tally.count <= MOST_PER_PERIOD


class _Background(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._lines: deque[str] = deque(maxlen=_MOST_WAITING)
        self.writing = BackgroundWorker("log", self._write)

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append(self.format(record))
        self.writing.ask()

    def _write(self) -> None:
        while self._lines:
            with suppress(OSError):  # not through sys.stderr, whose lock the exit would wait for
                os.write(2, f"{self._lines.popleft()}\n".encode(errors="replace"))


@contextmanager
def service_logs() -> Iterator[None]:
    root, handler = logging.getLogger(), _Background()
    handler.addFilter(RateLimit())
    # python-can would repeat, at each attempt to open a bus, the fault that its reader reports once.
    handler.addFilter(lambda record: record.name.partition(".")[0] != "can")
    earlier, root.handlers = root.handlers, [handler]
    try:
        yield
    finally:
        root.handlers = earlier
        handler.writing.finish()
