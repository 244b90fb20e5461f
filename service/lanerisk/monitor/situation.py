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

SITUATION = np.dtype(
    [("fast_enough", bool), ("signal", int), ("signal_since_s", float), ("signalled_until_s", float)],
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
        _prolong_change(situation, max(time_s + AFTER_SIGNAL_S, situation.signal_since_s + SHORTEST_CHANGE_S))
    situation.signal = signal


@kernel
def note_offset(situation: Record, time_s: float, to_marking_m: float) -> None:
    if time_s < situation.signalled_until_s and to_marking_m < ASTRIDE_M:
        _prolong_change(situation, time_s + AFTER_ASTRIDE_S)


@kernel
def _prolong_change(situation: Record, until_s: float) -> None:
    latest_s = situation.signal_since_s + LONGEST_SIGNAL_S
    situation.signalled_until_s = max(situation.signalled_until_s, min(until_s, latest_s))
