"""The choice of moments and the outlines, on Risks whose right answers are known."""

import re

import numpy as np
import pytest

from lanerisk.errors import InputError
from lanerisk.message import Path, Risk
from lanerisk.study.report import tallies, trace, wording
from lanerisk.study.report.chart import chart
from lanerisk.study.report.moments import riskiest_moments


def drive(seconds, *episodes):
    """Each episode is (from, until, fields). The forecast's median is the cycle's number in centimetres."""
    risks = []
    for cycle in range(round(seconds * 25)):
        fields = {"time_s": cycle / 25, "status": "ok", "reasons": (), "p_departure": 0.001, "p_left": 0.0}
        fields |= {"gaze": "road", "eyes_off_s": 0.0, "offset_m": 0.0, "lane_width_m": 3.6}
        for start_s, end_s, changes in episodes:
            if start_s <= cycle / 25 < end_s:
                fields |= changes
        path = None if fields["p_departure"] is None else Path([5.0], [-1.0], [cycle / 100], [1.0])
        risks.append(Risk(seq=cycle, car_width_m=1.8, path=path, **fields))
    return trace.trace_drive("drive", [risks[:7], risks[7:]])


BLIND = {"status": "unavailable", "reasons": ("no_markings",)} | dict.fromkeys(["p_departure", "offset_m"])


def points(outline):
    return np.array(re.findall(r"-?[\d.]+", outline), float).reshape(-1, 2)


def test_moments_are_ranked_apart_and_shown_from_where_the_risk_rose():
    found = riskiest_moments(
        drive(
            70,
            (10, 11, {"p_departure": 0.3, "p_left": 0.3}),
            (28, 30.4, {"gaze": "console", "eyes_off_s": 1.0}),
            (29, 30, {"p_departure": 0.6}),
            (30, 38, {"p_departure": 1.0, "warning": "alert"}),
            (31, 33, {"offset_m": -1.2}),
            (39, 40, {"p_departure": 0.4}),
            (50, 51, {"p_departure": 0.2}),
            (51, 55, BLIND),
        )
    )
    assert [(moment.cycle / 25, moment.side, moment.warning) for moment in found] == [
        (29, "right", "alert"),
        (10, "left", "none"),
        (50, "right", "none"),
    ]
    crossing, near, unseen = found
    assert (crossing.crossed_s, crossing.least_margin_m, crossing.glance_s) == pytest.approx((2, -0.3, 2.4))
    assert crossing.gaze == "console"
    assert (near.crossed_s, near.is_seen_throughout, unseen.is_seen_throughout) == (None, True, False)


def test_a_peak_that_rises_from_a_plateau_is_listed_once():
    found = riskiest_moments(drive(40, (0, 40, {"p_departure": 0.2}), (20, 22, {"p_departure": 0.9})))
    assert [round(moment.peak, 1) for moment in found] == [0.9, 0.2, 0.2]


def test_a_calm_drive_has_one_moment_and_a_blind_one_has_none():
    assert len(riskiest_moments(drive(30))) == 1
    assert riskiest_moments(drive(30, (0, 30, BLIND))) == []


def test_the_fan_is_that_cycles_own_forecast():
    outlines = chart(drive(20, (0, 2, BLIND)), range(50, 300), forecast_at=100).outlines
    assert points(outlines["median"]).tolist() == [[50, 0], [175, 100]]
    assert points(outlines["fan"]).tolist() == [[50, 90], [175, 190], [175, -190], [50, -90]]


def test_one_cycle_shows_in_a_long_chart_and_what_is_unknown_is_a_gap():
    spike = {"p_departure": 0.9, "warning": "alert", "offset_m": 1.0}
    outlines = chart(drive(600, (100.03, 100.05, spike), (200, 300, BLIND)), range(15_000)).outlines
    risk, over = points(outlines["risk"]), points(outlines["over"])
    assert risk[risk[:, 1].argmax()] == pytest.approx([2501, 90], abs=1)
    assert not any((risk[:, 0] > 5000) & (risk[:, 0] < 7500))
    assert outlines["risk"].count("M") == 2
    assert set(over[:, 1]) == {180, 190}
    assert outlines["alert"].startswith("M2500 ")


def test_time_is_tallied_by_reason_and_glances_by_length():
    away = {"gaze": "mirror", "eyes_off_s": 1.0}
    both = BLIND | {"reasons": ("no_speed", "no_markings")}
    traced = drive(20, (0, 2, BLIND), (2, 3, both), (5, 7, away), (10, 15, away))
    assert tallies.seconds_by_reason(traced)["unavailable"] == [("no_markings", 3), ("no_speed", 1)]
    assert tallies.seconds_by_gaze(traced) == [("road", 13), ("mirror", 7)]
    assert [row for row in tallies.glances_by_length(traced) if row[1]] == [
        ("1.5 to 2 s", 1),
        ("over 4 s", 1),
    ]


def test_glances_cut_short_by_the_tracker_or_the_recording_are_not_lost():
    lost = {"gaze": "unknown", "eyes_off_s": None}
    away = [{"gaze": "object", "eyes_off_s": length_s} for length_s in (1.0, 2.0, 3.0)]
    traced = drive(10, (1, 2, away[0]), (3, 5, away[1]), (5, 6, lost), (7, 10, away[2]))
    assert tallies.unfinished_glances_s(traced) == [2, 3]


def test_a_drive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(trace, "LONGEST_DRIVE_H", 0.001)
    with pytest.raises(InputError, match="limit for a report"):
        drive(4)


def test_no_probability_reads_as_certain_and_an_unknown_one_is_no_number():
    assert list(map(wording.chance, [0.0, 0.004, 0.5, 1.0, None])) == ["<1%", "<1%", "50%", ">99%", "–"]
