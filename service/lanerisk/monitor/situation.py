"""Whether the driver is keeping a lane, which is all that the model knows how to forecast."""

import numpy as np

from lanerisk.model.compiled import Record, kernel
from lanerisk.samples import TurnSignal

ACTIVE_FROM_MPS = 50 / 3.6 - 1e-3
ACTIVE_UNTIL_MPS = 45 / 3.6
LONGEST_SIGNAL_S = 10.0
"""A turn signal that stays on for longer has been forgotten."""
AFTER_SIGNAL_S = 2.5
"""A lane change often outlasts a brief tap of the lever."""

SITUATION = np.dtype(
    [("fast_enough", bool), ("signal", int), ("signal_since_s", float), ("signalled_until_s", float)],
    align=True,
)


@kernel
def note_speed(situation: Record, speed_mps: float) -> None:
    situation.fast_enough = speed_mps >= (ACTIVE_UNTIL_MPS if situation.fast_enough else ACTIVE_FROM_MPS)


@kernel
def note_turn_signal(situation: Record, time_s: float, signal: int) -> None:
    if signal != situation.signal:
        situation.signal, situation.signal_since_s = signal, time_s
    if signal in (TurnSignal.LEFT.value, TurnSignal.RIGHT.value):
        situation.signalled_until_s = min(
            time_s + AFTER_SIGNAL_S, situation.signal_since_s + LONGEST_SIGNAL_S
        )
