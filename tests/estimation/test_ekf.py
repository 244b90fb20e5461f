import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from drives import MARKINGS_ONLY, ROOM_M, Story, answers, between, column, known, shipped, simulated
from lanerisk.driver.state import STEERING_SCALE
from lanerisk.monitor.monitor import Monitor, Settings
from lanerisk.playback.sample_clock import replay
from lanerisk.samples import Quantity
from lanerisk.study.simulation.driver import TwoPoint
from lanerisk.vehicle import Vehicle

SENSOR_SETS = pytest.mark.parametrize("quantities", [Quantity, MARKINGS_ONLY], ids=["all", "markings"])
LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def forecasts_and_outcomes(truth, risks, room_m=ROOM_M):
    steps = np.rint(column(risks, "time_s") * 25).astype(int)[50:-130]
    departs = sliding_window_view(np.abs(truth.car[1:, 0]) > room_m, 125).any(1)
    return column(risks, "p_departure")[50:-130], departs[steps]


@SENSOR_SETS
def test_the_filters_errors_match_its_own_covariance(quantities):
    truth, samples = simulated(known(), 20, 1, quantities)
    monitor, errors = known().new_monitor(), []
    cuts = np.searchsorted(samples["time_s"], np.arange(0, 1200), side="right")
    for second, batch in enumerate(np.split(samples, cuts)[:-1]):
        monitor.cycles(batch, 25 * second)
        belief = monitor.state.estimator.ekf
        if second > 10 and (truth.gaze[25 * second - 5 : 25 * second + 1] > 1).all():
            errors.append(
                (belief.state[:5] - truth.car[25 * second]) / belief.covariance.diagonal()[:5] ** 0.5
            )
    assert np.sqrt(np.mean(np.square(errors), axis=0)) == pytest.approx(np.ones(5), abs=0.2)


@SENSOR_SETS
def test_the_probability_is_calibrated_against_what_then_happens(quantities):
    """A wide car, because an hour holds too few departures of an ordinary one."""
    truth, samples = simulated(known(), 60, 2, quantities)
    monitor = Monitor(known().model, known().policy, Vehicle(width_m=2.7), Settings(trajectories=25))
    p, departs = forecasts_and_outcomes(
        truth, [risk for risks in replay([samples], monitor) for risk in risks], 0.4
    )
    assert p.mean() == pytest.approx(departs.mean(), rel=0.12)
    for low, high in (0, 0.07), (0.07, 0.15), (0.15, 0.4), (0.4, 0.8), (0.8, 1):
        chosen = (p > low) & (p <= high)
        assert p[chosen].mean() == pytest.approx(departs[chosen].mean(), abs=0.025, rel=0.15)


def test_the_shipped_model_is_not_calm_about_a_driver_unlike_itself():
    weaving = TwoPoint((0.15, 3.0, -1.2), 0.1, is_helped=True)
    truth, samples = simulated(known(), 20, 3, two_point=weaving)
    p, departs = (part[5000:] for part in forecasts_and_outcomes(truth, answers(samples)))
    assert 0.7 < p.mean() / departs.mean() < 2.5
    assert departs[p > np.quantile(p, 0.9)].mean() > 3 * departs[p < np.median(p)].mean()


def test_over_minutes_it_learns_that_a_steady_driver_is_steady():
    truth, samples = simulated(known(), 8, 3)
    p, _ = forecasts_and_outcomes(truth, answers(samples))
    assert p[-4500:].mean() < p[:750].mean() / 2


@pytest.mark.parametrize(
    ("quantity", "offset"),
    [(Quantity.STEERING_RAD, np.radians(5)), (Quantity.YAW_RATE_RADPS, 0.02), (Quantity.HEADING_RAD, 0.015)],
)
def test_a_sensors_zero_error_is_learnt_within_seconds(quantity, offset):
    _, samples = simulated(known(), 0.5, 4)
    clean = column(answers(samples), "p_departure")
    samples["value"] += offset * (samples["quantity"] == quantity)
    assert column(answers(samples), "p_departure")[75:] == pytest.approx(clean[75:], abs=0.02)


@pytest.mark.parametrize("scale", [0.7, 1.8])
def test_the_steering_gain_is_learnt(scale):
    _, samples = simulated(known(), 1, 5)
    samples["value"] *= np.where(samples["quantity"] == Quantity.STEERING_RAD, scale, 1)
    monitor = shipped().new_monitor()
    monitor.cycles(samples, 0, 1500)
    assert monitor.state.estimator.ekf.state[STEERING_SCALE] == pytest.approx(scale, rel=0.15)


@SENSOR_SETS
def test_spikes_do_not_throw_it(quantities):
    _, samples = simulated(known(), 1, 6, quantities)
    clean, generator = answers(samples), np.random.default_rng(0)
    sizes = np.zeros(len(Quantity))
    sizes[[Quantity.SPEED_MPS, Quantity.STEERING_RAD, Quantity.HEADING_RAD, *LINES]] = 20, 1, 0.1, 1, 1
    is_hit = (generator.random(len(samples)) < 0.01) & (samples["time_s"] > 2)
    samples["value"] += is_hit * generator.choice([-1, 1], len(samples)) * sizes[samples["quantity"]]
    for name, tolerance in ("offset_m", 0.04), ("p_departure", 0.06):
        assert column(answers(samples), name)[5:] == pytest.approx(column(clean, name)[5:], abs=tolerance)


@SENSOR_SETS
def test_a_lane_change_moves_it_to_the_next_lane(quantities):
    story = Story().moves(0.7, 10, 15)
    risks = story.play(quantities=quantities)
    true_m = np.interp(column(risks, "time_s"), story.times_s, story.offset_m)
    assert np.abs((column(risks, "offset_m") - true_m + 1.75) % 3.5 - 1.75).max() < 0.2
    assert {risk.warning for risk in between(risks, 17, 30)} == {"none"}


@pytest.mark.parametrize("lost_s", [0.6, 5])
def test_after_a_dropout_it_finds_the_car_where_it_now_is(lost_s):
    story = Story().loses(LINES, 10, 10 + lost_s).moves(0.5 / lost_s, 10, 10 + lost_s)
    risks = between(story.play(quantities=MARKINGS_ONLY), 11.5 + lost_s, 30)
    assert column(risks, "offset_m") == pytest.approx(story.offset_m[-1], abs=0.05)


def test_with_one_marking_the_lane_keeps_its_width():
    risks = between(Story().loses([Quantity.RIGHT_LINE_M], 10, 30).moves(0.1, 15, 20).play(), 22, 30)
    assert column(risks, "lane_width_m") == pytest.approx(3.5, abs=0.08)
    assert column(risks, "offset_m") == pytest.approx(0.5, abs=0.08)
    assert {(risk.status, risk.reasons) for risk in risks} == {("degraded", ("right_line_stale",))}
