"""Tells left from right by the turn signal. Physics cannot: its mirror image agrees with itself too."""

import numpy as np
from scipy.ndimage import find_objects, label, maximum_filter1d

from lanerisk.samples import Quantity, TurnSignal
from lanerisk.study.check.motion import GRID_S, MARKINGS, Signals, lateral_speeds

AROUND_S = 3.0
"""A lane change can start before its signal, and outlast it."""
LEAST_MOVE_M = 2.0
FEWEST_CHANGES, LEAST_SHARE = 2, 0.8


def signalled_side(signals: Signals) -> int:
    """1 if the car changes lane towards its turn signal, -1 if away from it, and 0 if that cannot be told."""
    markings = {side: signals[side] for side in MARKINGS if side in signals}
    if Quantity.TURN_SIGNAL not in signals or not (speeds := lateral_speeds(markings)):
        return 0
    moves_m = np.nan_to_num(np.mean([*speeds.values()], axis=0)) * GRID_S
    towards_m = []
    for state, sign in (TurnSignal.LEFT, 1), (TurnSignal.RIGHT, -1):
        is_near = maximum_filter1d(signals[Quantity.TURN_SIGNAL] == state, round(2 * AROUND_S / GRID_S))
        towards_m += [sign * moves_m[period].sum() for period in find_objects(label(is_near)[0])]
    sides = [np.sign(move_m) for move_m in towards_m if abs(move_m) > LEAST_MOVE_M]
    fewest = max(FEWEST_CHANGES, LEAST_SHARE * len(sides))
    return next((side for side in (1, -1) if sides.count(side) >= fewest), 0)
