"""Work that may block, such as writing to a disk, kept off the cycle's path."""

import threading
from collections.abc import Callable

_LONGEST_FINISH_S = 0.15


class BackgroundWorker:
    """Runs a function on a thread of its own when asked. Requests made meanwhile count as one."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._work = work
        self._asked = threading.Event()
        self._is_finishing = False
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def ask(self) -> None:
        self._asked.set()

    def finish(self, patience_s: float = _LONGEST_FINISH_S) -> bool:
        """Runs it a last time. False if that takes too long, as on a disk that hangs."""
        self._is_finishing = True
        self.ask()
        self._thread.join(patience_s)
        return not self._thread.is_alive()

    def _serve(self) -> None:
        is_last = False
        while not is_last:
            self._asked.wait()
            self._asked.clear()
            is_last = self._is_finishing
            self._work()
