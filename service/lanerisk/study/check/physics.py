"""Compares the sensors in pairs, and says what a true pair would show."""

from typing import NamedTuple

from lanerisk.jit.decorators import Floats
from lanerisk.samples import Quantity
from lanerisk.study.check.comparison import Comparison, compare
from lanerisk.study.check.motion import LINES, Signals, accelerations, rate_of, smoothed
from lanerisk.vehicle import Vehicle

HEADING, CURVATURE = Quantity.HEADING_RAD, Quantity.CURVATURE_1PM
YAW_RATE, STEERING = Quantity.YAW_RATE_RADPS, Quantity.STEERING_RAD

NAMES = {
    Quantity.SPEED_MPS: "speed",
    Quantity.STEERING_RAD: "steering",
    Quantity.YAW_RATE_RADPS: "yaw rate",
    Quantity.LEFT_LINE_M: "the left marking",
    Quantity.RIGHT_LINE_M: "the right marking",
    Quantity.HEADING_RAD: "heading",
    Quantity.CURVATURE_1PM: "curvature",
}


class Pair(NamedTuple):
    first: Quantity
    second: Quantity
    smoothing_s: float
    is_jerk: bool
    """Compares the rates of change, in which zero errors and slow bends hardly show."""
    apart_from: tuple[Quantity, ...]
    """The first of these that is there accounts for the difference between lane and car."""
    least_correlation: float
    scale: tuple[float, float]
    lag_s: tuple[float, float] | None

    def __str__(self) -> str:
        return f"{'lane offset' if self.first == LINES else NAMES[self.first]} against {NAMES[self.second]}"


class Evidence(NamedTuple):
    pair: Pair
    comparison: Comparison | None

    @property
    def is_telling(self) -> bool:
        if self.comparison is None:
            return False
        _, lowest, highest = self.comparison.correlation
        return max(lowest, -highest) >= self.pair.least_correlation


def pairs_for(vehicle: Vehicle) -> list[Pair]:
    # Understeer takes up to half of the turn at speed, and tyres take time to build their force.
    low, high = (0.4, 1.3) if vehicle.steering_gain_1pm else (0.25, 1.8)
    lane = HEADING, LINES
    return [
        Pair(YAW_RATE, STEERING, 0.4, True, (), 0.5, (low, high), (-0.08, 0.17)),
        Pair(LINES, HEADING, 0.6, False, (), 0.5, (0.8, 1.25), (-0.1, 0.1)),
        Pair(HEADING, YAW_RATE, 0.45, True, (CURVATURE,), 0.3, (0.7, 1.5), (-0.08, 0.1)),
        Pair(LINES, YAW_RATE, 0.55, True, (CURVATURE,), 0.3, (0.6, 1.7), (-0.1, 0.12)),
        Pair(HEADING, STEERING, 0.45, True, (CURVATURE,), 0.3, (low, high), (-0.08, 0.3)),
        Pair(LINES, STEERING, 0.55, True, (CURVATURE,), 0.3, (low, high), (-0.1, 0.3)),
        # A camera sees a bend before the car reaches it, so no lag is wrong.
        Pair(YAW_RATE, CURVATURE, 2.0, False, lane, 0.6, (0.7, 1.4), None),
        Pair(STEERING, CURVATURE, 2.0, False, lane, 0.6, (1 / high, 1 / low), None),
    ]


def gather_evidence(signals: Signals, vehicle: Vehicle) -> list[Evidence]:
    accounts = accelerations(signals, vehicle)

    def filtered(quantity: Quantity, pair: Pair) -> Floats:
        values = smoothed(accounts[quantity], pair.smoothing_s)
        return rate_of(values) if pair.is_jerk else values

    evidence = []
    for pair in pairs_for(vehicle):
        if pair.first in accounts and pair.second in accounts:
            common = next((filtered(other, pair) for other in pair.apart_from if other in accounts), None)
            evidence.append(
                Evidence(pair, compare(filtered(pair.first, pair), filtered(pair.second, pair), common))
            )
    return evidence
