"""Counters for the engineer. docs/faults.md describes each."""

import bisect
import itertools
import logging
from pathlib import Path
from typing import Any

import msgspec

from lanerisk.background import BackgroundWorker
from lanerisk.errors import InputError
from lanerisk.inputs.live.sources import LiveInputs
from lanerisk.message import Risk
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import starting_with
from lanerisk.outputs.recorder import Recorder

VERSION = 1
# A power cut can leave zeros, which must not keep the service from starting.
COUNTERS = starting_with("a file of health counters", rb'\{\s*"version": \d+,\s*"time_s":|\0+$')
_EDGES_MS = [0.02 * 1.05**step for step in range(160)]

log = logging.getLogger(__name__)


class Durations:
    """Percentiles to within 5 %, in constant memory."""

    def __init__(self) -> None:
        self._counts = [0] * (len(_EDGES_MS) + 1)
        self._longest_ms = 0.0

    def add(self, duration_s: float) -> None:
        self._counts[bisect.bisect_left(_EDGES_MS, 1000 * duration_s)] += 1
        self._longest_ms = max(self._longest_ms, 1000 * duration_s)

    def summary_ms(self) -> dict[str, float]:
        totals, edges_ms = list(itertools.accumulate(self._counts)), [*_EDGES_MS, self._longest_ms]
        return {
            name: round(min(edges_ms[bisect.bisect_left(totals, share * totals[-1])], self._longest_ms), 3)
            for name, share in {"median": 0.5, "p99": 0.99, "p999": 0.999, "max": 1.0}.items()
        }


class Health:
    def __init__(self, inputs: LiveInputs, recorder: Recorder | None, path: Path | None) -> None:
        self._inputs, self._recorder, self._path = inputs, recorder, path
        self.cycles = self._missed_cycles = self._overruns = 0
        self._cycle_time, self._lateness = Durations(), Durations()
        self._risk: Risk | None = None
        self._can_write = True
        self._writing = BackgroundWorker("health", self._write) if path else None

    def note_cycle(self, risk: Risk, began_s: float, sent_s: float, missed: int) -> None:
        self._risk = risk
        self.cycles += 1
        self._cycle_time.add(sent_s - began_s)
        self._lateness.add(sent_s - risk.time_s)
        if missed:
            self._missed_cycles += missed
            self._overruns += 1
            log.warning("The process was held up, and missed %d of its cycles.", missed)

    def counters(self) -> dict[str, Any]:
        buses, sockets = self._inputs.health, self._inputs.sockets
        return {
            "version": VERSION,
            **{name: getattr(self._risk, name, None) for name in ("time_s", "status", "reasons")},
            "cycles": self.cycles,
            "missed_cycles": self._missed_cycles,
            "overruns": self._overruns,
            "frames": sum(bus.frames for bus in buses),
            "errors": sum(bus.errors for bus in buses) + sum(socket.refused for socket in sockets),
            "drops": self._inputs.dropped,
            "cycle_ms": self._cycle_time.summary_ms(),
            "lateness_ms": self._lateness.summary_ms(),
            "buses": buses,
            "recorder": self._recorder.state if self._recorder else None,
        }

    def line(self) -> str:
        counters = self.counters()
        reasons = f" ({', '.join(counters['reasons'])})" if counters["reasons"] else ""
        recorder = f"; recorder: {counters['recorder']}" if counters["recorder"] else ""
        return (
            "{status}{why}; {cycles} cycles, {missed_cycles} missed in {overruns} overruns; {frames} frames, "
            "{errors} errors, {drops} dropped; cycle {cycle_ms[median]} ms, at most {cycle_ms[max]} ms"
        ).format(why=reasons, **counters) + recorder

    def save(self) -> None:
        if self._writing:
            self._writing.ask()

    def close(self) -> None:
        if self._writing:
            self._writing.finish()
        if self.cycles:
            log.info("Stopped: %s.", self.line())

    def _write(self) -> None:
        try:
            with Outputs().text(self._path, COUNTERS) as file:
                print(msgspec.json.format(msgspec.json.encode(self.counters())).decode(), file=file)
        except (InputError, OSError) as error:
            if self._can_write:
                log.warning("The health counters are not being saved. %s", error)
            self._can_write = False
        else:
            self._can_write = True
