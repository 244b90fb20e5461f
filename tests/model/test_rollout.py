import numpy as np
import pytest

from drives import MARKINGS_ONLY, Story, known, shipped
from lanerisk.model.belief import WIDTH
from lanerisk.model.dynamics import car_step
from lanerisk.model.level import law_of, level_now
from lanerisk.model.policy import speed_rows, steering_at
from lanerisk.model.predict import Predictor
from lanerisk.monitor.monitor import Monitor, Settings
from lanerisk.vehicle import Vehicle
from support import DATA

SITUATIONS = np.loadtxt(DATA / "known-answers" / "situations.csv", delimiter=",", skiprows=1)
REPEATS = 1000


@pytest.fixture(scope="module")
def forecasts():
    found = Predictor(known().model).predict(np.repeat(SITUATIONS[:, :9], REPEATS, axis=0))
    return found.reshape(len(SITUATIONS), REPEATS, -1)


def test_it_is_unbiased_on_every_known_answer(forecasts):
    p, (expected, expected_se) = forecasts[..., 0], SITUATIONS[:, 9:].T
    errors = (p.mean(1) - expected) / np.sqrt(p.var(1) / REPEATS + expected_se**2)
    assert np.abs(errors).max() < 4
    assert np.mean(errors**2) < 2


def test_it_is_far_more_precise_than_counting(forecasts):
    expected = SITUATIONS[:, 9]
    gains = expected * (1 - expected) / 100 / forecasts[..., 0].var(1)
    assert np.median(gains) > 75
    assert gains.min() > 10


def test_its_stated_error_is_near_its_real_one(forecasts):
    ratios = np.sqrt(np.mean(forecasts[..., 2] ** 2, axis=1)) / forecasts[..., 0].std(1)
    assert ratios.min() > 0.7
    assert ratios.max() < 3


def plain_trajectories(monitor, risk, is_attentive, count=40_000):
    """Offsets from the monitor's present belief, with no variance reduction."""
    generator, model, policy, drive = (
        np.random.default_rng(1),
        shipped().model,
        shipped().policy,
        monitor.drive,
    )
    belief, (gains, sigma) = drive.tracker.belief, steering_at(policy, risk.speed_mps)
    start = generator.multivariate_normal(belief.state[:6], belief.covariance[:6, :6], count)
    x, preferred = start[:, :3], np.outer(start[:, 5], [1, 0, 0])
    away = np.full(count, 0 if is_attentive else round(risk.eyes_off_s * 25))
    believed = x - np.c_[start[:, 3:5], np.zeros(count)] * (away > 0)[:, None]
    level = level_now(drive.activity, law_of(model.level)) ** drive.track_record.power
    level *= drive.track_record.factor * generator.lognormal(0, drive.track_record.spread, count)
    mode = generator.choice(3, count, p=drive.attention.chances[:3])
    on_road_next = policy.on_road_next[speed_rows(np.array(risk.speed_mps))]
    (a, b), offsets = map(np.array, car_step(risk.speed_mps, model.steering_gain)), []
    for _ in range(125):
        shocks = level[:, None] * generator.standard_normal((count, 3))
        push = np.outer((believed - preferred) @ gains + sigma * shocks[:, 2], b)
        x = x @ a.T + push + shocks * (model.noise.offset_m, model.noise.heading_rad, 0)
        away = np.where(is_attentive | (generator.random(count) < on_road_next[mode, away]), 0, away + 1)
        believed = np.where(away[:, None] > 0, believed @ a.T + push, x)
        offsets.append(x[:, 0])
    return np.array(offsets), (belief.state[WIDTH] - 1.8) / 2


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
