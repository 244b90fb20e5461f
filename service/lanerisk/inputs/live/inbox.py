"""Hands what reader threads receive to the cycle, in order of time."""

import threading
import time
from collections import deque
from collections.abc import Callable

MOST_ARRIVALS = 100_000

WAIT_S = 0.1
"""How long a reader waits for input, and so how long stopping can take."""
_LONGEST_ABSENCE_S = 2.5 * WAIT_S
_HANDOVER_S = 0.02
"""For an adapter, or ZeroMQ's own thread, to pass on what it has held."""
_LONGEST_DRAIN_S = 0.5


class Inbox[Item]:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._arrivals: deque[tuple[float, Item]] = deque(maxlen=MOST_ARRIVALS)
        self._lock = threading.Condition(threading.Lock())
        self.dropped = 0
        """Arrivals that were lost, oldest first, because nobody took them."""

    def put(self, stamp: Callable[[float], Item]) -> None:
        # The clock is read under the lock, so nothing can arrive in a past that has been taken.
        with self._lock:
            now_s = self._clock()
            self.dropped += len(self._arrivals) == MOST_ARRIVALS
            self._arrivals.append((now_s, stamp(now_s)))
            self._lock.notify()

    def __len__(self) -> int:
        return len(self._arrivals)

    def wait(self, timeout_s: float) -> None:
        """Until something is there to take."""
        with self._lock:
            self._lock.wait_for(self.__len__, timeout_s)

    def take(self, until_s: float) -> list[Item]:
        arrivals, taken = self._arrivals, []
        with self._lock:
            while arrivals and arrivals[0][0] <= until_s:
                taken.append(arrivals.popleft()[1])
        return taken


class FreshReader[Item]:
    """Throws away what piled up while the process was paused. Stamped on arrival, it would pass for new."""

    def __init__(self, receive: Callable[[float], list[Item]], on_drop: Callable[[list[Item]], None]) -> None:
        self._receive, self._on_drop = receive, on_drop
        self._returned_s = time.monotonic()

    def receive(self) -> list[Item]:
        items = self._receive(WAIT_S)
        now_s = time.monotonic()
        if now_s - self._returned_s > _LONGEST_ABSENCE_S:
            self._on_drop(items)
            time.sleep(_HANDOVER_S)
            while time.monotonic() < now_s + _LONGEST_DRAIN_S and (items := self._receive(0)):
                self._on_drop(items)
            items, now_s = [], time.monotonic()
        self._returned_s = now_s
        return items
