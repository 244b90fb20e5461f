"""Drafts for trackers' tables, and their clocks."""

import tomllib

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from typer.testing import CliRunner

import lanerisk
from lanerisk.cli.main import new_app
from lanerisk.inputs.profile.values import HeldMarker, Marker
from lanerisk.samples import SAMPLE, Quantity
from lanerisk.study.check.clock_offset import shift_by_markers, shift_by_signal
from lanerisk.study.check.unmapped import find_unmapped
from support import in_process

SPEED = Quantity.SPEED_MPS


def wandering(seed, seconds):
    times_s = np.arange(0, seconds, 0.01)
    return times_s, 25 + 60 * gaussian_filter1d(np.random.default_rng(seed).normal(size=len(times_s)), 150)


def samples(times_s, values):
    found = np.zeros(len(times_s), SAMPLE)
    found["time_s"], found["quantity"], found["value"] = times_s, SPEED, values
    return found


def write(path, delimiter=",", **columns):
    rows = zip(
        *(np.broadcast_to(one, len(next(iter(columns.values())))) for one in columns.values()), strict=True
    )
    path.write_text("\n".join(delimiter.join(map(str, row)) for row in [columns, *rows]) + "\n")
    return path


@pytest.mark.parametrize("drift", [0, 4e-4, -1e-4])
def test_offset_and_drift_from_a_noisy_copy_in_another_unit(drift):
    times_s, speeds = wandering(1, 900)
    own_s = np.arange(0, 800, 1 / 30)
    noise = np.random.default_rng(2).normal(0, 0.2, len(own_s))
    copy = samples(own_s + 1.7e9, 3.6 * np.interp(43.21 + own_s * (1 + drift), times_s, speeds) + noise)
    shift = shift_by_signal(SPEED, copy, samples(times_s[::10], speeds[::10]), 1.7e9)
    assert shift.offset_s + 1.7e9 == pytest.approx(43.21, abs=0.015)
    assert shift.drift == pytest.approx(drift, abs=2e-5)


def test_no_offset_from_what_cannot_tell_one():
    times_s, speeds = wandering(1, 300)
    wave = samples(times_s, np.sin(times_s))
    assert shift_by_signal(SPEED, wave[500:9000], wave, 5) is None
    assert shift_by_signal(SPEED, samples(times_s, 25), wave, 0) is None
    for seed in range(2, 8):
        assert shift_by_signal(SPEED, samples(*wandering(seed, 40)), samples(times_s, speeds), 0) is None


def test_markers_match_by_their_text_and_pattern():
    car = [Marker(time_s, "Sync") for time_s in (10, 400, 1010, 2010)] + [Marker(5, "start")]
    own = [Marker(100 + (time_s - 400) / 1.0005, "sync") for time_s in (400, 1010, 2010)]
    shift = shift_by_markers(own, car, 100)
    assert (shift.offset_s, shift.drift) == pytest.approx((300, 5e-4))
    assert shift_by_markers(own[:1], car, 100) is None
    filled = [Marker(10, "task"), *(HeldMarker(time_s, "task") for time_s in range(11, 40))]
    assert shift_by_markers([Marker(3, "task")], filled, 3).offset_s == pytest.approx(7)


