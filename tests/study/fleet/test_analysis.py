"""Stories of a driver, told as Risks, and the rows that they must give."""

import statistics

import pytest

from lanerisk.outputs.files import Outputs
from lanerisk.samples import TurnSignal
from lanerisk.study.fleet.analysis import write_analysis
from stories import AWAY, BLIND, LANE_CHANGE, WARNED, watch
from support import read_rows


def summary_of(*scenes, **options):
    return watch(*scenes, **options)[0].summary()


def test_the_measures_of_a_drive():
    swaying = [(1, {"offset_m": 0.4, "p_departure": 0.5}), (1, {"offset_m": -0.2})]
    (row,) = summary_of(*swaying, (3, AWAY), (2, {}), (1, AWAY), (1, {}), (1, BLIND)).periods
    assert (row.duration_s, row.ok_s, row.unavailable_s) == (10, 9, 1)
    assert (row.p_mean, row.p_max) == pytest.approx((0.58 / 9, 0.5))
    assert row.lane_position_sd_m == pytest.approx(statistics.stdev([0.4, -0.2, *[0] * 7] * 25), rel=0.005)
    assert (row.glances, row.long_glances, row.glance_mean_s, row.glance_max_s) == (2, 1, 2, 3)
    assert row.eyes_off_share == 0.4


@pytest.mark.parametrize("batch", [7, 1000])
def test_a_lane_change_without_a_turn_signal_is_not_lane_keeping(batch):
    (row,) = summary_of((9, {"offset_m": 0.1}), *LANE_CHANGE, (5, {"offset_m": -0.1}), batch=batch).periods
    assert row.lane_position_sd_m == pytest.approx(0.1, abs=0.001)


def test_lane_position_is_of_the_lane_keeping_that_evaluate_scores():
    pulling_over = (2, {"offset_m": 0.7}), (1, {"offset_m": 0.7, "turn_signal": TurnSignal.LEFT})
    (row,) = summary_of((9, {}), *pulling_over, (9, {})).periods
    assert (row.offset_mean_m, row.lane_position_sd_m) == (0, 0)


def test_a_glance_whose_end_was_not_seen_is_counted_apart():
    lost = {"gaze": "unknown", "eyes_off_s": None}
    (row,) = summary_of((1, AWAY), (1, {}), (3, AWAY), (1, lost), (1, {}), (8, AWAY)).periods
    assert (row.glances, row.glance_max_s, row.unfinished_glances, row.unfinished_glance_max_s) == (
        1,
        1,
        2,
        8,
    )


def test_what_is_not_known_is_empty_and_not_zero():
    (row,) = summary_of((5, BLIND | {"gaze": "unknown", "eyes_off_s": None})).periods
    assert [row.p_mean, row.p_max, row.lane_position_sd_m, row.glances, row.eyes_off_share] == [None] * 5


def test_markers_divide_a_drive_whatever_the_batches(caplog):
    scenes, markers = (
        [(4, {}), (2, WARNED), (4, {})],
        [(1, "baseline"), (2, "baseline"), (3, "task"), (99, "late")],
    )
    summary = summary_of(*scenes, markers=markers)
    rows = [(row.marker, row.start_s, row.duration_s, row.warnings) for row in summary.periods]
    assert rows == [("", 0, 10, 1), ("baseline", 1, 2, 0), ("task", 3, 7, 1)]
    assert summary.warnings == summary_of(*scenes, markers=markers, batch=1000).warnings
    assert "'late' holds no cycle" in caplog.text


def test_a_caution_that_grows_into_an_alert_is_one_warning():
    scenes = (1, {}), (1, WARNED), (1, WARNED | {"warning": "alert"}), (1, {"braking": True}), (6, {})
    (row,) = summary_of(*scenes).warnings
    assert (row.time_s, row.level, row.cause, row.outcome) == (1, "alert", "drift", "stayed_in_lane")
    assert (row.duration_s, row.eyes_returned_s, row.braked_s) == pytest.approx((2, 1.9, 2), abs=0.002)


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        ([(2, {}), (1, {"offset_m": -0.95}), (9, {})], "departed"),
        ([(6, {}), (1, {"offset_m": -0.95})], "stayed_in_lane"),
        ([(9, {"turn_signal": TurnSignal.LEFT})], "signalled"),
        ([*LANE_CHANGE, (9, {})], "changed_lane"),
        ([(3, BLIND), (9, {})], "unknown"),
        ([(2, {})], "unknown"),
    ],
)
def test_what_followed(after, outcome):
    assert [row.outcome for row in summary_of((9, {}), (1, WARNED), *after).warnings] == [outcome]


def test_a_marker_stays_text_in_a_spreadsheet(tmp_path):
    write_analysis(tmp_path, [summary_of((2, WARNED), markers=[(0, '=HYPERLINK("x"), 2')])], Outputs())
    assert read_rows(tmp_path / "drives.csv")[1]["marker"] == '\'=HYPERLINK("x"), 2'
    assert read_rows(tmp_path / "warnings.csv")[0]["marker"].startswith("'=")
