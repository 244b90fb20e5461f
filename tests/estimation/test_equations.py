"""The filter's steps against a textbook's matrices, and what each of them is for."""

import numpy as np
import pytest
import scipy.linalg

from drives import MARKINGS_ONLY, Story, between, column, known, shipped
from lanerisk.driver.dynamics import STEP_S, Loop, Steering
from lanerisk.driver.state import (
    CAMERA_ERROR,
    DRIVER_STATE_SIZE,
    HEADING,
    OFFSET,
    STATE_SIZE,
    STEERING,
    STEERING_RATE,
)
from lanerisk.estimation.ekf import EKF, innovation_variance, predict, process_of, update
from lanerisk.estimation.measurements import HEADING_SENSOR, LEFT_LINE, SENSOR_COUNT, Moment, expect_reading
from lanerisk.jit.decorators import new_record
from lanerisk.monitor.monitor import Monitor, Settings
from lanerisk.playback.sample_clock import replay
from lanerisk.samples import SAMPLE, Quantity
from lanerisk.vehicle import Vehicle

LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def random_filter():
    generator, ekf = np.random.default_rng(0), new_record(EKF)
    root = generator.normal(size=(STATE_SIZE, STATE_SIZE)) / 100
    ekf.state[:], ekf.covariance[:], ekf.H[:] = root[0], root @ root.T, generator.normal(size=STATE_SIZE)
    ekf.x0[:] = 1
    return ekf


def test_the_update_is_the_joseph_form():
    ekf = random_filter()
    x, p, h = ekf.state.copy(), ekf.covariance.copy(), ekf.H.copy()
    update(ekf, 0.3, innovation_variance(ekf, 0.01))
    gain = p @ h / (h @ p @ h + 0.01)
    kept = np.eye(STATE_SIZE) - np.outer(gain, h)
    np.testing.assert_allclose(ekf.state, x + 0.3 * gain)
    np.testing.assert_allclose(ekf.covariance, kept @ p @ kept.T + 0.01 * np.outer(gain, gain), atol=1e-15)


@pytest.mark.parametrize("eyes_off", [0.0, 1.0])
def test_the_prediction_is_the_papers_closed_loop(eyes_off):
    model, ekf, gains, speed_mps = known().model, random_filter(), np.array([-0.05, -3.0, -1.5]), 30.0
    x, p = ekf.state[:5].copy(), ekf.covariance[:5, :5].copy()
    ekf.state[5:DRIVER_STATE_SIZE] = ekf.covariance[5:DRIVER_STATE_SIZE] = 0
    ekf.covariance[:, 5:DRIVER_STATE_SIZE] = 0
    loop = Loop(speed_mps, model.steering_gain, Steering(tuple(gains), 0.07), model.disturbance)
    predict(ekf, process_of(model), loop, eyes_off, 2.0)

    rates = np.diag([speed_mps, speed_mps * model.steering_gain, 1], k=1) * STEP_S
    exact = np.eye(4) + rates + rates @ rates / 2 + rates @ rates @ rates / 6
    a, b = exact[:3, :3], exact[:3, 3:]
    f = np.block([[a + b * gains, -b * gains[:2]], [np.zeros((2, 3)), eyes_off * a[:2, :2]]])
    pushes = np.diag(model.disturbance)
    g = 2.0 * np.block([[0.07 * b, pushes], [np.zeros((2, 1)), eyes_off * pushes[:2]]])
    np.testing.assert_allclose(ekf.state[:5], f @ x, atol=1e-15)
    np.testing.assert_allclose(ekf.covariance[:5, :5], f @ p @ f.T + g @ g.T, atol=1e-15)


def test_the_cameras_shared_error_fades():
    model, ekf = known().model, random_filter()
    before_m, kept = ekf.state[CAMERA_ERROR], np.exp(-STEP_S / model.sensors.shared_line_memory_s)
    loop = Loop(30.0, model.steering_gain, Steering((-0.05, -3.0, -1.5), 0.07), model.disturbance)
    predict(ekf, process_of(model), loop, 0.0, 1.0)
    assert ekf.state[CAMERA_ERROR] == pytest.approx(kept * before_m)


@pytest.mark.parametrize("sensor", range(SENSOR_COUNT))
def test_a_late_sample_reads_the_state_as_it_then_was(sensor):
    process, speed_mps, age_s = process_of(known().model), 30.0, 0.03
    then, now = random_filter(), random_filter()
    moving = [OFFSET, HEADING, STEERING, STEERING_RATE]
    rates = np.diag([speed_mps, speed_mps * process.steering_gain, 1], k=1)
    now.state[moving] = scipy.linalg.expm(rates * age_s) @ then.state[moving]
    was, late, present = (
        expect_reading(sensor, Moment(ekf, process, speed_mps, age, 0.07))[0]
        for ekf, age in ((then, 0.0), (now, age_s), (now, 0.0))
    )
    assert abs(late - was) <= 0.05 * abs(present - was)


@pytest.mark.parametrize(("sensor", "variable"), [(LEFT_LINE, OFFSET), (HEADING_SENSOR, HEADING)])
def test_a_late_sample_is_doubted_by_the_disturbances_since(sensor, variable):
    process = process_of(known().model)._replace(disturbance=(0.01, 1e-5, 0.0))
    _, variance = expect_reading(sensor, Moment(random_filter(), process, 30.0, 5 * STEP_S, 0.07))
    assert variance == pytest.approx(5 * process.disturbance[variable] ** 2, rel=0.01)


def offset_errors_m(story, samples, vehicle, start_s, end_s):
    monitor = Monitor(shipped().model, shipped().policy, vehicle, Settings(trajectories=10))
    risks = between([risk for risks in replay([samples], monitor) for risk in risks], start_s, end_s)
    return column(risks, "offset_m") - np.interp(column(risks, "time_s"), story.times_s, story.offset_m)


def test_a_late_camera_is_compensated_for():
    story = Story(13).moves(0.3, 10, 13)
    samples = story.samples()
    samples["time_s"] += 0.25 * np.isin(samples["quantity"], LINES)
    samples = samples[samples["time_s"].argsort(kind="stable")]
    told = offset_errors_m(story, samples, Vehicle(delay_s=dict.fromkeys(LINES, 0.25)), 11.5, 12.4)
    untold = offset_errors_m(story, samples, Vehicle(), 11.5, 12.4)
    assert abs(told.mean()) < 0.02
    assert untold.mean() < -0.04


def test_a_marking_of_low_quality_counts_for_less():
    story, moved_m = Story(10.3), {}
    for quality in 0.25, 1.0:
        samples = story.samples(MARKINGS_ONLY)
        samples["value"] += 0.05 * (samples["quantity"] == Quantity.LEFT_LINE_M) * (samples["time_s"] >= 10)
        told = np.array([(9.99, Quantity.LEFT_QUALITY, quality)], SAMPLE)
        samples = np.insert(samples, samples["time_s"].searchsorted(9.99), told)
        moved_m[quality] = offset_errors_m(story, samples, Vehicle(), 10, 10.1).mean()
    assert moved_m[1.0] < moved_m[0.25] - 0.002
