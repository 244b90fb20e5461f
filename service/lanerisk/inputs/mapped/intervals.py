"""Rows with a start and an end, such as glances coded from video, as a sample for each change."""

from collections.abc import Callable

import numpy as np

from lanerisk.inputs.mapped.row_decoder import RowDecoder, Rows
from lanerisk.inputs.profile.column_profile import ColumnMap
from lanerisk.inputs.text import counted
from lanerisk.samples import SAMPLE, Gaze, Quantity, Samples

LONGEST_SEAM_S = 0.11
"""Coders end a glance on the video frame before the next begins, which is no gap."""

_APART_S = 10.0


def changes(
    batches: list[Rows], column_map: ColumnMap, decoder: RowDecoder, remark: Callable[[str], None]
) -> Samples:
    starts_s, ends_s = np.hstack([np.array([rows.times_s, rows.ends_s]) for rows in batches])
    # Each row gets a time of its own, far from the others, by which its samples are told.
    samples = decoder.decode(_APART_S * np.arange(len(starts_s)), np.vstack([rows.cells for rows in batches]))
    found = [np.empty(0, SAMPLE)]
    for quantity in column_map.rules:
        own = samples[samples["quantity"] == quantity]
        rows, values = (own["time_s"] / _APART_S).astype(int), np.nan_to_num(own["value"])
        if not len(rows):
            continue
        between, is_told = 0, False
        if quantity == Quantity.GAZE:
            otherwise = column_map.tables["gaze"].keys.get("otherwise")
            is_told = otherwise == "road"
            if is_told or (otherwise != "unknown" and Gaze.ROAD not in values and values.any()):
                between = Gaze.ROAD
            if between and not is_told:
                remark(
                    "it codes no glance at the road, so the time between its rows counts as the road. Set "
                    'otherwise = "road" under [gaze] to count the time before and after too, or "unknown".'
                )
        edges_s, states = _paint(starts_s[rows], ends_s[rows], values, between, remark)
        if is_told or quantity != Quantity.GAZE:
            states[-1], zero_s = between, column_map.profile.time.offset_s
            if 0 < edges_s[0] - zero_s < 86_400:  # the clock is the video's, which began at 0
                edges_s, states = np.r_[zero_s, edges_s], np.r_[between, states]
        is_change = np.diff(states, prepend=-1) != 0
        found.append(np.zeros(is_change.sum(), SAMPLE))
        found[-1]["time_s"], found[-1]["value"] = edges_s[is_change], states[is_change]
        found[-1]["quantity"] = quantity
    joined = np.concatenate(found)
    return joined[np.argsort(joined["time_s"], kind="stable")]


def _paint(
    starts_s: np.ndarray, ends_s: np.ndarray, values: np.ndarray, between: int, remark: Callable[[str], None]
) -> tuple[np.ndarray, np.ndarray]:
    """The state from each edge on, and 0 after the last. Of rows that overlap, the later known one wins."""
    edges_s = np.unique([starts_s, ends_s])
    states, overlaps = np.full(len(edges_s), -1.0), 0
    firsts, lasts = edges_s.searchsorted([starts_s, ends_s])
    lengths_s = np.diff(edges_s, append=np.inf)
    for row in np.lexsort([-ends_s, starts_s, values != 0]).tolist():
        span = slice(firsts[row], lasts[row])
        overlaps += lengths_s[span][(states[span] > 0) & (states[span] != values[row])].sum() > LONGEST_SEAM_S
        states[span] = values[row]
    if overlaps:
        remark(
            f"{counted(int(overlaps), 'row')} began before another had ended, and replaced it meanwhile. "
            "If the file holds several drives or coders, split it."
        )
    seams = np.flatnonzero((states < 0) & (lengths_s <= LONGEST_SEAM_S))
    states[seams] = states[seams - 1]
    states[states < 0] = between
    states[-1] = 0
    return edges_s, states
