"""Finds a sensor that keeps one value while the others show motion that it should show too."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lanerisk.jit.decorators import Floats
from lanerisk.samples import Quantity, Samples
from lanerisk.study.check.motion import (
    GRID_S,
    LINES,
    MARKINGS,
    SPEED_POWER,
    Signals,
    accelerations,
    lateral_speeds,
    smoothed,
    steering_gain_1pm,
)
from lanerisk.study.check.physics import CURVATURE, HEADING, NAMES, STEERING, YAW_RATE
from lanerisk.vehicle import Vehicle

SLOWEST_MPS = 8.0
SHORTEST_S, SHORTEST_SHOWN_S = 3.0, 1.5
WEAVE_MPS, WEAVE_MPS2, BEND_MPS2 = 0.07, 0.06, 0.3
"""Swings of lateral speed and acceleration that any useful sensor shows, and that noise does not."""
PARTIAL_MARGIN = 2.5
"""A sensor that moves at other times is accused only of missing this many times as much."""
FEWEST_STEPS = 3
"""Of the sensor's resolution, for a marking in a second. A coarse one rightly stands still through less."""


class Stuck(NamedTuple):
    quantity: Quantity
    is_throughout: bool
    seen: str


class _Witness(NamedTuple):
    sensors: tuple[Quantity, ...]
    motion: Floats
    """In m/s for a marking or heading, else in m/s²."""
    least_swing: float
    is_direct: bool = True
    """If not, a bend could explain some stretch of it, though not a whole drive."""


def find_stuck(signals: Signals, samples: Samples, vehicle: Vehicle) -> Iterator[Stuck]:
    if (speed := signals.get(Quantity.SPEED_MPS)) is None:
        return
    is_driving = np.abs(speed) >= SLOWEST_MPS
    # A camera that sees no lane may hold its heading and curvature.
    markings = [signals[side] for side in MARKINGS if side in signals]
    has_lane = np.isfinite(markings).any(axis=0) if markings else is_driving
    for quantity, witnesses in _witnesses(signals, vehicle).items():
        counts = is_driving & (has_lane | (quantity in (STEERING, YAW_RATE)))
        moments = np.flatnonzero(counts & np.isfinite(signals[quantity]))
        stretches = np.split(moments, np.flatnonzero(np.diff(signals[quantity][moments])) + 1)
        is_throughout = len(stretches) == 1
        if not is_throughout:
            witnesses = [witness for witness in witnesses if witness.is_direct]
        step = _resolution(samples, quantity) * (steering_gain_1pm(vehicle) if quantity == STEERING else 1)
        for stretch in sorted(stretches, key=len, reverse=True):
            if len(stretch) * GRID_S < SHORTEST_S:
                break
            unseen = FEWEST_STEPS * step * np.abs(speed[stretch]).max() ** SPEED_POWER.get(quantity, 0)
            margin, unseen = (1, 0) if is_throughout else (PARTIAL_MARGIN, unseen)
            if shown := _shown_by(witnesses, signals, stretch, margin, unseen):
                yield Stuck(quantity, is_throughout, _text(quantity, signals, stretch, is_throughout, shown))
                break


def _witnesses(signals: Signals, vehicle: Vehicle) -> dict[Quantity, list[_Witness]]:
    speeds = {one: smoothed(speed, 0.5) for one, speed in lateral_speeds(signals).items()}
    accounts = {one: smoothed(account, 0.6) for one, account in accelerations(signals, vehicle).items()}
    lane = [one for one in (HEADING, LINES) if one in accounts]
    car = [one for one in (YAW_RATE, STEERING) if one in accounts]
    bend, knows_bend = accounts.get(CURVATURE, 0), CURVATURE in accounts

    found = {}
    for suspect in speeds:
        found[suspect] = [_Witness((one,), speeds[one], WEAVE_MPS) for one in speeds if one != suspect]
        found[suspect] += [_Witness((one,), accounts[one] - bend, WEAVE_MPS2, False) for one in car]
    for suspect in car:
        found[suspect] = [_Witness((one,), accounts[one], WEAVE_MPS2) for one in car if one != suspect]
        found[suspect] += [_Witness((one,), accounts[one] + bend, WEAVE_MPS2, knows_bend) for one in lane]
    if knows_bend:
        found[CURVATURE] = [
            _Witness((one, other), smoothed(accounts[one] - accounts[other], 1.0), BEND_MPS2)
            for one in car
            for other in lane
        ]
    return found


def _shown_by(
    witnesses: list[_Witness], signals: Signals, stretch: np.ndarray, margin: float, unseen: float
) -> list[Quantity]:
    """The sensors that show too much motion for that stretch, if most of those that can tell agree."""
    votes: dict[bool, list[tuple[Quantity, bool]]] = {True: [], False: []}
    for sensors, motion, least_swing, is_direct in witnesses:
        known = stretch[np.isfinite(motion[stretch])]
        if len(known) * GRID_S >= SHORTEST_SHOWN_S and all(_moves(one, signals, known) for one in sensors):
            swing = np.ptp(np.quantile(motion[known], [0.03, 0.97]))
            votes[is_direct].append((sensors[0], swing > max(margin * least_swing, unseen)))
    cast = votes[True] or votes[False]
    shown = [sensor for sensor, has_swung in cast if has_swung]
    return [*dict.fromkeys(shown)] if 2 * len(shown) > len(cast) else []


def _moves(quantity: Quantity, signals: Signals, moments: np.ndarray) -> bool:
    """One that stands still through the second half may be stuck as well, and has no vote."""
    members = [signals[one] for one in (MARKINGS if quantity == LINES else [quantity]) if one in signals]
    return any((np.abs(np.diff(member[moments[len(moments) // 2 :]])) > 0).any() for member in members)


def _resolution(samples: Samples, quantity: Quantity) -> float:
    steps = np.abs(np.diff(samples["value"][samples["quantity"] == quantity]))
    return float(steps[steps > 0].min(initial=np.inf))


def _text(
    quantity: Quantity, signals: Signals, stretch: np.ndarray, is_throughout: bool, shown: list[Quantity]
) -> str:
    value = f"{signals[quantity][stretch[0]]:.3g}"
    held = (
        f"never changes from {value}"
        if is_throughout
        else f"stays at {value} for {len(stretch) * GRID_S:.0f} s"
    )
    motion = "a bend" if quantity == CURVATURE else "the car weaving"
    others = " and ".join(NAMES[one] for one in shown)
    return f"{NAMES[quantity]} is stuck: it {held}, while {others} show{'s' * (len(shown) == 1)} {motion}"
