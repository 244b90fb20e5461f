import numpy as np
import pytest

from drives import Story, answers, as_drive, between, column, known, shipped, simulated
from lanerisk.samples import SAMPLE, Quantity

LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def statuses(risks):
    return {risk.status for risk in risks}


def test_without_any_sample_it_says_so_and_gives_no_number():
    (risk,) = shipped().new_monitor(paths=True).cycles(np.empty(0, SAMPLE), 1000)
    assert (risk.status, risk.warning) == ("unavailable", "none")
    assert {"no_speed", "no_markings"} <= set(risk.reasons)
    assert risk.p_departure is risk.p_by_second is risk.offset_m is risk.eyes_off_s is risk.path is None


def test_the_probabilities_agree_with_each_other():
    for risk in answers(simulated(known(), 1, 1)[1])[5:]:
        assert risk.status == "ok"
        assert risk.p_left + risk.p_right == pytest.approx(risk.p_departure, abs=1e-12)
        assert 0 <= risk.p_left <= risk.p_departure <= 1
        assert risk.p_by_second == sorted(risk.p_by_second)
        assert (len(risk.p_by_second), risk.p_by_second[-1]) == (5, risk.p_departure)


@pytest.mark.parametrize(
    ("lost", "status", "reason"),
    [
        ([Quantity.SPEED_MPS], "unavailable", "speed_stale"),
        (LINES, "unavailable", "left_line_stale"),
        ([Quantity.GAZE], "degraded", "gaze_stale"),
        ([Quantity.STEERING_RAD], "degraded", "steering_stale"),
    ],
)
def test_a_stale_input_shows_within_a_cycle(lost, status, reason):
    risks = Story(10).loses(lost, 5.01, 8).play()
    assert statuses(between(risks, 1, 5.3) + between(risks, 8.04, 10)) == {"ok"}
    for risk in between(risks, 5.32, 8):
        assert (risk.status, risk.p_departure is None) == (status, status == "unavailable")
        assert reason in risk.reasons


def test_a_fresh_start_does_not_forget_what_the_car_sends():
    risks = Story(20).loses(Quantity, 2, 16).loses([Quantity.STEERING_RAD], 2, 18).play()
    assert {(risk.status, risk.reasons) for risk in between(risks, 16, 18)} == {
        ("degraded", ("steering_stale",))
    }
    assert statuses(between(risks, 18.1, 20)) == {"ok"}


def test_an_invalid_marking_shows_at_once():
    samples = Story(10).samples()
    samples["value"][np.isin(samples["quantity"], LINES) & (samples["time_s"] >= 5)] = np.nan
    risks = answers(samples)
    assert all("left_line_invalid" in risk.reasons for risk in between(risks, 5, 10))
    assert statuses(between(risks, 5.3, 10)) == {"unavailable"}


def test_a_slow_signal_is_stale_only_after_three_of_its_periods():
    samples = Story(20).loses([Quantity.TURN_SIGNAL], 10.01, 20).samples()
    risks = answers(samples[(samples["quantity"] != Quantity.TURN_SIGNAL) | (samples["time_s"] % 1 == 0)])
    assert statuses(between(risks, 4, 13)) == {"ok"}
    assert statuses(between(risks, 13.04, 20)) == {"degraded"}


def test_without_gaze_it_does_not_assume_eyes_on_the_road():
    watching, unseen = (
        between(Story(20).moves(0.1, 2, 6).play(known(), quantities), 10, 20)
        for quantities in (Quantity, set(Quantity) - {Quantity.GAZE})
    )
    assert {(risk.status, risk.reasons, risk.eyes_off_s) for risk in unseen} == {
        ("degraded", ("gaze_missing",), None)
    }
    assert column(unseen, "p_departure").mean() > 1.2 * column(watching, "p_departure").mean()


def test_it_starts_at_50_kmh_and_stops_only_below_45():
    samples = Story(20).samples()
    is_speed = samples["quantity"] == Quantity.SPEED_MPS
    samples["value"][is_speed] = np.interp(samples["time_s"][is_speed], [0, 10, 20], [43, 53, 43]) / 3.6
    risks = answers(samples)
    assert {risk.reasons for risk in between(risks, 0, 6.9) + between(risks, 18.1, 20)} == {("low_speed",)}
    assert statuses(between(risks, 7.1, 17.9)) == {"ok"}


def test_lane_centring_makes_it_inactive():
    risks = between(Story(10).sets(Quantity.ASSIST_ACTIVE, 1, 5, 10).play(), 5, 10)
    assert {(risk.status, risk.reasons, risk.p_departure) for risk in risks} == {
        ("inactive", ("lane_centring",), None)
    }


def test_a_filter_that_has_overflowed_starts_afresh_and_publishes_nothing_of_it():
    samples, monitor = Story(10).samples(), shipped().new_monitor()
    monitor.cycles(samples[samples["time_s"] <= 5], 0, 126)
    monitor.state.estimator.ekf.state[0] = np.inf
    first, *later = monitor.cycles(samples[samples["time_s"] > 5], 126, 100)
    assert (first.status, first.p_departure, first.offset_m) == ("unavailable", None, None)
    assert "filter_reset" in first.reasons
    assert statuses(later[10:]) == {"ok"}


def test_with_hindsight_a_signal_is_stale_at_the_same_cycles():
    times_s = (
        np.cumsum(np.random.default_rng(0).choice([0.1, 0.5, 1.3, 4.1], 80, p=[0.5, 0.2, 0.2, 0.1])) + 0.013
    )
    samples = np.array([(time_s, Quantity.SPEED_MPS, 25.0) for time_s in times_s], SAMPLE)
    is_stale = np.isnan(as_drive(samples).resampled(Quantity.SPEED_MPS))
    assert 0.1 < is_stale.mean() < 0.9
    assert list(is_stale) == [risk.speed_mps is None for risk in answers(samples)]
