"""No pattern of blinks and dropouts turns time off the road into time on it."""

import numpy as np
import pytest

from drives import answers, between
from lanerisk.samples import SAMPLE, Gaze, Quantity

DEBOUNCE_S = 0.45
"""A blink, and the time to the next cycle."""
SILENT = -1


@pytest.mark.parametrize("seed", range(12))
def test_blinks_and_dropouts_never_put_the_eyes_on_the_road(seed):
    generator = np.random.default_rng(seed)
    times_s = np.arange(0, 300, 1 / generator.choice([10, 25, 30, 60]))
    gaze, starts_s = np.full(len(times_s), Gaze.ROAD.value), np.arange(2, 295, 6)
    for start_s in starts_s:
        kinds = generator.choice([Gaze.EYES_CLOSED, Gaze.CONSOLE]), Gaze.EYES_CLOSED, Gaze.UNKNOWN, SILENT
        pattern = generator.choice(kinds, 500, p=generator.dirichlet([0.7] * 4))
        is_away = (times_s >= start_s) & (times_s < start_s + 4)
        gaze[is_away] = pattern.repeat(generator.geometric(generator.uniform(0.1, 1), 500))[: is_away.sum()]
    rows = [
        (time_s, Quantity.GAZE, code) for time_s, code in zip(times_s, gaze, strict=True) if code != SILENT
    ]
    risks = answers(np.array(rows, SAMPLE))
    for start_s in starts_s:
        for risk in between(risks, start_s + DEBOUNCE_S + 0.3, start_s + 4):  # silence takes 0.3 s to show
            assert risk.gaze != "road"
            assert risk.eyes_off_s != 0
        assert {risk.gaze for risk in between(risks, start_s + 4 + DEBOUNCE_S, start_s + 6)} == {"road"}


def test_a_blink_that_loses_the_tracker_is_not_sleep():
    codes = [Gaze.ROAD] * 50 + [Gaze.EYES_CLOSED] * 4 + [Gaze.UNKNOWN] * 100 + [Gaze.EYES_CLOSED] * 4
    codes += [Gaze.ROAD] * 50
    risks = answers(np.array([(row / 25, Quantity.GAZE, code) for row, code in enumerate(codes)], SAMPLE))
    assert not any(risk.eyes_off_s for risk in risks)
