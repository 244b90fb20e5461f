"""Whether the driver is keeping a lane, which is all that the model knows how to forecast."""

import numpy as np

from lanerisk.model.compiled import Record, kernel
from lanerisk.samples import TurnSignal

ACTIVE_FROM_MPS = 50 / 3.6 - 1e-3
ACTIVE_UNTIL_MPS = 45 / 3.6
LONGEST_SIGNAL_S = 10.0
"""A turn signal that stays on for longer has been forgotten."""
SHORTEST_CHANGE_S = 4.0
"""A lane change outlasts a brief tap of the lever."""
AFTER_SIGNAL_S = 2.0
ASTRIDE_M, AFTER_ASTRIDE_S = 0.8, 0.6
"""A signalled change goes on while the car's middle is this near to a marking."""
LOOK_AHEAD_S, STRAYING_M, BACK_M = 2.0, 1.0, 1.25
"""A signal excuses only its own side. It stops counting when the car's middle is on course to come this near
to the other marking, and counts again from the second distance."""

SITUATION = np.dtype(
    [
        ("fast_enough", bool),
        ("signal", int),
        ("side", float),  # of the last signal; left is 1
        ("signal_since_s", float),
        ("signalled_until_s", float),
        ("is_crossing", bool),  # from reaching the signalled marking until the middle of a lane
        ("is_straying", bool),
    ],
    align=True,
)


@kernel
def note_speed(situation: Record, speed_mps: float) -> None:
    situation.fast_enough = speed_mps >= (ACTIVE_UNTIL_MPS if situation.fast_enough else ACTIVE_FROM_MPS)


@kernel
def note_turn_signal(situation: Record, time_s: float, signal: int) -> None:
    if signal in (TurnSignal.LEFT.value, TurnSignal.RIGHT.value):
        if signal != situation.signal:
            situation.signal_since_s = time_s
            situation.side = 1.0 if signal == TurnSignal.LEFT.value else -1.0
        _prolong_change(situation, max(time_s + AFTER_SIGNAL_S, situation.signal_since_s + SHORTEST_CHANGE_S))
    situation.signal = signal


@kernel
def note_course(
    situation: Record, time_s: float, offset_m: float, lateral_mps: float, width_m: float
) -> None:
    if time_s >= situation.signalled_until_s:
        situation.is_crossing = situation.is_straying = False
        return
    towards_m, to_marking_m = situation.side * offset_m, width_m / 2 - abs(offset_m)
    if to_marking_m < ASTRIDE_M and not situation.is_straying:
        situation.is_crossing |= towards_m > 0 or situation.side * lateral_mps > 0
        _prolong_change(situation, time_s + AFTER_ASTRIDE_S)
    situation.is_crossing &= to_marking_m < BACK_M
    is_closing = situation.side * lateral_mps < 0 or situation.is_straying
    ahead_m = to_marking_m + LOOK_AHEAD_S * situation.side * lateral_mps
    is_near = towards_m < 0 and is_closing and ahead_m < (BACK_M if situation.is_straying else STRAYING_M)
    situation.is_straying = is_near and not situation.is_crossing


@kernel
def is_changing_lane(situation: Record, time_s: float) -> bool:
    return time_s < situation.signalled_until_s and not situation.is_straying


@kernel
def _prolong_change(situation: Record, until_s: float) -> None:
    latest_s = situation.signal_since_s + LONGEST_SIGNAL_S
    situation.signalled_until_s = max(situation.signalled_until_s, min(until_s, latest_s))
