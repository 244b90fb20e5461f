"""Stories of a driver, from samples to the warning."""

from itertools import groupby

import numpy as np
import pytest

from drives import MARKINGS_ONLY, ROOM_M, Story, between
from lanerisk.config import Config
from lanerisk.monitor.warning import Latch, WarningConfig
from lanerisk.samples import Quantity
from lanerisk.setup import Setup

LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def levels(risks):
    return {risk.warning for risk in risks}


def first(risks, level):
    return next(risk for risk in risks if risk.warning == level)


def crossing_s(story):
    return story.times_s[np.argmax(np.abs(story.offset_m) > ROOM_M)]


def test_mirror_check():
    assert levels(Story(15).looks_at("mirror", 10, 10.9).play()) == {"none"}


def test_mirror_check_while_drifting():
    assert levels(Story(12.2).looks_at("mirror", 10, 11.4).moves(0.4, 10, 12).play()) == {"none", "caution"}


def test_long_phone_glance_while_drifting():
    story = Story(15).looks_at("object", 10, 13.3).moves(-0.3, 10.5, 15)
    alert = first(story.play(), "alert")
    assert (alert.warning_side, alert.warning_cause) == ("right", "distracted_drift")
    assert alert.time_s < crossing_s(story) - 1


def test_glances_broken_by_short_looks_back():
    story = Story(16).moves(0.25, 11, 16)
    for start_s in np.arange(10, 16, 1.1):
        story.looks_at("console", start_s, start_s + 0.8)
    assert first(story.play(), "alert").time_s < crossing_s(story) - 1


def test_eyes_closed():
    risks = Story(30).looks_at("eyes_closed", 10, 25).play()
    assert "alert" not in levels(between(risks, 0, 13.4))
    assert {(risk.warning, risk.warning_cause) for risk in between(risks, 13.5, 25)} == {
        ("alert", "eyes_off")
    }
    assert levels(between(risks, 26.2, 30)) == {"none"}


def test_blinks_and_tracker_flicker():
    story = Story(20)
    for start_s in range(2, 19):
        story.looks_at("eyes_closed", start_s, start_s + 0.25).looks_at(
            "console", start_s + 0.5, start_s + 0.56
        )
        story.looks_at("unknown", start_s + 0.7, start_s + 0.8)
    assert levels(story.play()) == {"none"}


def test_corner_cutting():
    risks = Story(22).moves(0.4, 10, 12.5).moves(-0.4, 15, 17.5).play()
    assert levels(risks) == {"none", "caution"}
    assert first(risks, "caution").warning_side == "left"


def test_looking_back_then_braking_and_swerving():
    story = Story(15).looks_at("console", 8.5, 10).sets(Quantity.BRAKING, 1, 10.1, 13).moves(1.0, 10.6, 11.8)
    assert "alert" not in levels(story.play())


@pytest.mark.parametrize("signal_s", [0.3, 5])
def test_lane_change(signal_s):
    story = Story(25).signals("left", 10, 10 + signal_s).looks_at("mirror", 10, 11.2).moves(0.875, 11, 15)
    assert levels(story.play()) == {"none"}


@pytest.mark.parametrize("lever", ["left", "hazard"])
def test_a_forgotten_signal_does_not_silence_it(lever):
    story = Story(25).signals(lever, 2, 25).looks_at("object", 20, 23).moves(0.3, 20, 25)
    assert first(story.play(), "alert").time_s < crossing_s(story)


def test_tracker_lost_to_glare():
    risks = Story(30).looks_at("unknown", 10, 25).play()
    assert levels(risks) == {"none"}
    assert {risk.status for risk in between(risks, 10, 25)} == {"degraded"}


def test_tracker_lost_during_a_glance():
    risks = Story(30).looks_at("object", 10, 11).looks_at("unknown", 11, 30).play()
    assert levels(between(risks, 13.5, 20.9)) == {"alert"}
    assert {(risk.warning, risk.warning_cause) for risk in between(risks, 22.2, 25)} == {
        ("caution", "gaze_lost")
    }


@pytest.mark.parametrize(
    "trouble",
    [
        lambda story: story.loses(LINES, 9, 20),
        lambda story: story.loses([Quantity.SPEED_MPS], 9, 20),
        lambda story: story.sets(Quantity.ASSIST_ACTIVE, 1, 5, 20),
        lambda story: story.signals("right", 9, 20),
        lambda story: story.moves(0.4, 10, 11.5).moves(-0.4, 11.5, 13),
    ],
    ids=["lost markings", "lost speed", "lane centring", "turn signal", "cool-down"],
)
def test_the_backstop_holds_through(trouble):
    risks = trouble(Story(20).looks_at("object", 10, 18)).play()
    assert {(risk.warning, risk.warning_cause) for risk in between(risks, 13.5, 18)} == {
        ("alert", "eyes_off")
    }


def test_in_town_nothing_warns():
    assert levels(Story(20, 40).looks_at("object", 5, 15).moves(0.3, 5, 9).play()) == {"none"}


@pytest.mark.parametrize("quantities", [Quantity, MARKINGS_ONLY], ids=["all", "markings"])
@pytest.mark.parametrize("speed_kmh", [65, 130])
@pytest.mark.parametrize("lateral_mps", [0.1, -0.3, 0.5])
def test_a_drift_is_warned_of_before_the_marking(lateral_mps, speed_kmh, quantities):
    story = Story(20, speed_kmh).moves(lateral_mps, 10, 20)
    caution = first(story.play(quantities=quantities), "caution")
    assert 9.5 < caution.time_s < crossing_s(story) - 0.3
    assert caution.warning_side == ("left" if lateral_mps > 0 else "right")


@pytest.mark.parametrize(("rule", "after_s"), [("attend", 2.1), ("euro_ncap", 3), ("eyes_off", 3.5)])
def test_a_rival_gaze_rule_takes_its_place(rule, after_s):
    risks = Story(15).looks_at("object", 10, 15).play(Setup(Config(warning=WarningConfig(rule))))
    assert first(risks, "alert").time_s == pytest.approx(10 + after_s, abs=0.06)


def test_the_line_crossing_rule_ignores_the_driver():
    story = Story(20).looks_at("object", 2, 8).moves(0.4, 10, 20)
    alert = first(story.play(Setup(Config(warning=WarningConfig("line_crossing")))), "alert")
    assert alert.time_s == pytest.approx(crossing_s(story) - 1, abs=0.2)


@pytest.mark.parametrize("step_s", [0.04, 0.1])
def test_hold_hysteresis_and_cool_down_go_by_seconds(step_s):
    latch, times_s = Latch(release=0.7, hold_s=1, cool_down_s=2), np.arange(0, 10, step_s)
    urgency = np.select([times_s < 0.2, times_s < 2, times_s < 4, times_s < 6], [1, 0, 1, 0.8], 0.6)
    spells = [(is_on, len(list(run)) * step_s) for is_on, run in groupby(map(latch.update, times_s, urgency))]
    assert [is_on for is_on, _ in spells] == [True, False, True, False]
    assert [seconds for _, seconds in spells] == pytest.approx([1, 2, 3, 4], abs=0.11)
