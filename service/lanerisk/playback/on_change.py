"""States that a table gives only when they change, such as glances coded from video."""

from collections.abc import Iterable, Iterator

import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.inputs.profile.values import is_state
from lanerisk.samples import SAMPLE, Gaze, Quantity, Samples

TELLING_SAMPLES = 1000
"""How a column is written is told from its first samples."""
LONGEST_FILLED_GAP_S = 2.0
"""Where the whole drive is silent for longer, so are its states."""

_STATES = [quantity for quantity in Quantity if is_state(quantity)]
_FAST_S, _SLOW_S = 0.3, 1.5


def is_sampled(own: Samples) -> bool:
    """A sensor repeats its state or keeps a rate, so that its silence means loss. A coder does neither."""
    steps_s, repeats = np.diff(own["time_s"]), own["value"][1:] == own["value"][:-1]
    if not (steps_s > 0).any():
        return False
    period_s = np.median(steps_s[steps_s > 0])
    keeps_rate = len(own) >= 10 and np.mean(np.abs(steps_s / period_s - 1) < 0.25) > 0.75
    return bool(
        np.mean(repeats & (steps_s <= _FAST_S)) > 0.2
        or (keeps_rate and period_s <= _FAST_S)
        or (repeats.mean() > 2 / 3 and (keeps_rate or period_s <= _SLOW_S))
    )


def is_on_change(quantity: Quantity, own: Samples) -> bool:
    """A list of events without the state between them, such as glances away alone, cannot be held."""
    resting = Gaze.ROAD if quantity == Quantity.GAZE else 0
    return is_state(quantity) and resting in own["value"] and not is_sampled(own)


def tag_changes(table: Iterable[Samples], are_all_changes: bool = False) -> Iterator[Samples]:
    """Writes `~quantity` on each sample that holds until the next, which `hold` undoes after merging."""
    first = dict.fromkeys(_STATES, np.empty(0, SAMPLE))
    held: set[Quantity] = set()
    for batch in table:
        tagged = batch.copy()
        for quantity in _STATES:
            is_own = batch["quantity"] == quantity
            if len(first[quantity]) < TELLING_SAMPLES and is_own.any():
                first[quantity] = np.concatenate([first[quantity], batch[is_own]])[:TELLING_SAMPLES]
                (held.add if is_on_change(quantity, first[quantity]) else held.discard)(quantity)
            if are_all_changes or quantity in held:
                tagged["quantity"][is_own] = ~quantity
        yield tagged


def hold(drive: Iterable[Samples]) -> Iterator[Samples]:
    """Repeats each tagged sample in every cycle, until its quantity's next sample or the drive's end."""
    latest = np.zeros(len(_STATES), SAMPLE)
    last_s = clock_s = np.nan
    for batch in filter(len, drive):
        times_s = batch["time_s"]
        if not (batch["quantity"] < 0).any() and not (latest["quantity"] < 0).any():
            last_s = clock_s = times_s[-1]
            yield batch
            continue
        before, ticks_s, clock_s = _ticks(times_s, last_s, clock_s)
        last_s, places, repeats = times_s[-1], [], []
        for index, quantity in enumerate(_STATES):
            rows = np.flatnonzero(np.isin(batch["quantity"], [quantity, ~quantity]))
            own = np.concatenate([latest[index : index + 1], batch[rows]])
            latest[index], current = own[-1], own[np.searchsorted(rows, before)]
            is_held = (current["quantity"] < 0) & (current["time_s"] != ticks_s)
            current["time_s"] = ticks_s
            places.append(before[is_held])
            repeats.append(current[is_held])
        place, repeated = np.concatenate(places), np.concatenate(repeats)
        order = np.argsort(repeated["time_s"], kind="stable")
        filled = np.insert(batch, place[order], repeated[order])
        filled["quantity"] = np.maximum(filled["quantity"], ~filled["quantity"])
        yield filled


def _ticks(times_s: np.ndarray, last_s: float, clock_s: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The cycles that pass in a batch: the sample that follows each, and its time. Then the latest time."""
    if np.isnan(last_s):
        last_s = clock_s = times_s[0]
    steps_s = np.diff(times_s, prepend=last_s)
    # Jumps are taken out, so that one running maximum serves for samples that are slightly out of order.
    jumps = np.where(
        np.abs(steps_s) > LONGEST_FILLED_GAP_S, np.diff(_cycles(np.r_[last_s, times_s])), 0
    ).cumsum()
    reached = np.maximum.accumulate(np.r_[_cycles(clock_s), _cycles(times_s) - jumps])
    cycles = np.arange(reached[0], reached[-1])
    before = np.searchsorted(reached[1:], cycles, side="right")
    return before, (cycles + jumps[before]) / STEPS_PER_S, (reached[-1] + jumps[-1] - 0.5) / STEPS_PER_S


def _cycles(times_s: np.ndarray | float) -> np.ndarray:
    """The first cycle at or after each time."""
    return np.ceil(np.asarray(times_s) * STEPS_PER_S - 1e-4).astype(np.int64)
