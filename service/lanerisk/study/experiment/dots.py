"""Lays out strips of dots, one for each participant, in percent of a plot's width."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_DOT_PERCENT = 2.5
_MOST_STEP_PX, _REACH_PX = 5.0, 12.0


class Axis(NamedTuple):
    ticks: list[float]
    decimals: int

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


class Dot(NamedTuple):
    participant: str
    value: float
    x_percent: float
    y_px: float


def axis_over(values: Iterable[float]) -> Axis:
    """It includes zero, and has at most six ticks, at round numbers."""
    every = [0.0, *values]
    low, high = min(every), max(every)
    high = high if high - low > 1e-9 else 1
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    steps = (power * factor for factor in (1, 2, 5, 10, 20))
    step = next(step for step in steps if math.ceil(high / step) - math.floor(low / step) <= 5)
    ticks = [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return Axis(ticks, max(0, -math.floor(math.log10(step) + 1e-9)))


def swarm(values: Mapping[str, float], axis: Axis) -> list[Dot]:
    """Dots that would hide each other are spread above and below the line."""
    columns = {name: round(axis.at(value) / _DOT_PERCENT) for name, value in values.items()}
    sizes, placed, dots = Counter(columns.values()), Counter[int](), []
    for name, column in columns.items():
        step_px = min(_MOST_STEP_PX, 2 * _REACH_PX / sizes[column])
        y_px = step_px * (placed[column] - (sizes[column] - 1) / 2)
        placed[column] += 1
        dots.append(Dot(name, values[name], axis.at(values[name]), round(y_px, 1)))
    return dots
