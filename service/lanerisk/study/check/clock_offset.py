"""Finds the offset and drift between two clocks, by cross-correlating a signal or matching markers."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # loads each part when it is first used, which most checks never do

from lanerisk.inputs.profile.values import HeldMarker, Marker, is_state
from lanerisk.playback.on_change import is_sampled
from lanerisk.samples import Gaze, Quantity, Samples

STEP_S, SMOOTHING_S = 0.02, 0.1
SHORTEST_OVERLAP_S, SHORTEST_WINDOW_S, MOST_WINDOWS = 5.0, 15.0, 12
LONGEST_SPAN_S = 6 * 3600.0
LEAST_CORRELATION = 0.7
LEAST_LEAD = 1.6
"""Of the evidence for the best lag over that for any other."""
LARGEST_DRIFT = 2e-3
MARKER_TOLERANCE_S, MOST_MARKER_PAIRS = 0.5, 1_000_000

_NEAR = 100


class Shift(NamedTuple):
    """What to add to a time t to reach the other clock: offset_s + drift × (t − the first time)."""

    offset_s: float
    drift: float
    error_s: float
    """About one standard error, anywhere in the recording."""
    basis: str


def shift_by_signal(quantity: Quantity, own: Samples, other: Samples, first_s: float) -> Shift | None:
    """None unless one lag fits clearly better than all others. Scale and sign do not matter."""
    if not (ours := _on_grid(quantity, own)) or not (theirs := _on_grid(quantity, other)):
        return None
    (own_start_s, a), (other_start_s, b) = ours, theirs
    fits = np.abs(_correlations(a, b, max(SHORTEST_OVERLAP_S / STEP_S, 0.3 * min(len(a), len(b)))))
    # Fisher's z, times the root of the overlap, since a short stretch easily fits by chance.
    counts = np.minimum(np.arange(1, len(fits) + 1), np.arange(len(fits), 0, -1)).clip(
        max=min(len(a), len(b))
    )
    evidence = np.arctanh(fits.clip(max=0.9999)) * np.sqrt(counts)
    best = int(evidence.argmax())
    peaks = scipy.signal.find_peaks(fits, prominence=0.01)[0]
    rival = evidence[peaks[np.abs(peaks - best) * STEP_S > 1]].max(initial=0)
    around = slice(max(best - _NEAR, 0), best + _NEAR)
    if (top := _peak(fits[around])) is None or evidence[best] < LEAST_LEAD * rival:
        return None
    exact = around.start + top - len(a) + 1
    lag = round(exact)
    first, end = max(0, -lag), min(len(a), len(b) - lag)
    count = int(np.clip((end - first) * STEP_S // SHORTEST_WINDOW_S, 1, MOST_WINDOWS))
    reach = round(1 / STEP_S + LARGEST_DRIFT * (end - first))
    edges, points = np.linspace(first, end, count + 1).astype(int), []
    for start, stop in zip(edges[:-1] + reach * (count > 2), edges[1:] - reach * (count > 2), strict=True):
        near = max(0, start + lag - reach)
        window = np.abs(_correlations(a[start:stop], b[near : stop + lag + reach], 0.9 * (stop - start)))
        if (top := _peak(window)) is not None:
            points.append(((start + stop) / 2, top - (stop - start) + 1 + near - start))
    places, lags = np.transpose(points or [(first, exact)]) * STEP_S
    shift = _line(places + (own_start_s - first_s), lags, other_start_s - own_start_s, quantity.name.lower())
    # A state changes somewhere between two samples, which no number of windows averages out.
    return shift._replace(error_s=shift.error_s + STEP_S * is_state(quantity))


def shift_by_markers(own: Sequence[Marker], other: Sequence[Marker], first_s: float) -> Shift | None:
    """The lag that brings the most markers onto one of the same text, if only one lag does."""
    own, other = ([one for one in markers if not isinstance(one, HeldMarker)] for markers in (own, other))
    times_s = defaultdict(list)
    for marker in other:
        times_s[marker.text.casefold()].append(marker.time_s)
    if not 0 < sum(len(times_s[marker.text.casefold()]) for marker in own) <= MOST_MARKER_PAIRS:
        return None
    pairs = sorted(
        (to_s - one.time_s, one.time_s - first_s) for one in own for to_s in times_s[one.text.casefold()]
    )
    lags_s, places_s = np.transpose(pairs)
    width_s = MARKER_TOLERANCE_S + LARGEST_DRIFT / 2 * np.ptp(places_s)
    counts = lags_s.searchsorted(lags_s + width_s, "right") - np.arange(len(lags_s))
    best = int(counts.argmax())
    if (counts[np.abs(lags_s - lags_s[best]) > width_s] == counts[best]).any():
        return None
    chosen = slice(best, best + counts[best])
    return _line(places_s[chosen], lags_s[chosen] - lags_s[best], lags_s[best], "markers")


def _line(places_s: np.ndarray, lags_s: np.ndarray, base_s: float, basis: str) -> Shift:
    """Theil-Sen's line, with a slope only where that stands out of the scatter."""
    one, two = np.triu_indices(min(len(lags_s), 500), 1)
    runs_s, rises_s = places_s[two] - places_s[one], lags_s[two] - lags_s[one]
    slopes = rises_s[runs_s != 0] / runs_s[runs_s != 0]
    drift = float(np.median(slopes)) if len(slopes) else 0.0
    scatter_s = _scatter(lags_s - drift * places_s) if len(lags_s) > 3 else 2.5 * STEP_S
    if abs(drift) * np.std(places_s) * math.sqrt(len(lags_s)) < 4 * max(scatter_s, STEP_S / 4):
        drift, scatter_s = 0.0, _scatter(lags_s) if len(lags_s) > 3 else scatter_s
    offset_s = base_s + float(np.median(lags_s - drift * places_s))
    return Shift(float(offset_s), drift, 2 * scatter_s / math.sqrt(len(lags_s)), basis)


