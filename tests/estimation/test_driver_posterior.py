"""What the service learns of a driver, and of a driver who has stopped correcting."""

import numpy as np
import pytest
import scipy.signal

from drives import MARKINGS_ONLY, ROOM_M, Story, answers, between, column, shipped, simulated
from lanerisk.forecast.monte_carlo import monte_carlo
from lanerisk.monitor.cycle import initial_state
from lanerisk.samples import Quantity
from road_drivers import PUBLISHED, movements_m

LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def monitor_after(story, quantities=Quantity):
    monitor = shipped().new_monitor()
    (risk,) = monitor.cycles(samples := story.samples(quantities), 0)[:1]
    for cycle in range(50, int(story.times_s[-1] * 25) + 1, 50):
        is_new = (samples["time_s"] > (cycle - 50) / 25) & (samples["time_s"] <= cycle / 25)
        (risk,) = monitor.cycles(samples[is_new], cycle)
    return monitor, risk


def swaying(frequency, damping, seconds=300):
    """A second-order lane keeper, pushed about by noise."""
    story = Story(seconds + 0.1)
    to_speed = scipy.signal.bilinear([1, 0], [1, 2 * damping * frequency, frequency**2], fs=50)
    lateral_mps = scipy.signal.lfilter(
        *to_speed, np.random.default_rng(1).standard_normal(len(story.times_s))
    )
    story.lateral_mps = 0.12 * lateral_mps / lateral_mps.std()
    return story


@pytest.mark.parametrize("quantities", [Quantity, MARKINGS_ONLY], ids=["all", "markings"])
def test_it_tells_a_slow_driver_from_a_quick_one(quantities):
    slow, quick = (
        monitor_after(swaying(one, 0.5), quantities)[0].state.posterior.average for one in (0.3, 1.1)
    )
    assert quick.gains[0] / slow.gains[0] > 3


def test_an_unsignalled_lane_change_is_not_held_against_the_driver():
    kept, changed = (monitor_after(Story(26.1).moves(mps, 20, 24.4))[0].state.posterior for mps in (0, 0.8))
    assert changed.average.noise_scale < 1.6 * kept.average.noise_scale


@pytest.mark.parametrize("calm_s", [20, 300])
@pytest.mark.parametrize(("lateral_mps", "speed_kmh"), [(0.4, 100), (-0.3, 130), (0.45, 70)])
def test_a_drift_with_the_eyes_away_is_likelier_than_not_a_second_ahead(calm_s, lateral_mps, speed_kmh):
    crossing_s = calm_s + ROOM_M / abs(lateral_mps)
    story = Story(crossing_s, speed_kmh).looks_at("console", calm_s - 1, crossing_s)
    risks = story.moves(lateral_mps, calm_s, crossing_s + 1).play()
    assert between(risks, crossing_s - 1, crossing_s)[0].p_departure > 0.5


def test_a_signal_to_the_other_side_does_not_hide_a_lapse():
    def drift():
        return Story(22).looks_at("console", 19, 22).moves(0.4, 20, 23)

    plain, signalled = (
        between(story.play(), 21.1, 22)[0].p_departure
        for story in (drift(), drift().signals("right", 18, 22))
    )
    assert signalled == pytest.approx(plain, abs=0.1)


def test_restless_turning_makes_a_stranger_riskier():
    calm = Story(12).samples({*MARKINGS_ONLY, Quantity.YAW_RATE_RADPS})
    restless = calm.copy()
    is_yaw_rate = restless["quantity"] == Quantity.YAW_RATE_RADPS
    restless["value"] += is_yaw_rate * 0.01 * np.sin(5 * restless["time_s"])  # too quick to move the car
    means = [column(between(answers(samples), 8, 12), "p_departure").mean() for samples in (calm, restless)]
    assert means[1] > 2 * means[0]


def test_stillness_with_the_eyes_closed_does_not_pass_for_skill():
    def noise_after_stillness(region):
        story = swaying(0.6, 0.7, 68).looks_at(region, 58, 70).moves(0, 58, 70)
        return monitor_after(story)[0].state.posterior.average.noise_scale

    assert noise_after_stillness("eyes_closed") > 1.05 * noise_after_stillness("road")


def test_only_a_driver_who_sees_the_marking_come_corrects_harder():
    def urgency(region, lateral_mps):
        monitor, risk = monitor_after(Story(12.1).looks_at(region, 9, 13).moves(lateral_mps, 10.5, 13))
        return initial_state(monitor.state, monitor.compiled_models[0], risk.eyes_off_s, 1.8).effort.urgency

    assert urgency("road", 0.4) > 0.3
    assert urgency("console", 0.4) == urgency("road", 0) == 0


def test_without_gaze_the_missing_correction_shows_a_lapse():
    blind = set(Quantity) - {Quantity.GAZE}
    drifting, corrected = (Story(22.1).moves(0.4, 20, end_s) for end_s in (23, 21))
    assert monitor_after(drifting, blind)[0].state.lapse.chance > 0.3
    assert monitor_after(corrected, blind)[0].state.lapse.chance < 0.1


def test_a_winding_road_is_no_riskier_than_a_straight_one():
    story = swaying(0.6, 0.7, 60)
    straight, winding = story.samples(), story.samples()
    per_curvature = {
        Quantity.CURVATURE_1PM: 1,
        Quantity.STEERING_RAD: 64,
        Quantity.YAW_RATE_RADPS: story.speed_mps,
    }
    for quantity, factor in per_curvature.items():
        winding["value"] += (winding["quantity"] == quantity) * factor * np.sin(winding["time_s"] / 2.5) / 600
    means = [np.nanmean(column(answers(samples), "p_departure")) for samples in (straight, winding)]
    assert means[1] == pytest.approx(means[0], rel=0.3)


@pytest.mark.parametrize("spike_m", [0.1, 0.2, 0.5])
def test_a_spike_of_both_markings_is_no_swerve(spike_m):
    samples = Story(23).moves(0.1, 2, 5).samples(MARKINGS_ONLY)
    shape = np.maximum(1 - np.abs(samples["time_s"] - 20) / 0.15, 0)
    samples["value"] -= spike_m * shape * np.isin(samples["quantity"], LINES)
    assert column(between(answers(samples), 19, 23), "p_departure").max() < 0.25


def test_an_unseen_marking_is_uncertain_and_a_seen_one_is_not():
    def risk_near(side, lost):
        return monitor_after(Story(40.1).moves(side * 0.1, 2, 7).loses(lost, 10, 50))

    (monitor, unseen), (_, seen), (_, both) = (
        risk_near(-1, LINES[1:]),
        risk_near(1, LINES[1:]),
        risk_near(1, []),
    )
    assert unseen.p_departure > 1.5 * seen.p_departure
    assert seen.p_departure == pytest.approx(both.p_departure, abs=0.03)
    initial = initial_state(monitor.state, monitor.compiled_models[0], 0.0, 1.8)
    plain = np.isnan(monte_carlo(initial, shipped().policy, np.random.default_rng(0), 20_000, 126)[:, -1])
    assert unseen.p_departure == pytest.approx(plain.mean(), abs=0.04)


def test_the_simulated_driver_moves_as_real_ones_do():
    truth, _ = simulated(shipped(), 30, 0, MARKINGS_ONLY)
    ratios = np.divide(movements_m(truth.car[:, 0], 25), PUBLISHED["normal"])
    assert np.abs(np.log(np.delete(ratios, 1))).max() < np.log(1.5)  # over 0.2 s, the camera's error rules
    assert np.abs(truth.car[:, 0]).max() < 1.75
