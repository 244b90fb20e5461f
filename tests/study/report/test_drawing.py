"""The choice of moments and the outlines, on Risks whose right answers are known."""

import re

import numpy as np
import pytest

from lanerisk.errors import InputError
from lanerisk.study.report import tallies, trace, wording
from lanerisk.study.report.chart import chart
from lanerisk.study.report.moments import riskiest_moments
from stories import AWAY, BLIND, LANE_CHANGE, WARNED, watch


def drive(*scenes):
    analyst, risks = watch(*scenes, batch=1000)
    return trace.trace_drive("drive", [risks[:7], risks[7:]]), analyst.account


def points(outline):
    return np.array(re.findall(r"-?[\d.]+", outline), float).reshape(-1, 2)


def test_moments_are_ranked_by_what_happened_and_not_by_time_or_probability():
    def out(length_s, depth_m):
        return length_s, {"offset_m": 0.9 + depth_m, "p_departure": 1.0}

    stories = {
        "peak": [(1, {"p_departure": 0.9})],
        "lane change": LANE_CHANGE,
        "alert": [(1, WARNED | {"warning": "alert"})],
        "slight": [out(1, 0.1)],
        "longer": [out(2, 0.1)],
        "further": [out(2, 0.2)],
        "distracted": [(2, AWAY), out(2, 0.2)],
    }
    scenes = []
    for story in stories.values():  # one every 20 s
        scenes += [(10, {}), *story, (10 - sum(length_s for length_s, _ in story), {})]
    cards = riskiest_moments(*drive(*scenes))
    assert [list(stories)[card.moment.cycle // 500] for card in cards] == list(stories)[:0:-1]


def test_a_peak_near_a_warning_is_not_told_again_as_unwarned():
    peak = (1, {"p_departure": 0.3})
    cards = riskiest_moments(*drive((9, {}), peak, (2, {}), (1, WARNED), (20, {}), peak, (4, BLIND)))
    told = [(card.moment.cycle / 25, len(card.moment.warnings), card.moment.sequel.outcome) for card in cards]
    assert told == [(12, 1, "stayed_in_lane"), (33, 0, "unknown")]


def test_a_calm_drive_has_one_moment_and_a_blind_one_has_none():
    assert len(riskiest_moments(*drive((30, {})))) == 1
    assert riskiest_moments(*drive((30, BLIND))) == []


def test_the_fan_is_that_cycles_own_forecast():
    outlines = chart(*drive((2, BLIND), (18, {})), range(50, 300), forecast_at=100).outlines
    assert points(outlines["median"]).tolist() == [[50, 0], [175, 100]]
    assert points(outlines["fan"]).tolist() == [[50, 90], [175, 190], [175, -190], [50, -90]]


def test_one_cycle_shows_in_a_long_chart_and_what_is_unknown_is_a_gap():
    spike = (0.04, {"p_departure": 0.9, "warning": "alert"}), (0.4, {"offset_m": 1.0})
    story = drive((100.04, {}), *spike, (99.52, {}), (100, BLIND), (300, {}))
    outlines = chart(*story, range(15_000)).outlines
    risk, over = points(outlines["risk"]), points(outlines["over"])
    assert risk[risk[:, 1].argmax()] == pytest.approx([2501, 90], abs=1)
    assert not any((risk[:, 0] > 5000) & (risk[:, 0] < 7500))
    assert outlines["risk"].count("M") == 2
    assert set(over[:, 1]) == {180, 190}
    assert outlines["alert"].startswith("M2500 ")


def test_time_is_tallied_by_reason_and_glances_by_length():
    away = {"gaze": "mirror", "eyes_off_s": 1.0}
    both = BLIND | {"reasons": ("no_speed", "no_markings")}
    traced, account = drive((2, BLIND), (1, both), (2, {}), (2, away), (3, {}), (5, away), (5, {}))
    assert tallies.seconds_by_reason(traced)["unavailable"] == [("no_markings", 3), ("no_speed", 1)]
    assert tallies.seconds_by_gaze(traced) == [("road", 13), ("mirror", 7)]
    assert [row for row in tallies.glances_by_length(account.glances) if row[1]] == [
        ("1.5 to 2 s", 1),
        ("over 4 s", 1),
    ]


def test_a_drive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(trace, "LONGEST_DRIVE_H", 0.001)
    with pytest.raises(InputError, match="limit for a report"):
        drive((4, {}))


def test_no_probability_reads_as_certain_and_an_unknown_one_is_no_number():
    assert list(map(wording.chance, [0.0, 0.004, 0.5, 1.0, None])) == ["<1%", "<1%", "50%", ">99%", "–"]
