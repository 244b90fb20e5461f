"""The filter follows what changes: the road, the markings, the sensors and the driver's hand."""

import numpy as np
import pytest

from drives import MARKINGS_ONLY, Story, answers, between, column, shipped
from lanerisk.driver.state import CAMERA_ERROR, CURVATURE, OFFSET, YAW_RATE_BIAS
from lanerisk.samples import Quantity

LINES = Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M


def add(samples, quantities, amounts):
    samples["value"] += np.isin(samples["quantity"], quantities) * amounts
    return samples


def estimator_after(samples, cycles=None):
    monitor = shipped().new_monitor()
    monitor.cycles(samples, 0, cycles or int(samples["time_s"][-1] * 25))
    return monitor.state.estimator


def room_m(risks, side):
    """To the left marking, with side 1, or to the right, with -1."""
    return column(risks, "lane_width_m") / 2 - side * column(risks, "offset_m")


def test_a_marking_that_jumps_leaves_the_other_where_it_was():
    samples = Story(13).samples()
    risks = answers(add(samples, LINES[0], 0.9 * (samples["time_s"] >= 10)))
    assert room_m(between(risks, 10, 13), -1) == pytest.approx(1.75, abs=0.05)
    assert room_m(between(risks, 10.4, 13), 1) == pytest.approx(2.65, abs=0.05)


def test_of_two_markings_that_make_no_lane_the_nearer_is_trusted():
    samples = Story(11.5).samples()
    risks = answers(add(samples, LINES[0], 2.2 * (samples["time_s"] >= 10)))
    assert room_m(between(risks, 10, 11.5), -1) == pytest.approx(1.75, abs=0.05)


def test_a_lane_that_narrows_slowly_is_followed():
    samples = Story(50).samples()
    narrower_m = 0.005 * np.maximum(samples["time_s"] - 30, 0)
    risks = answers(add(add(samples, LINES[0], -narrower_m), LINES[1], narrower_m))
    assert risks[-1].lane_width_m == pytest.approx(3.3, abs=0.03)


def test_a_bend_is_not_taken_for_steering_out_of_the_lane():
    story = Story(24)
    samples = story.samples()
    curvature_1pm = np.clip(samples["time_s"] - 20, 0, 3) / 3 / 1000
    add(samples, Quantity.CURVATURE_1PM, curvature_1pm)
    add(samples, Quantity.STEERING_RAD, 64 * curvature_1pm)
    add(samples, Quantity.YAW_RATE_RADPS, story.speed_mps * curvature_1pm)
    halfway = samples[samples["time_s"] <= 21]
    assert estimator_after(halfway).ekf.state[CURVATURE] == pytest.approx(1 / 3000, rel=0.2)


def test_a_zero_that_drifts_is_followed():
    samples = Story(600).samples()
    add(samples, Quantity.YAW_RATE_RADPS, 0.002 * np.clip(samples["time_s"] - 480, 0, 60) / 60)
    assert estimator_after(samples).ekf.state[YAW_RATE_BIAS] == pytest.approx(0.002, rel=0.2)


def test_a_swerve_is_followed_from_the_markings_alone():
    story = Story(12).moves(1.0, 10, 10.8)
    risks = between(story.play(quantities=MARKINGS_ONLY), 10, 12)
    errors_m = column(risks, "offset_m") - np.interp(column(risks, "time_s"), story.times_s, story.offset_m)
    assert np.abs(errors_m).max() < 0.2


def test_the_error_that_both_markings_share_is_learnt():
    steady, rolling = Story(40).samples(MARKINGS_ONLY), Story(40).samples(MARKINGS_ONLY)
    add(rolling, LINES, 0.06 * np.sin(2 * np.pi * 1.3 * rolling["time_s"]))
    assert estimator_after(rolling).shared_error.variance > 4 * estimator_after(steady).shared_error.variance


def test_the_filter_follows_the_camera_into_the_next_lane_at_once():
    story = Story(14).moves(0.8, 10, 14)
    risks = between(story.play(), 12.4, 13)  # the camera changes lanes at 12.2 s
    truth_m = np.interp(column(risks, "time_s"), story.times_s, story.offset_m) - 3.5
    assert column(risks, "offset_m") == pytest.approx(truth_m, abs=0.05)
    assert column(risks, "heading_rad") == pytest.approx(0.8 / story.speed_mps, rel=0.15)


def test_a_spike_that_passes_the_gate_goes_to_the_cameras_error():
    def moved(spike_m):
        samples = Story(20.01).samples(MARKINGS_ONLY)
        return estimator_after(add(samples, LINES, -spike_m * (samples["time_s"] > 19.99)), 501).ekf.state

    changes = np.array([moved(spike_m) for spike_m in np.arange(0.06, 0.2, 0.01)]) - moved(0)
    assert changes[:, CAMERA_ERROR].max() > 3 * changes[:, OFFSET].max()


def test_after_a_long_loss_the_first_markings_place_the_car():
    story = Story(15).moves(0.1, 2, 8).loses(LINES, 10, 14)
    samples = story.samples()
    risks = answers(add(samples, LINES, 1.1 * (samples["time_s"] >= 14)))
    assert column(between(risks, 14.1, 15), "offset_m") == pytest.approx(-0.5, abs=0.1)
