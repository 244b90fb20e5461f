import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from lanerisk.errors import InputError
from lanerisk_lab.cli.main import new_app
from lanerisk_lab.drivers.catalogue import SHIPPED, find_driver
from lanerisk_lab.study import experiments
from lanerisk_lab.study.results import RESULTS
from support import LANERISK, SHARED, lanerisk, needs_shared, read_rows

LAB = f"{LANERISK}-lab"


def lab(*arguments):
    """In this process, which has already imported and compiled much."""
    done = CliRunner().invoke(new_app(arguments[:1]), list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_rail_plus_gets_round_the_oval_at_traffic_speed():
    command = [LAB, "evaluate", "--policy", "rail-plus", "--road", "oval", "--runs", "10", "--json"]
    found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert found["survival_rate"] >= 0.95
    assert found["mean_speed_mps"] > 12
    assert max(found["collision_rate"], found["off_road_rate"], found["hard_brake_rate"]) < 0.005


@needs_shared
def test_rail_halves_the_published_rates_in_held_out_scenes():
    arguments = "--policy", "rail", "--scenes", SHARED / "us101", "--held-out", "--runs", 18, "--json"
    found = json.loads(lab("evaluate", *arguments))
    assert found["collision_rate"] < 0.031 / 2
    assert found["off_road_rate"] < 0.007 / 2
    assert found["hard_brake_rate"] < 0.03 / 2


def test_an_interrupted_training_ends_as_an_unbroken_one_does(tmp_path, caplog):
    arguments = "train", "--policy", "bc", "--effort", "0.15", "--seed", "3", "--out"
    with subprocess.Popen(
        [LAB, *arguments, tmp_path / "cut.npz"], stderr=subprocess.PIPE, text=True
    ) as first:
        assert "not real traffic" in first.stderr.readline()
        next(line for line in first.stderr if line.startswith("Round 25 of 45"))
        first.send_signal(signal.SIGKILL)
    assert [path.name for path in tmp_path.iterdir()] == ["cut.checkpoint.npz"]
    assert find_driver(str(tmp_path / "cut.checkpoint.npz")).trained_on
    with pytest.raises(InputError, match="another training"):
        lab(*arguments, tmp_path / "cut.npz", "--seed", 4)

    with caplog.at_level("INFO", "lanerisk_lab"):
        lab(*arguments, tmp_path / "cut.npz")
    assert "Going on from round 25" in caplog.text
    lab(*arguments, tmp_path / "whole.npz")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.npz", "whole.npz"]
    np.testing.assert_equal(*(find_driver(str(path)).driver for path in tmp_path.iterdir()))


def test_the_service_reads_an_exported_drive_through_lane_changes(tmp_path):
    """GAIL wanders from lane to lane when it is alone."""
    lab("export", "--policy", "gail", "--minutes", 1, "--drives", 4, "--out", tmp_path / "drives")
    jumps_m, gazes = [], set()
    for log in (tmp_path / "drives").iterdir():
        lanerisk("decode", log, "--out", tmp_path / "table.csv", "--force")
        rows = read_rows(tmp_path / "table.csv")
        left_m, speeds_mps = (
            [float(row[name]) for row in rows if row[name]] for name in ("left_line_m", "speed_mps")
        )
        assert np.mean(speeds_mps) == pytest.approx(70 / 3.6, abs=0.02)
        jumps_m += [jump for jump in np.abs(np.diff(left_m)) if jump > 0.5]
        gazes |= {row["gaze"] for row in rows}
    assert jumps_m
    assert jumps_m == pytest.approx([3.5] * len(jumps_m), abs=0.3)
    assert {"road", "mirror"} < gazes


def test_the_sensors_of_an_exported_drive_agree_with_each_other(tmp_path):
    lab(
        "export", "--policy", "rail-plus", "--road", "curves", "--minutes", 3, "--out", tmp_path / "drive.log"
    )
    lanerisk("check", tmp_path / "drive.log")
    lanerisk("replay", tmp_path / "drive.log", "--out", tmp_path / "risk.csv")
    assert np.mean([row["status"] == "ok" for row in read_rows(tmp_path / "risk.csv")]) > 0.9


def test_a_study_writes_its_tables_and_pictures(tmp_path, monkeypatch):
    every = experiments.experiments
    kept = experiments.SINGLE, experiments.MULTI, "Oval, alone"
    # Each experiment compiles for seconds, so the others borrow the last one's trial.
    monkeypatch.setattr(
        experiments,
        "experiments",
        lambda *given: {name: every(*given)[name if name in kept else kept[-1]] for name in every(*given)},
    )
    printed = lab("study", "--policy", "rail", "--seeds", 2, "--runs", 1, "--out", tmp_path)
    assert printed == (tmp_path / "study.md").read_text()
    assert "not of real traffic" in printed
    for name, kind in RESULTS.items():
        assert kind.is_in(tmp_path / name), "a second study could not replace it"
    results = json.loads((tmp_path / "study.json").read_text())
    [oval] = [one["seeds"] for one in results if one["experiment"] == "Oval, alone"]
    assert [one["survival_rate"] for one in oval] == [0, 0]
    assert f"{np.mean([one['mean_time_on_road_s'] for one in oval]):.1f} ±" in printed
    assert len([path for path in tmp_path.glob("*.png") if path.stat().st_size > 5000]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate --policy rial --road oval", "Did you mean rail?"),
        ("evaluate --policy rules", "either --scenes"),
        ("evaluate --policy rules --scenes {}/none", "cannot be read"),
        ("evaluate --policy rules --scenes {}", "no .csv or .txt"),
        ("evaluate --policy rules --road oval --vehicles 200", "room for 78"),
        ("evaluate --policy {}/cut.npz --road oval", "not a whole policy file"),
        ("evaluate --policy {}/other.npz --road oval", "no label"),
        ("evaluate --policy {}/nan.npz --road oval", "policy/log_spread"),
        ("export --policy rules --out {}/drive.asc", "candump"),
        ("train --policy rail --out {}/scene.csv", "ends in .npz"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, message):
    (tmp_path / "cut.npz").write_bytes((SHIPPED / "bc.npz").read_bytes()[:9000])
    np.savez(tmp_path / "other.npz", x=1)
    with np.load(SHIPPED / "bc.npz") as arrays:
        np.savez(tmp_path / "nan.npz", **{**arrays, "policy/log_spread": np.float32([0, np.nan])})
    with pytest.raises(InputError) as refusal:
        lab(*arguments.format(tmp_path).split())
    assert message in str(refusal.value)


def test_without_the_extra_the_service_runs_and_the_lab_says_what_to_install():
    def without_jax(package):
        code = f"import sys; sys.modules['jax'] = None; from {package}.cli.main import main; main()"
        return subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)

    assert without_jax("lanerisk").returncode == 0
    assert "pip install '.[lab]'" in without_jax("lanerisk_lab").stderr
