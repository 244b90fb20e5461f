"""Finds wrong signs, scales and delays, and the corrections that would mend them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lanerisk.driver.policy import FASTEST_MPS
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.units import units_of
from lanerisk.jit.decorators import Floats
from lanerisk.samples import Quantity
from lanerisk.study.check.blame import Clue, explain, explain_signs
from lanerisk.study.check.motion import (
    GRID_S,
    LINES,
    MARKINGS,
    SLOWEST_MPS,
    SPEED_POWER,
    Signals,
    accelerations,
    smoothed,
)
from lanerisk.study.check.physics import (
    CURVATURE,
    HEADING,
    NAMES,
    STEERING,
    YAW_RATE,
    Evidence,
    gather_evidence,
)

SPEED = Quantity.SPEED_MPS
SHORTEST_S = 10.0
ONE_SIDED = 0.9
"""The share of the time for which a value must have one sign."""
USUAL_TOP_SPEED_MPS = 24.0
LANE_WIDTH_M = 2.0, 3.5, 6.5
"""The narrowest, the usual and the widest."""
LARGEST_SIDE_RATIO = 8.0
"""Between the usual distances of the two markings."""
SWAY_MPS2 = 0.001, 0.3, 6.0
"""The least, usual and most sideways acceleration that a car reaches for a tenth of the time."""
CORRECTING_LAG_S = 0.06
"""Drivers steer against drift that the car's sensors never felt, which makes the lane seem this late."""

_SUSPECTS = HEADING, STEERING, YAW_RATE, CURVATURE, LINES


class Correction(NamedTuple):
    quantities: tuple[Quantity, ...]
    factor: float = 1.0
    delay_s: float = 0.0
    """To be added to the profile's."""
    is_mirrored: bool = False
    """The markings lie on their own sides, but move the wrong way."""


class Fault(NamedTuple):
    seen: list[str]
    remedies: list[list[Correction]]
    """Any one of these would explain it. The likeliest is first."""


def find_faults(signals: Signals, profile: Profile) -> tuple[list[Fault], list[Evidence]]:
    faults = [*_wrong_sides(signals), *_unlike_sides(signals)]
    for fault in faults:  # so that one fault is not reported twice
        for quantities, factor, *_ in fault.remedies[0]:
            signals = signals | {quantity: signals[quantity] * factor for quantity in quantities}
    evidence = gather_evidence(signals, profile.vehicle)
    telling = [one for one in evidence if one.is_telling]
    faults += [*_wrong_signs(telling, signals), *_wrong_scales(telling, signals, profile)]
    return [*faults, *_wrong_delays(telling, signals, profile)], evidence


def shows_side(signals: Signals, marking: Quantity) -> bool:
    """The recording has enough of this marking, on one side, to tell its sign."""
    values = _while_moving(signals.get(marking), signals)
    return values is not None and bool(max(np.mean(values < 0), np.mean(values > 0)) > ONE_SIDED)


def _wrong_sides(signals: Signals) -> Iterator[Fault]:
    for quantity, sign in ((SPEED, 1), (Quantity.LEFT_LINE_M, 1), (Quantity.RIGHT_LINE_M, -1)):
        values = _while_moving(signals.get(quantity), signals)
        if values is not None and np.mean(sign * values < 0) > ONE_SIDED:
            seen = f"{NAMES[quantity]} is about {np.median(values):+.3g}"
            yield Fault([f"{seen}, but forward and left count as positive"], [[Correction((quantity,), -1)]])


def _unlike_sides(signals: Signals) -> Iterator[Fault]:
    distances = {
        side: float(np.median(np.abs(values)))
        for side in MARKINGS
        if (values := _while_moving(signals.get(side), signals)) is not None
    }
    if len(distances) == 2 and 0 < LARGEST_SIDE_RATIO * min(distances.values()) < max(distances.values()):
        errors = {side: math.log(2 * distance / LANE_WIDTH_M[1]) for side, distance in distances.items()}
        side = max(errors, key=lambda side: abs(errors[side]))
        error = min(_usual_scale_errors(side), key=lambda usual: abs(usual - errors[side]))
        seen = " but ".join(
            f"{NAMES[side]} is about {metres:.3g} m away" for side, metres in distances.items()
        )
        yield Fault([seen], [[Correction((side,), math.exp(-error))]])


def _wrong_signs(telling: list[Evidence], signals: Signals) -> Iterator[Fault]:
    is_flipped = {pair: found.correlation.value < 0 for pair, found in telling if found}
    if any(is_flipped.values()):
        flips = {frozenset((pair.first, pair.second)): flipped for pair, flipped in is_flipped.items()}
        yield Fault(
            [f"{pair}: they move in opposite directions" for pair in is_flipped if is_flipped[pair]],
            [
                [Correction(_members(one, signals), -1, is_mirrored=one == LINES) for one in sorted(group)]
                for group in sorted(explain_signs(flips, _SUSPECTS), key=lambda group: LINES in group)
            ],
        )


