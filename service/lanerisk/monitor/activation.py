"""Whether the driver is keeping a lane, which is all that the model knows how to forecast."""

import numpy as np

from lanerisk.jit.decorators import Record, kernel
from lanerisk.monitor.tuning import (
    ACTIVE_FROM_MPS,
    ACTIVE_UNTIL_MPS,
    AFTER_ASTRIDE_S,
    AFTER_SIGNAL_S,
    ASTRIDE_M,
    BACK_M,
    LONGEST_SIGNAL_S,
    LOOK_AHEAD_S,
    SETTING_OFF_MPS,
    SHORTEST_CHANGE_S,
    STRAYING_M,
)
from lanerisk.samples import TurnSignal

ACTIVATION = np.dtype(
    [
        ("fast_enough", bool),
        ("signal", int),
        ("side", float),  # of the last signal; left is 1
        ("signal_since_s", float),
        ("signalled_until_s", float),
        ("is_crossing", bool),  # from reaching the signalled marking until the middle of a lane
        ("is_straying", bool),
        ("has_set_off", bool),  # towards the signalled side; until then the driver still keeps the lane
    ],
    align=True,
)


@kernel
def note_speed(activation: Record, speed_mps: float) -> None:
    activation.fast_enough = speed_mps >= (ACTIVE_UNTIL_MPS if activation.fast_enough else ACTIVE_FROM_MPS)


@kernel
def note_turn_signal(activation: Record, time_s: float, signal: int) -> None:
    if signal in (TurnSignal.LEFT.value, TurnSignal.RIGHT.value):
        if signal != activation.signal:
            activation.signal_since_s = time_s
            activation.side = 1.0 if signal == TurnSignal.LEFT.value else -1.0
        _prolong_change(
            activation, max(time_s + AFTER_SIGNAL_S, activation.signal_since_s + SHORTEST_CHANGE_S)
        )
    activation.signal = signal


@kernel
def note_course(
    activation: Record, time_s: float, offset_m: float, lateral_mps: float, width_m: float
) -> None:
    if time_s >= activation.signalled_until_s:
        activation.is_crossing = activation.is_straying = activation.has_set_off = False
        return
    towards_m, to_marking_m = activation.side * offset_m, width_m / 2 - abs(offset_m)
    if to_marking_m < ASTRIDE_M and not activation.is_straying:
        activation.is_crossing |= towards_m > 0 or activation.side * lateral_mps > 0
        _prolong_change(activation, time_s + AFTER_ASTRIDE_S)
    activation.is_crossing &= to_marking_m < BACK_M
    activation.has_set_off = activation.is_crossing or activation.side * lateral_mps > SETTING_OFF_MPS
    is_closing = activation.side * lateral_mps < 0 or activation.is_straying
    ahead_m = to_marking_m + LOOK_AHEAD_S * activation.side * lateral_mps
    is_near = towards_m < 0 and is_closing and ahead_m < (BACK_M if activation.is_straying else STRAYING_M)
    activation.is_straying = is_near and not activation.is_crossing


@kernel
def is_changing_lane(activation: Record, time_s: float) -> bool:
    return time_s < activation.signalled_until_s and not activation.is_straying


@kernel
def _prolong_change(activation: Record, until_s: float) -> None:
    latest_s = activation.signal_since_s + LONGEST_SIGNAL_S
    activation.signalled_until_s = max(activation.signalled_until_s, min(until_s, latest_s))
