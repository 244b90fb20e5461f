import pytest

from lanerisk.samples import TurnSignal
from stories import AWAY, BLIND, LANE_CHANGE, WARNED, watch

OUT_RIGHT = {"offset_m": -1.2}
DROPOUT = {"gaze": "unknown", "eyes_off_s": 1.0}
LANE_CHANGE_BACK = [(length_s, {"offset_m": -scene["offset_m"]}) for length_s, scene in LANE_CHANGE]


def account_of(*scenes):
    return watch((10, {}), *scenes, (10, {}))[0].account


@pytest.mark.parametrize(
    ("scenes", "crossings"),
    [
        ([(2, OUT_RIGHT)], [("departed", "right")]),
        ([(0.2, OUT_RIGHT)], []),
        ([(2, OUT_RIGHT), (1.5, {}), (1, {"offset_m": 1.0})], [("departed", "right"), ("departed", "left")]),
        (LANE_CHANGE, [("changed_lane", "left")]),
        ([*LANE_CHANGE, (9, {}), *LANE_CHANGE_BACK], [("changed_lane", "left"), ("changed_lane", "right")]),
        ([(1, {"turn_signal": TurnSignal.LEFT}), *LANE_CHANGE], [("signalled", "left")]),
        ([(1, {"turn_signal": TurnSignal.LEFT}), (2, OUT_RIGHT)], [("crossed", "right")]),
        ([(9, {"speed_mps": 10.0}), (2, OUT_RIGHT | {"speed_mps": 10.0})], [("crossed", "right")]),
    ],
)
def test_each_kind_of_crossing_and_the_side_where_it_began(scenes, crossings):
    assert [(crossing.kind, crossing.side) for crossing in account_of(*scenes).crossings] == crossings


def test_how_far_and_how_long():
    seen, lost, found = account_of(
        (2, OUT_RIGHT), (5, {}), (1, OUT_RIGHT), (3, BLIND), (1, OUT_RIGHT)
    ).crossings
    assert (seen.cycles, seen.depth_m, seen.has_ended) == (range(250, 300), pytest.approx(0.3), True)
    assert (lost.has_begun, lost.has_ended, found.has_begun, found.has_ended) == (True, False, False, True)


def test_lead_time_is_negative_for_what_came_after_the_crossing():
    alert = WARNED | OUT_RIGHT | {"warning": "alert"}
    (warning,) = account_of((1, WARNED), (0.4, WARNED | OUT_RIGHT), (1, alert)).warnings
    assert (warning.lead_s, warning.alert_lead_s) == (1, -0.4)


@pytest.mark.parametrize(
    ("scenes", "glances"),
    [
        ([(1, AWAY), (3, DROPOUT)], [(1, False)]),
        ([(1, AWAY), (3, DROPOUT), (0.12, AWAY)], [(1, False)]),  # the look back is being confirmed
        ([(1.8, AWAY), (0.2, DROPOUT), (0.12, AWAY)], [(1.8, True)]),
        ([(1, AWAY), (3, DROPOUT), (1, AWAY)], [(1, False), (1, True)]),
        ([(1, AWAY), (0.2, DROPOUT), (1, AWAY)], [(2.2, True)]),
        ([(3, DROPOUT)], []),
    ],
)
def test_a_dropout_is_no_glance(scenes, glances):
    assert [(glance.duration_s, glance.has_ended) for glance in account_of(*scenes).glances] == glances