def _wrong_scales(telling: list[Evidence], signals: Signals, profile: Profile) -> Iterator[Fault]:
    clues = [*_ranges(signals), *_sways(signals, profile)]
    for pair, found in telling:
        assert found
        weights = {pair.first: 1, pair.second: -1, SPEED: SPEED_POWER[pair.first] - SPEED_POWER[pair.second]}
        (low, high), scale = pair.scale, found.scale
        text = f"{pair}: the first is {scale.value:.3g} times the second, not {low:.2g} to {high:.2g}"
        bounds = scale.value / math.sqrt(low * high), scale.lowest / high, scale.highest / low
        clues.append(_scale_clue(weights, bounds, text))
    if "lane_width" in profile.tables and "lane_offset" in profile.tables:
        # The width then has a signal of its own, and says nothing of the offset's scale.
        for clue in [clue for clue in clues if clue.weights == {LINES: 1}]:
            clues.remove(clue)
            place = profile.tables["lane_width"].place("unit")
            yield from [] if clue.holds({}) else [Fault([f"{clue.text}; see [lane_width] in {place}"], [])]
    if seen := [clue.text for clue in clues if not clue.holds({})]:
        remedies = [
            [Correction(_members(one, signals), math.exp(-error)) for one, error in errors.items()]
            for errors in explain(clues, (SPEED, *_SUSPECTS), _usual_scale_errors, {})
        ]
        yield Fault(seen, remedies)


def _ranges(signals: Signals) -> Iterator[Clue]:
    if (speeds := _while_moving(signals.get(SPEED), signals)) is not None:
        top = float(np.quantile(np.abs(speeds), 0.95))
        bounds = top / USUAL_TOP_SPEED_MPS, top / FASTEST_MPS, top / SLOWEST_MPS
        yield _scale_clue({SPEED: 1}, bounds, f"speed reaches {top:.0f} m/s, which is {top * 3.6:.0f} km/h")
    distances = [np.abs(signals[side]) for side in MARKINGS if side in signals]
    widths = _while_moving(2 * np.mean(distances, axis=0), signals) if distances else None
    if widths is not None and (width := float(np.median(widths))) > 0:
        narrowest, usual, widest = LANE_WIDTH_M
        slack = 1.0 if len(distances) == 2 else 1.5  # a car may keep to one side
        bounds = width / usual, width / widest / slack, width / narrowest * slack
        yield _scale_clue({LINES: 1}, bounds, f"the markings make the lane {width:.3g} m wide")


def _sways(signals: Signals, profile: Profile) -> Iterator[Clue]:
    least, usual, most = SWAY_MPS2
    for quantity, account in accelerations(signals, profile.vehicle).items():
        values = _while_moving(smoothed(account, 0.5), signals)
        if quantity != LINES and values is not None and np.ptp(signals[quantity][np.isfinite(account)]) > 0:
            sway = max(float(np.quantile(np.abs(values - np.median(values)), 0.9)), least)
            text = f"{NAMES[quantity]} implies a sideways acceleration of {sway:.3g} m/s²"
            weights = {quantity: 1, SPEED: SPEED_POWER[quantity]}
            yield _scale_clue(weights, (sway / usual, sway / most, sway / least), text)


def _scale_clue(weights: dict[Quantity, int], ratios: tuple[float, float, float], text: str) -> Clue:
    value, lowest, highest = map(math.log, ratios)
    return Clue(weights, value, lowest, highest, text)


def _usual_scale_errors(quantity: Quantity) -> list[float]:
    """One unit taken for another, or a polynomial's C2 taken for the curvature."""
    dimension = next(kind.dimension for kind in TABLES.values() if quantity in kind.quantities)
    sizes = [size for unit, size in units_of(dimension).items() if "mrad" not in unit]
    ratios = {one / other for one in sizes for other in sizes if one != other}
    return [math.log(ratio) for ratio in sorted(ratios | ({0.5, 2} if quantity == CURVATURE else set()))]


def _wrong_delays(telling: list[Evidence], signals: Signals, profile: Profile) -> Iterator[Fault]:
    clues = []
    for pair, found in telling:
        if found and pair.lag_s:
            (low, high), lag = pair.lag_s, found.lag_s
            text = f"{pair}: the first is {abs(lag.value):.2f} s {'late' if lag.value > 0 else 'early'}"
            bounds_s = (
                lag.value - CORRECTING_LAG_S * bool(pair.apart_from),
                lag.lowest - high,
                lag.highest - low,
            )
            clues.append(Clue({pair.first: 1, pair.second: -1}, *bounds_s, text))
    if seen := [clue.text for clue in clues if not clue.holds({})]:
        least_s = {one: -profile.vehicle.delay_s.get(one, 0) - GRID_S for one in _SUSPECTS}
        remedies = [
            [Correction(_members(one, signals), delay_s=error_s) for one, error_s in errors.items()]
            for errors in explain(clues, _SUSPECTS, lambda _: (), least_s)
        ]
        yield Fault(seen, remedies)


def _members(quantity: Quantity, signals: Signals) -> tuple[Quantity, ...]:
    return tuple(side for side in MARKINGS if side in signals) if quantity == LINES else (quantity,)


def _while_moving(values: Floats | None, signals: Signals) -> Floats | None:
    if values is None or SPEED not in signals:
        return None
    known = values[np.isfinite(values) & (np.abs(signals[SPEED]) >= SLOWEST_MPS)]
    return known if len(known) * GRID_S >= SHORTEST_S else None
