"""Stories of a driver, from samples to the warning."""

import functools
from itertools import groupby

import numpy as np
import pytest

from drives import MARKINGS_ONLY, ROOM_M, Story, between
from lanerisk.config import Config
from lanerisk.message import Risk
from lanerisk.samples import Quantity
from lanerisk.setup import Setup
from lanerisk.warning.policy import Latch, Warner, WarningConfig

LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def levels(risks):
    return {risk.warning for risk in risks}


def first(risks, level):
    return next(risk for risk in risks if risk.warning == level)


@functools.cache
def with_rule(rule):
    return Setup(Config(warning=WarningConfig(rule)))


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


@pytest.mark.parametrize("flicker", ["eyes_closed", "unknown", "road", "console"])
@pytest.mark.parametrize("speed_kmh", [25, 100])
def test_eyes_closed_however_the_tracker_flickers(flicker, speed_kmh):
    story = Story(20, speed_kmh).looks_at("eyes_closed", 10, 18)
    for start_s in np.arange(10.14, 17.9, 0.16):
        story.looks_at(flicker, start_s - 0.001, start_s + 0.019)
    risks = story.play()
    assert levels(between(risks, 0, 10.95) + between(risks, 18.2, 20)) == {"none"}
    assert {risk.gaze for risk in between(risks, 10.55, 18)} == {"eyes_closed"}
    assert {(risk.warning, risk.warning_cause) for risk in between(risks, 11.05, 18)} == {
        ("alert", "eyes_off")
    }


@pytest.mark.parametrize(("closed_s", "alerts"), [(0.7, False), (1.0, True), (2.0, True)])
def test_a_microsleep(closed_s, alerts):
    assert ("alert" in levels(Story(14).looks_at("eyes_closed", 10, 10 + closed_s).play())) == alerts


def texting(speed_kmh, away_s, back_s):
    story = Story(40, speed_kmh)
    for start_s in np.arange(5, 40, away_s + back_s):
        story.looks_at("object", start_s, start_s + away_s)
    return story


@pytest.mark.parametrize("speed_kmh", [30, 100])
def test_long_glances_that_short_looks_separate_add_up(speed_kmh):
    assert first(texting(speed_kmh, 2.8, 0.4).play(), "alert").time_s == pytest.approx(5 + 11.2, abs=0.2)
    assert levels(texting(speed_kmh, 2.5, 2.2).play()) == {"none"}


@pytest.mark.parametrize("lateral_mps", [0.2, -0.4, 0.7])
@pytest.mark.parametrize("is_fitted", [True, False], ids=["lost", "missing"])
def test_without_gaze_an_imminent_departure_sounds(lateral_mps, is_fitted):
    story = Story(16).looks_at("unknown", 9.5, 16).moves(lateral_mps, 10, 16)
    alert = first(story.play(quantities=set(Quantity) - (set() if is_fitted else {Quantity.GAZE})), "alert")
    assert crossing_s(story) - 1.5 < alert.time_s < crossing_s(story) - 0.2
    assert (alert.warning_side, alert.warning_cause) == ("left" if lateral_mps > 0 else "right", "drift")


@pytest.mark.parametrize(("lever", "side", "lateral_mps"), [("left", "right", -0.2), ("right", "left", 0.5)])
def test_a_turn_signal_excuses_only_its_own_side(lever, side, lateral_mps):
    story = Story(16).signals(lever, 9, 16).looks_at("console", 9.5, 16).moves(lateral_mps, 10, 16)
    alert = next(risk for risk in story.play() if risk.warning_side and risk.warning == "alert")
    assert alert.warning_side == side
    assert alert.time_s < crossing_s(story) - 0.5


@pytest.mark.parametrize("over_the_shoulder", ["side_window", "unknown"])
def test_a_mirror_and_shoulder_check_before_a_lane_change(over_the_shoulder):
    story = Story(20).looks_at("mirror", 10, 11.2).looks_at("side_window", 11.2, 11.5).moves(0.8, 11, 15.4)
    assert levels(story.looks_at(over_the_shoulder, 11.5, 12.4).play()) == {"none", "caution"}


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


def test_in_town_only_a_glance_of_six_seconds_warns():
    risks = Story(15, 21).looks_at("object", 5, 15).moves(0.3, 5, 9).play()
    assert (levels(between(risks, 0, 11)), levels(between(risks, 11, 15))) == ({"none"}, {"alert"})


