"""Moves the monitor's clock by the times of recorded samples."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.inputs.merge import SET_BACK_S
from lanerisk.message import Risk
from lanerisk.monitor.monitor import LONGEST_PAUSE_CYCLES, Monitor
from lanerisk.samples import SAMPLE, Samples

CYCLES_INTO_GAP = STEPS_PER_S
"""A long gap gets this many cycles, enough to show the inputs going stale. The rest of it is skipped."""
LONGEST_GAP_S = (LONGEST_PAUSE_CYCLES + CYCLES_INTO_GAP + 2) / STEPS_PER_S
BATCH_CYCLES = 1000
_BLOCK_SAMPLES = 1 << 16
TICK = -1
"""The quantity of a sample that only moves the clock."""


class SampleClock:
    """A cycle runs once a later sample has arrived, so cutting a recording short changes no Risk."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._waiting: Samples = np.empty(0, SAMPLE)
        self._cycle: int | None = None

    @property
    def next_cycle_s(self) -> float:
        return -math.inf if self._cycle is None else self._cycle / STEPS_PER_S

    def advance(self, samples: Samples) -> Iterator[list[Risk]]:
        """Runs the cycles that these samples make due, and keeps the samples that are left."""
        waiting, cycle = np.concatenate([self._waiting, samples], dtype=SAMPLE), self._cycle
        while len(waiting):
            if cycle is None:
                cycle = first_cycle_from(waiting["time_s"][0])
            clock_s, jump_s = _steady_clock(waiting["time_s"])
            reached = first_cycle_from(clock_s[-1]) + (CYCLES_INTO_GAP if jump_s > 0 else 0)
            while cycle < reached:
                count = min(reached - cycle, BATCH_CYCLES)
                end = clock_s.searchsorted((cycle + count - 1) / STEPS_PER_S, side="right")
                taken = waiting[:end]
                yield self._monitor.cycles(taken.compress(taken["quantity"] != TICK), cycle, count)
                waiting, clock_s, cycle = waiting[end:], clock_s[end:], cycle + count
            if not jump_s:
                break
            waiting, cycle = waiting[len(clock_s) :], None
        self._waiting, self._cycle = waiting, cycle


def replay(batches: Iterable[Samples], monitor: Monitor) -> Iterator[list[Risk]]:
    return chain.from_iterable(map(SampleClock(monitor).advance, batches))


def first_cycle_from(time_s: float) -> int:
    cycle = math.floor(time_s * STEPS_PER_S)
    return cycle if cycle / STEPS_PER_S >= time_s else cycle + 1


def stretches(samples: Samples) -> Iterator[Samples]:
    """Cuts them where the clock jumps."""
    while len(samples):
        length = 1
        for _, steps_s in clock_blocks(samples["time_s"]):
            jumps = _jumps(steps_s)
            length += jumps[0] if len(jumps) else len(steps_s)
            if len(jumps):
                break
        yield samples[:length]
        samples = samples[length:]


def clock_blocks(times_s: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The latest time so far at each sample, and the step from it to the next, without a copy of them all."""
    latest_s = -math.inf
    for start in range(0, len(times_s) - 1, _BLOCK_SAMPLES):
        block_s = times_s[start : start + _BLOCK_SAMPLES + 1]
        clock_s = np.maximum.accumulate(block_s[:-1]).clip(min=latest_s)
        latest_s = clock_s[-1]
        yield clock_s, block_s[1:] - clock_s


def _jumps(steps_s: np.ndarray) -> np.ndarray:
    return ((steps_s > LONGEST_GAP_S) | (steps_s < -SET_BACK_S)).nonzero()[0]


def _steady_clock(times_s: np.ndarray) -> tuple[np.ndarray, float]:
    """The latest time so far at each sample, up to the first jump; and that jump, or 0."""
    clock_s = np.maximum.accumulate(times_s)
    steps_s = times_s[1:] - clock_s[:-1]
    jumps = _jumps(steps_s)
    return (clock_s[: jumps[0] + 1], steps_s[jumps[0]]) if len(jumps) else (clock_s, 0.0)
