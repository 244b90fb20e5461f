"""A scripted weave, of which some sensors show nothing."""

import numpy as np
import pytest

from lanerisk.config import Config
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.study.check.traffic import Files
from lanerisk.study.check.verdict import judge

REFERENCE = load_profile([])
SPEED_MPS, TIMES_S = 25.0, np.arange(0, 70, 0.04)
LEFT, RIGHT, HEADING = "left_line_m", "right_line_m", "heading_rad"
STEERING, YAW_RATE, CURVATURE = "steering_rad", "yaw_rate_radps", "curvature_1pm"


def drive(weave_m=0.12, bend_1pm=0.0):
    offset_m = weave_m * (np.sin(0.6 * TIMES_S) + 0.5 * np.sin(1.1 * TIMES_S) + 0.2 * np.sin(2 * TIMES_S))
    heading_rad, curvature_1pm = np.gradient(offset_m, 0.04) / SPEED_MPS, bend_1pm * np.sin(TIMES_S / 6)
    yaw_rate_radps = np.gradient(heading_rad, 0.04) + SPEED_MPS * curvature_1pm
    noisy = np.random.default_rng(3).normal
    return {
        "speed_mps": np.full(len(TIMES_S), SPEED_MPS),
        LEFT: noisy(1.75 - offset_m, 0.02),
        RIGHT: noisy(-1.75 - offset_m, 0.02),
        HEADING: noisy(heading_rad, 0.002),
        CURVATURE: noisy(curvature_1pm, 1e-4),
        STEERING: noisy(yaw_rate_radps / SPEED_MPS * 50, 0.002),
        YAW_RATE: noisy(yaw_rate_radps, 0.003),
    }


def held(columns, names, start_s=0, end_s=70):
    is_held = (start_s <= TIMES_S) & (end_s > TIMES_S)
    return columns | {name: np.where(is_held, columns[name][is_held][0], columns[name]) for name in names}


@pytest.fixture
def changes(tmp_path):
    def check(columns):
        path, header = tmp_path / "drive.csv", ",".join(["time_s", *columns])
        np.savetxt(path, np.c_[TIMES_S, *columns.values()], "%.6g", ",", header=header, comments="")
        problems = judge(Files([path], Config()), REFERENCE, float).problems
        return {problem.remedies[0][0].partition(": ")[2].partition(",")[0] for problem in problems}

    return check


@pytest.mark.parametrize(
    "names", [[LEFT], [HEADING], [STEERING], [YAW_RATE], [LEFT, RIGHT, HEADING], [STEERING, YAW_RATE]]
)
def test_sensors_that_never_change_are_named_and_no_other(changes, names):
    assert changes(held(drive(), names)) == {f"mend {name}" for name in names}


@pytest.mark.parametrize("names", [[LEFT, RIGHT], [YAW_RATE]])
def test_sensors_that_freeze_for_a_while(changes, names):
    assert changes(held(drive(0.3), names, 30, 40)) == {f"mend {name}" for name in names}


def test_curvature_is_stuck_only_if_the_road_bends(changes):
    assert changes(held(drive(bend_1pm=1e-3), [CURVATURE])) == {f"mend {CURVATURE}"}
    assert changes(held(drive(), [CURVATURE])) == set()


@pytest.mark.parametrize("name", [LEFT, HEADING, STEERING, YAW_RATE])
def test_noise_is_no_weave(changes, name):
    assert changes(held(drive(weave_m=0), [name])) == set()


def test_coarse_sensors_may_stand_still(changes):
    columns, steps = drive(), {LEFT: 0.25, RIGHT: 0.25, STEERING: np.radians(1.5)}
    coarse = {name: np.round(columns[name] / step) * step for name, step in steps.items()}
    assert not any(change.startswith("mend") for change in changes(columns | coarse))


def test_a_yaw_rate_in_degrees_with_only_the_markings_to_show_it(changes):
    columns = {name: drive()[name] for name in ("speed_mps", LEFT, RIGHT, YAW_RATE)}
    assert changes(columns | {YAW_RATE: np.degrees(columns[YAW_RATE])}) == {f"multiply {YAW_RATE} by 0.01745"}