def test_a_draft_names_what_is_plain_and_finds_the_clock(tmp_path):
    times_s, speeds = wandering(3, 60)
    lane = {"left_line_m": (speeds / 14).round(3)[::10], "right_line_m": (speeds / 14 - 3.6).round(3)[::10]}
    car = write(tmp_path / "car.csv", time_s=times_s[::10].round(1), speed_mps=speeds[::10], **lane)
    rows = np.arange(500, 5500, 2)
    zones = np.select([rows % 1000 < 100, rows % 1000 < 150], ["Radio", "Zone 7"], "Windshield")
    columns = {
        "Frame": rows,
        "Stamp": 10 * rows + 12_500,
        "Zone": zones,
        "Quality": 0.9,
        "Speed": speeds[rows],
    }
    eyes, profile = write(tmp_path / "eyes.tsv", "\t", **columns), tmp_path / "eyes.toml"
    in_process("check", car, eyes, "--out", profile)
    assert tomllib.loads(profile.read_text()) == {
        "time": {"signal": "Stamp", "unit": "ms", "offset_s": -12.5},
        "gaze": {
            "signal": "Zone",
            "valid": {"signal": "Quality", "min": 0.5},
            "when": {"road": ["Windshield"], "console": ["Radio"]},
        },
        "speed": {"signal": "Speed", "unit": "m/s", "clock_only": True},
    }
    assert '"Zone 7", in 5.0% of the rows' in profile.read_text()
    assert "is on the car's clock" in in_process("check", car, eyes, "--vehicle", profile)

    profile.write_text(profile.read_text().replace("offset_s = -12.500", "offset_s = 900"))
    done = CliRunner().invoke(new_app(["check"]), ["check", str(car), str(eyes), "--vehicle", str(profile)])
    assert done.exit_code == 1
    assert "under [time], set offset_s = -12.500" in done.stdout


def test_a_draft_centres_the_road_on_the_usual_gaze(tmp_path):
    pitch = np.where(np.arange(300) % 50 < 10, -35.0, -4.0)
    columns = {"timestamp [ns]": 1_767_225_600 * 10**9 + 5_000_000 * np.arange(300), "worn": 1}
    table = write(tmp_path / "gaze.csv", **columns, **{"azimuth [deg]": 2.0, "elevation [deg]": pitch})
    draft = tomllib.loads(in_process("check", table))
    assert draft["time"] == {"signal": "timestamp [ns]", "unit": "ns"}
    assert [(test["min"], test["max"]) for test in draft["gaze"]["when"]["road"]] == [(-13, 17), (-14, 6)]


@pytest.fixture(scope="module")
def simulator(tmp_path_factory):
    in_process("simulate", "--minutes", 1.5, "--out", log := tmp_path_factory.mktemp("sim") / "drive.log")
    car = lanerisk.decode(log).ffill().dropna()[::7]
    return {
        "Time (s)": car.time_s,
        "Speed (m/s)": car.speed_mps,
        "SteeringAngle (rad)": car.steering_rad,
        "YawRate (rad/s)": car.yaw_rate_radps,
        "Heading (rad)": car.heading_rad,
        "Curvature (1/m)": car.curvature_1pm,
        "LeftLine (m)": car.left_line_m,
        "RightLine (m)": car.right_line_m,
    }


def drafted_scales(path, columns, *flipped):
    table = write(path, **columns | {title: -columns[title] for title in flipped})
    draft = tomllib.loads(in_process("check", table))
    return {table: keys["scale"] for table, keys in draft.items() if "scale" in keys}


def test_a_simulators_draft_keeps_no_wrong_sign(simulator, tmp_path):
    scales = drafted_scales(tmp_path / "sim.csv", simulator, "SteeringAngle (rad)", "RightLine (m)")
    assert scales == {"steering": -1, "right_line": -1}


def test_a_draft_mends_the_column_that_reads_as_a_signal_tables(simulator, tmp_path):
    assert drafted_scales(tmp_path / "sim.csv", simulator, "Heading (rad)") == {"heading": -1}


def test_angles_that_all_contradict_the_markings_are_commented_out(simulator, tmp_path):
    flipped = {title: -cells for title, cells in simulator.items() if "(rad" in title}
    draft = tomllib.loads(in_process("check", write(tmp_path / "sim.csv", **simulator | flipped)))
    assert draft.keys() == {"time", "speed"}


@pytest.mark.parametrize(
    "titles", ["time_s,gaze,speed_kmh,heading_deg", "Time (s),Speed (mps),Heading (deg)"]
)
def test_a_signal_table_with_stray_columns_gets_no_draft(titles, tmp_path):
    table = write(tmp_path / "a.csv", **{title: np.arange(50) / 10 for title in titles.split(",")})
    assert not [*find_unmapped([table])]
