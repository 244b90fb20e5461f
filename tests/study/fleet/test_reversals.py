import numpy as np
import pytest
from scipy import signal

from lanerisk.study.fleet.reversals import find_reversals, low_pass

TIMES_S = np.arange(60 * 25) / 25


def test_the_filter_is_scipys_butterworth_run_both_ways():
    values = np.random.default_rng(1).normal(size=2000).cumsum()
    expected = signal.filtfilt(*signal.butter(2, 0.6, fs=25), values, padlen=500)
    assert low_pass(values) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("hz", "swing_deg", "count"),
    [(0.2, 3.2, 23), (0.2, 2.9, 0), (0.2, 8, 24), (0.6, 5.8, 0), (0.6, 6.2, 71), (2, 20, 0)],
)
def test_a_sine_reverses_between_its_peaks_if_it_passes_the_filter_and_the_gap(hz, swing_deg, count):
    """The first rise is of half the swing, and at the cut-off the filter halves it."""
    times_s = np.append(TIMES_S, 60)
    assert find_reversals(np.radians(swing_deg / 2 * np.sin(2 * np.pi * hz * times_s))).sum() == count


def test_no_reversal_spans_a_dropout():
    angles_rad = np.select([TIMES_S < 20, TIMES_S < 21, TIMES_S < 21.1], [0.0, np.nan, 0.1], np.nan)
    assert not find_reversals(np.where(TIMES_S > 30, 0.5, angles_rad)).any()
