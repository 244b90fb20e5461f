import numpy as np
import pytest

from drives import MARKINGS_ONLY, Story, known, shipped
from lanerisk.forecast.monte_carlo import monte_carlo
from lanerisk.forecast.predictor import SITUATION, Predictor
from lanerisk.monitor.cycle import initial_state
from lanerisk.monitor.monitor import Monitor, Settings
from lanerisk.vehicle import Vehicle
from support import DATA

ANSWERS = DATA / "known-answers" / "situations.csv"
SITUATIONS = np.loadtxt(ANSWERS, SITUATION, delimiter=",", skiprows=1, usecols=range(9))
EXPECTED, EXPECTED_SE = np.loadtxt(ANSWERS, delimiter=",", skiprows=1, usecols=(9, 10), unpack=True)
REPEATS = 1000


@pytest.fixture(scope="module")
def forecasts():
    return Predictor(known().model).predict(SITUATIONS.repeat(REPEATS)).reshape(-1, REPEATS)


def test_it_is_unbiased_on_every_known_answer(forecasts):
    p = forecasts["p_departure"]
    errors = (p.mean(1) - EXPECTED) / np.sqrt(p.var(1) / REPEATS + EXPECTED_SE**2)
    assert np.abs(errors).max() < 4
    assert np.mean(errors**2) < 2


def test_so_is_the_plain_monte_carlo():
    predictor, generator, count = Predictor(known().model), np.random.default_rng(0), 5000
    initials = [predictor.initial_state(situation) for situation in SITUATIONS]
    p = [
        (np.abs(monte_carlo(one, known().policy, generator, count, 125)) > one.limit_m).any(1).mean()
        for one in initials
    ]
    assert np.abs((p - EXPECTED) / np.sqrt(EXPECTED * (1 - EXPECTED) / count)).max() < 4


def test_it_is_far_more_precise_than_counting(forecasts):
    gains = EXPECTED * (1 - EXPECTED) / 100 / forecasts["p_departure"].var(1)
    assert np.median(gains) > 75
    assert gains.min() > 10


def test_its_stated_error_is_near_its_real_one(forecasts):
    ratios = np.sqrt(np.mean(forecasts["p_error"] ** 2, axis=1)) / forecasts["p_departure"].std(1)
    assert ratios.min() > 0.55
    assert ratios.max() < 2.2


def test_with_the_shipped_model_it_is_typically_within_a_fifth():
    forecasts = Predictor(shipped().model).predict(SITUATIONS.repeat(300)).reshape(-1, 300)
    ratios = forecasts["p_error"].mean(1) / forecasts["p_departure"].std(1)
    assert np.median(ratios) == pytest.approx(1, abs=0.2)
    assert 0.6 < ratios.min() < ratios.max() < 2


def plain_trajectories(monitor, risk, is_attentive):
    """[step, trajectory]: whole paths from the monitor's present state; and the offset of a departure."""
    policy = shipped().policy
    initial = initial_state(
        monitor.state, monitor.compiled_models[0], 0 if is_attentive else risk.eyes_off_s, 1.8
    )
    if is_attentive:
        initial = initial._replace(effort=initial.effort._replace(lapse_chance=0.0))
    policy = policy._replace(on_road_next=np.maximum(policy.on_road_next, is_attentive))
    offsets_m = monte_carlo(initial._replace(limit_m=np.inf), policy, np.random.default_rng(1), 40_000, 125)
    return offsets_m.T, initial.limit_m


def test_every_field_matches_plain_trajectories_of_the_whole_model():
    story = Story(12.01, 108).looks_at("object", 10, 13).moves(0.12, 9, 13)
    samples = story.samples(MARKINGS_ONLY)
    risks = []
    for seed in range(15):
        monitor = Monitor(shipped().model, shipped().policy, Vehicle(), Settings(2000, seed=seed), paths=True)
        monitor.cycles(samples[samples["time_s"] <= 2.4], 60)
        risks += monitor.cycles(samples[samples["time_s"] > 2.4], 300)

    offsets, limit_m = plain_trajectories(monitor, risks[0], is_attentive=False)
    is_out = np.abs(offsets) > limit_m
    by_second = np.logical_or.accumulate(is_out)[24::25].mean(1)
    is_left = is_out.any(0) & (offsets[is_out.argmax(0), np.arange(offsets.shape[1])] > 0)
    assert 0.05 < by_second[-1] < 0.9
    assert np.mean([risk.p_by_second for risk in risks], 0) == pytest.approx(by_second, abs=0.007)
    assert np.mean([risk.p_left for risk in risks]) == pytest.approx(is_left.mean(), abs=0.007)
    bands = np.mean([[risk.path.p05_m, risk.path.p50_m, risk.path.p95_m] for risk in risks], 0)
    np.testing.assert_allclose(bands[:, 1::2], np.percentile(offsets[24::25], [5, 50, 95], axis=1), atol=0.06)
    attentive, _ = plain_trajectories(monitor, risks[0], is_attentive=True)
    expected = (np.abs(attentive) > limit_m).any(0).mean()
    assert np.mean([risk.p_if_attentive for risk in risks]) == pytest.approx(expected, abs=0.008)
