"""Hands what reader threads receive to the cycle, in order of time."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")

MOST_ARRIVALS = 100_000


class Inbox(Generic[Item]):
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._arrivals: deque[tuple[float, Item]] = deque(maxlen=MOST_ARRIVALS)
        self._lock = threading.Lock()
        self.dropped = 0
        """Arrivals that were lost, oldest first, because nobody took them."""

    def put(self, stamp: Callable[[float], Item]) -> None:
        # The clock is read under the lock, so nothing can arrive in a past that has been taken.
        with self._lock:
            now_s = self._clock()
            self.dropped += len(self._arrivals) == MOST_ARRIVALS
            self._arrivals.append((now_s, stamp(now_s)))

    def take(self, until_s: float) -> list[Item]:
        arrivals, taken = self._arrivals, []
        with self._lock:
            while arrivals and arrivals[0][0] <= until_s:
                taken.append(arrivals.popleft()[1])
        return taken