@pytest.mark.parametrize("rule", ["lanerisk", "eyes_off", "euro_ncap", "attend"])
def test_under_20_kmh_nothing_warns(rule):
    story = Story(30, 19).looks_at("object", 2, 20).looks_at("eyes_closed", 20, 30)
    assert levels(story.play(with_rule(rule))) == {"none"}


@pytest.mark.parametrize("quantities", [Quantity, MARKINGS_ONLY], ids=["all", "markings"])
@pytest.mark.parametrize("speed_kmh", [65, 130])
@pytest.mark.parametrize("lateral_mps", [0.1, -0.3, 0.5])
def test_a_drift_is_warned_of_before_the_marking(lateral_mps, speed_kmh, quantities):
    story = Story(20, speed_kmh).moves(lateral_mps, 10, 20)
    caution = first(story.play(quantities=quantities), "caution")
    assert 9.5 < caution.time_s < crossing_s(story) - 0.25
    assert caution.warning_side == ("left" if lateral_mps > 0 else "right")


@pytest.mark.parametrize(
    ("rule", "speed_kmh", "region", "after_s"),
    [
        ("attend", 100, "object", 2.1),
        ("euro_ncap", 100, "mirror", 3),
        ("euro_ncap", 30, "object", 3),
        ("euro_ncap", 100, "eyes_closed", 1),
        ("eyes_off", 100, "object", 3.5),
        ("eyes_off", 30, "console", 6),
        ("eyes_off", 100, "side_window", None),
        ("eyes_off", 100, "mirror", None),
    ],
)
def test_a_rival_gaze_rule_takes_its_place(rule, speed_kmh, region, after_s):
    risks = Story(12, speed_kmh).looks_at(region, 5, 12).play(with_rule(rule))
    alert_s = next((risk.time_s - 5 for risk in risks if risk.warning == "alert"), None)
    assert alert_s == pytest.approx(after_s, abs=0.06)


def test_euro_ncap_counts_afresh_after_two_seconds_on_the_road():
    assert "alert" in levels(texting(100, 2.5, 1.8).play(with_rule("euro_ncap")))
    assert levels(texting(100, 2.5, 2.2).play(with_rule("euro_ncap"))) == {"none"}


def warnings_at(config, p_by_second, lateral_mps):
    risk = Risk(seq=0, time_s=0, status="ok", reasons=(), car_width_m=1.8, eyes_off_s=0.0, speed_mps=25.0)
    risk.p_by_second, risk.heading_rad, warner = p_by_second, lateral_mps / 25, Warner(config)
    risk.p_departure = risk.p_left = p_by_second[-1]
    return [warner.decide(risk).level for _ in range(4)]


def test_by_default_the_probability_within_five_seconds_decides_once_it_holds():
    assert warnings_at(WarningConfig(), [0, 0, 0.2, 0.4, 0.51], 0) == ["none", "none", "none", "caution"]
    assert set(warnings_at(WarningConfig(), [0.3, 0.4, 0.4, 0.4, 0.45, 0.9], 0.4)) == {"none"}


@pytest.mark.parametrize(
    ("p_soon", "lateral_mps", "level"),
    [(0.21, 0.1, "caution"), (0.19, 0.1, "none"), (0.69, 0.05, "none"), (0.71, 0.05, "caution")],
)
def test_caution_p_keeps_its_meaning(p_soon, lateral_mps, level):
    assert set(warnings_at(WarningConfig(caution_p=0.2), [0, p_soon, 0.9, 0.9, 0.9], lateral_mps)) == {level}


def test_the_line_crossing_rule_ignores_the_driver():
    story = Story(20).looks_at("object", 2, 8).moves(0.4, 10, 20)
    alert = first(story.play(with_rule("line_crossing")), "alert")
    assert alert.time_s == pytest.approx(crossing_s(story) - 1, abs=0.2)


@pytest.mark.parametrize("step_s", [0.04, 0.1])
def test_hold_hysteresis_and_cool_down_go_by_seconds(step_s):
    latch, times_s = Latch(release=0.7, hold_s=1, cool_down_s=2), np.arange(0, 10, step_s)
    urgency = np.select([times_s < 0.2, times_s < 2, times_s < 4, times_s < 6], [1, 0, 1, 0.8], 0.6)
    spells = [
        (is_on, len(list(run)) * step_s)
        for is_on, run in groupby(map(latch.update, times_s, urgency, strict=True))
    ]
    assert [is_on for is_on, _ in spells] == [True, False, True, False]
    assert [seconds for _, seconds in spells] == pytest.approx([1, 2, 3, 4], abs=0.11)
