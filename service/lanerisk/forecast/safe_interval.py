"""The values of one standard normal ξ for which a trajectory stays in its lane."""

import math
from typing import NamedTuple

from lanerisk.jit.algebra import greater, lesser
from lanerisk.jit.decorators import inlined
from lanerisk.jit.simd import Simd, filled, where_less

FAR = 8.0


class SafeInterval(NamedTuple):
    low: Simd
    high: Simd


class Tally(NamedTuple):
    """The safe interval of ξ, and the chance that has left it at each end and by the left marking."""

    safe: SafeInterval
    below: Simd
    above: Simd
    left: Simd


@inlined
def whole_line() -> SafeInterval:
    return SafeInterval(filled(-math.inf), filled(math.inf))


@inlined
def new_tally() -> Tally:
    return Tally(SafeInterval(filled(-FAR), filled(FAR)), filled(0.0), filled(0.0), filled(0.0))


@inlined
def narrow(safe: SafeInterval, offset_m: Simd, per_m: Simd, limit_m: Simd) -> SafeInterval:
    """Keeps the s with |offset + s / per_m| ≤ limit. The ends may cross."""
    at_left, at_right = (limit_m - offset_m) * per_m, (0.0 - limit_m - offset_m) * per_m
    return SafeInterval(
        greater(lesser(at_left, at_right), safe.low), lesser(greater(at_left, at_right), safe.high)
    )


@inlined
def count_losses(tally: Tally, safe: SafeInterval, offset_m: Simd, slope_m: Simd) -> Tally:
    """Books what the interval has lost since the last call, to the side where offset + slope·ξ now is.

    Calls are half a second apart: too short for a car to cross one marking and return past the centre.
    """
    high = _clamp(safe.high, tally.safe.low, tally.safe.high)
    low = _clamp(safe.low, tally.safe.low, high)
    below = greater(chance_above(0.0 - low), tally.below)
    above = greater(chance_above(high), tally.above)
    likeliest_below, likeliest_above = _clamp(0.0, tally.safe.low, low), _clamp(0.0, high, tally.safe.high)
    left = where_less(0.0, offset_m + slope_m * likeliest_below, below - tally.below, 0.0)
    left = left + where_less(0.0, offset_m + slope_m * likeliest_above, above - tally.above, 0.0)
    return Tally(SafeInterval(low, high), below, above, tally.left + left)


@inlined
def _clamp(x: Simd, low: Simd, high: Simd) -> Simd:
    return greater(lesser(x, high), low)


@inlined
def chance_above(x: Simd) -> Simd:
    """The normal tail within 1.5e-7, by arithmetic alone (Abramowitz and Stegun, 26.2.19)."""
    size = greater(x, 0.0 - x)
    series = filled(0.0)
    for coefficient in (5.3830e-6, 4.88906e-5, 3.80036e-5, 3.2776263e-3, 2.11410061e-2, 4.98673470e-2):
        series = (series + coefficient) * size
    power = 1.0 / (1.0 + series)
    for _ in range(4):
        power = power * power
    return where_less(x, 0.0, 1.0 - 0.5 * power, 0.5 * power)
