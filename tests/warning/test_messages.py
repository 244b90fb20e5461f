"""The policy on scripted messages, so that no refit of the model moves these results."""

from itertools import groupby

import pytest

from lanerisk.message import Risk
from lanerisk.warning.policy import Warner, WarningConfig

AWAY = {"gaze": "object"}
NO_GAZE = {"gaze": "unknown", "eyes_off_s": None}
LIKELY = {"p": 0.9}


def messages(spells):
    """Each spell is its seconds, and how it differs from calm driving with the eyes on the road."""
    seq = away_steps = 0
    for seconds, changes in spells:
        fields = {"status": "ok", "reasons": (), "gaze": "road", "speed_mps": 25.0, "offset_m": 0.0} | changes
        p, lateral_mps = fields.pop("p", 0.0), fields.pop("lateral_mps", 0.0)
        is_missed = fields.pop("is_missed", False)
        for _ in range(round(seconds * 25)):
            seq, away_steps = seq + 1, 0 if fields["gaze"] == "road" else away_steps + 1
            usual = {"eyes_off_s": away_steps / 25, "p_by_second": [p] * 5, "p_departure": p, "p_left": p}
            usual |= {"heading_rad": lateral_mps / 25, "lane_width_m": 3.5, "car_width_m": 1.8}
            if not is_missed:
                yield Risk(seq=seq, time_s=seq / 25, **usual | fields)


def decisions(*spells, **config):
    return list(map(Warner(WarningConfig(**config)).decide, messages(spells)))


def last_level(*spells, **config):
    return decisions(*spells, **config)[-1].level


def levels(*spells, **config):
    return [level for level, _ in groupby(decision.level for decision in decisions(*spells, **config))]


@pytest.mark.parametrize(
    ("changes", "level"),
    [
        ({"speed_mps": None}, "alert"),
        ({"speed_mps": 13.5}, "alert"),
        ({"speed_mps": 13.5, "reasons": ("low_speed",)}, "none"),
    ],
)
def test_the_limit_above_50_kmh_holds_until_the_speed_is_called_low(changes, level):
    assert last_level((1, {}), (3.6, AWAY | changes)) == level


@pytest.mark.parametrize(
    ("changes", "level"),
    [
        ({}, "alert"),
        ({"offset_m": 0.5}, "caution"),
        ({"p": 0.7}, "caution"),
        ({"offset_m": 0.85, "lateral_mps": 0.01}, "caution"),
    ],
    ids=["imminent", "not soon", "not certain", "not closing"],
)
def test_without_gaze_it_sounds_only_if_all_three_conditions_hold(changes, level):
    assert last_level((1, NO_GAZE | {"p": 0.99, "offset_m": 0.75, "lateral_mps": 0.3} | changes)) == level


@pytest.mark.parametrize(("lateral_mps", "level"), [(0.1, "alert"), (0.0, "none")])
def test_alert_p_keeps_its_meaning(lateral_mps, level):
    assert last_level((2, AWAY | {"p": 0.3, "lateral_mps": lateral_mps}), alert_p=0.2) == level


@pytest.mark.parametrize(("back_s", "level"), [(0.4, "alert"), (1.2, "caution")])
def test_a_driver_who_has_only_just_looked_back_is_not_yet_watching(back_s, level):
    assert last_level((1.5, AWAY), (back_s, {}), (0.2, LIKELY)) == level


@pytest.mark.parametrize(("back_s", "level"), [(0.4, "alert"), (1.2, "caution")])
def test_glances_add_up_only_across_a_short_look(back_s, level):
    assert last_level((0.8, AWAY), (back_s, {}), (0.4, AWAY | LIKELY)) == level


@pytest.mark.parametrize(("away_s", "level"), [(1.8, "caution"), (2.2, "alert")])
def test_time_on_a_mirror_counts_half(away_s, level):
    assert last_level((away_s, {"gaze": "mirror"} | LIKELY)) == level


def test_a_shoulder_check_is_not_spoilt_by_a_glance_long_before():
    check = (1.5, {"gaze": "mirror"}), (1.2, {"gaze": "side_window"} | LIKELY)
    assert last_level((1, AWAY), (3, {}), *check) == "caution"


@pytest.mark.parametrize(("gaze", "level"), [("road", "caution"), ("object", "alert")])
def test_braking_spares_the_sound_only_with_the_eyes_on_the_road(gaze, level):
    assert last_level((1.5, AWAY), (0.2, LIKELY | {"gaze": gaze, "braking": True})) == level


def test_missed_cycles_are_no_time_off_the_road():
    assert last_level((1, {}), (5, {"is_missed": True}), (0.4, AWAY | LIKELY)) == "caution"


def test_a_dropout_does_not_restart_a_downward_glance():
    assert last_level((2, AWAY), (0.4, {"gaze": "unknown"}), (1.2, AWAY), rule="eyes_off") == "alert"


@pytest.mark.parametrize(("away_s", "sounds"), [(0.6, False), (1.2, True)])
def test_glances_add_up_over_thirty_seconds_only(away_s, sounds):
    assert ("alert" in levels(*[(away_s, AWAY), (1.8, {})] * 30)) == sounds


def test_glances_at_a_standstill_do_not_add_up():
    parked = {"speed_mps": 0.0}
    assert levels(*[(2.8, AWAY | parked), (0.4, parked)] * 5, (1, AWAY)) == ["none"]


def test_a_lost_tracker_is_no_look_at_the_road():
    glances = [(2.8, AWAY), (0.4, {})] * 3
    assert last_level(*glances, (3, NO_GAZE), (0.2, {}), (2, AWAY)) == "alert"


def test_attend_refills_on_the_road_and_gives_a_mirror_grace():
    assert levels(*[(1.6, AWAY), (2, {})] * 3, rule="attend") == ["none"]
    assert levels((2.8, {"gaze": "mirror"}), rule="attend") == ["none"]
    assert last_level((3.2, {"gaze": "mirror"}), rule="attend") == "alert"


def test_a_dip_between_two_swings_is_one_warning():
    assert levels((2, LIKELY), (2, {"p": 0.3}), (2, LIKELY)) == ["none", "caution"]


@pytest.mark.parametrize(("calm_s", "level"), [(0.4, "none"), (1.2, "caution")])
def test_cautions_cool_down_in_half_the_time(calm_s, level):
    assert last_level((2, LIKELY), (calm_s, {}), (0.2, LIKELY), cool_down_s=2) == level


def test_a_held_alert_keeps_its_side_and_its_cause():
    held = decisions((1.5, AWAY), (0.2, AWAY | LIKELY), (1, {}), (0.2, NO_GAZE), hold_s=2)[-1]
    assert held == ("alert", "left", "distracted_drift")


@pytest.mark.parametrize("changes", [{"status": "inactive"}, {"speed_mps": 2.0, "reasons": ("low_speed",)}])
def test_a_lane_change_or_slowing_down_ends_even_a_hold(changes):
    assert levels((0.2, LIKELY), (0.2, changes)) == ["none", "caution", "none"]


def test_slowing_down_ends_the_backstops_hold():
    assert levels((3.6, AWAY), (0.2, AWAY | {"speed_mps": 2.0, "reasons": ("low_speed",)}))[1:] == [
        "alert",
        "none",
    ]


def test_the_backstop_names_no_side_for_a_drift_that_is_over():
    assert decisions((1, LIKELY), (3, {}), (3.6, AWAY))[-1] == ("alert", None, "eyes_off")


def test_a_tracker_lost_after_the_eyes_returned_gets_no_notice():
    assert last_level((3.6, AWAY), (1.5, {}), (0.2, NO_GAZE)) == "none"
