"""Unix time at start plus monotonic time since, so that setting the wall clock changes nothing."""

import math
import time

from lanerisk.driver.dynamics import STEPS_PER_S


class Clock:
    def __init__(self) -> None:
        self._offset_ns = time.time_ns() - time.monotonic_ns()

    def now_s(self) -> float:
        """In whole microseconds, which a CAN log holds exactly."""
        return (time.monotonic_ns() + self._offset_ns) // 1000 / 1e6

    def next_cycle(self) -> int:
        return math.floor(self.now_s() * STEPS_PER_S) + 1

    def wait_for(self, cycle: int) -> int:
        """Returns the cycle that is due: this one or, if the process was held up, a later one."""
        # Strictly past the deadline, so that whatever arrives from now on belongs to a later cycle.
        while (now_s := self.now_s()) <= cycle / STEPS_PER_S:
            time.sleep(cycle / STEPS_PER_S - now_s)
        return max(cycle, math.floor((now_s - 1e-6) * STEPS_PER_S))
