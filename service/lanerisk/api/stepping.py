"""`Monitor`: the service on the caller's clock."""

import math
from functools import lru_cache
from numbers import Real
from typing import Any, Unpack

import numpy as np

from lanerisk.api.arguments import Options, setup_for
from lanerisk.errors import InputError
from lanerisk.inputs.profile.values import (
    COLUMNS,
    INVALID,
    LATEST_TIME_S,
    MARKER,
    allowed,
    is_state,
    parse_value,
)
from lanerisk.inputs.text import did_you_mean
from lanerisk.message import Risk
from lanerisk.playback.sample_clock import TICK, SampleClock
from lanerisk.samples import SAMPLE, Quantity
from lanerisk.warning.own_policy import OwnPolicy, WarningPolicy

_NUMBERS = float, Real  # the first is far quicker to test for
_MEASURES = {name: int(quantity) for name, quantity in COLUMNS.items() if not is_state(quantity)}


class Monitor:
    """Takes samples one row at a time, as a simulator has them, and gives what `replay` would.

    `policy` warns in place of ours. `paths` fills each Risk's `path`.
    """

    def __init__(
        self, *, policy: WarningPolicy | None = None, paths: bool = False, **options: Unpack[Options]
    ) -> None:
        monitor = setup_for(Monitor.__init__, options).new_monitor(paths=paths)
        self._policy = None if policy is None else OwnPolicy(policy)
        monitor.warm_up()
        self._clock = SampleClock(monitor)
        self._waiting: list[tuple[float, int, float]] = []
        self._time_s = self._due_s = -math.inf
        self._latest: Risk | None = None
        self.new_risks: list[Risk] = []
        """One for each cycle that the last step ran."""

    def step(self, time_s: float, **signals: Any) -> Risk | None:
        """Takes a signal table's columns, runs the cycles before `time_s`, and returns the latest Risk.

        None, NaN and "" are no sample, and "nan" is an invalid one. It returns None before a drive's first
        cycle. A step that is refused changes nothing.
        """
        time_s = _seconds(time_s)
        self._waiting += _samples(time_s, signals) or [(time_s, TICK, 0.0)]
        self.new_risks = []
        if not self._time_s <= time_s <= self._due_s:
            samples, self._waiting = np.array(self._waiting, SAMPLE), []
            self.new_risks = [risk for risks in self._clock.advance(samples) for risk in risks]
            self._due_s = self._clock.next_cycle_s
            if self._policy:
                self._policy.apply(self.new_risks)
            self._latest = self.new_risks[-1] if self.new_risks else self._latest
            if self._latest and self._latest.time_s >= self._due_s:  # the clock was set back
                self._latest = None
        self._time_s = time_s
        return self._latest


def _seconds(time_s: Any) -> float:
    try:
        if abs(seconds := float(time_s)) < LATEST_TIME_S:
            return seconds
    except TypeError, ValueError:
        pass
    raise InputError(f"time_s cannot be {time_s!r}. Give a time in seconds, such as 12.34.")


def _samples(time_s: float, signals: dict[str, Any]) -> list[tuple[float, int, float]]:
    samples = []
    for name, value in signals.items():
        is_number = isinstance(value, _NUMBERS)
        if value is None or (is_number and value != value):
            if name not in COLUMNS:
                _parse(name, "")  # refuses an unknown name
        elif is_number and name in _MEASURES and not isinstance(value, bool):
            samples.append((time_s, _MEASURES[name], float(value) if math.isfinite(value) else math.nan))
        elif cells := _parse(name, str(value)):
            samples += [(time_s, *cell) for cell in cells]
    samples.sort()  # into a row's order, where a quality precedes its marking
    return samples


@lru_cache(1024)
def _parse(name: str, text: str) -> list[tuple[Quantity, float]]:
    if name not in COLUMNS and name not in (MARKER, INVALID):
        remedy = did_you_mean(name, COLUMNS) or f" Use {', '.join(COLUMNS)}."
        raise InputError(f"{name} is not a known signal.{remedy}")
    if name == MARKER or text.strip() in ("", "<NA>"):  # the last is how pandas prints its null
        return []
    if name == INVALID:
        return [cell for signal in text.split(";") for cell in _parse(signal, "nan")]
    try:
        return [(COLUMNS[name], parse_value(COLUMNS[name], text.strip()))]
    except ValueError:
        raise InputError(f"{name} cannot be {text!r}. Give {allowed(COLUMNS[name])}.") from None