def _scatter(values: np.ndarray) -> float:
    return 1.48 * float(np.median(np.abs(values - np.median(values))))


def _on_grid(quantity: Quantity, samples: Samples) -> tuple[float, np.ndarray] | None:
    """The first time, and the smoothed, standardised signal from then on."""
    own = samples[(samples["quantity"] == quantity) & ~np.isnan(samples["value"])]
    own = own[own["value"] != Gaze.UNKNOWN] if quantity == Quantity.GAZE else own
    if len(own) < 2 or (np.diff(own["time_s"]) < -1).any():
        return None
    times_s = np.maximum.accumulate(own["time_s"]) - own["time_s"][0]
    values = (own["value"] > Gaze.ROAD).astype(float) if quantity == Quantity.GAZE else own["value"]
    grid_s = np.arange(0, min(times_s[-1], LONGEST_SPAN_S), STEP_S)
    if is_state(quantity) and not is_sampled(own):
        signal = values[times_s.searchsorted(grid_s, "right") - 1]
    else:
        signal = np.interp(grid_s, times_s, values)
    if times_s[-1] < SHORTEST_OVERLAP_S or not np.ptp(signal):
        return None
    smooth = scipy.ndimage.gaussian_filter1d(signal, SMOOTHING_S / STEP_S, mode="nearest")
    return float(own["time_s"][0]), (smooth - smooth.mean()) / smooth.std()


def _correlations(a: np.ndarray, b: np.ndarray, least_overlap: float) -> np.ndarray:
    """Pearson's, over the overlap, of a[i] with b[i + k − len(a) + 1] at each k. 0 where it says nothing."""

    def sums(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return scipy.signal.correlate(right, left, method="fft")

    ones_a, ones_b = np.ones(len(a)), np.ones(len(b))
    count, sum_a, sum_b = np.rint(sums(ones_a, ones_b)), sums(a, ones_b), sums(ones_a, b)
    spread_a, spread_b = sums(a * a, ones_b) - sum_a**2 / count, sums(ones_a, b * b) - sum_b**2 / count
    is_telling = (count >= least_overlap) & (np.minimum(spread_a, spread_b) > 1e-4 * count)
    spreads = np.where(is_telling, spread_a * spread_b, np.inf)
    return (sums(a, b) - sum_a * sum_b / count) / np.sqrt(spreads)


def _peak(fits: np.ndarray) -> float | None:
    """Between grid points, by a parabola. None if it is low, or at the end of what was searched."""
    best = int(fits.argmax())
    if not (
        0 < best < len(fits) - 1 and fits[best] >= LEAST_CORRELATION and fits[best - 1] > 0 < fits[best + 1]
    ):
        return None
    before, top, after = fits[best - 1 : best + 2]
    return best + float((before - after) / (2 * (before - 2 * top + after) or -1))
