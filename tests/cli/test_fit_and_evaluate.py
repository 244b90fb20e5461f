import json
import subprocess
import sys
import tomllib

import pytest

from drives import known
from lanerisk import evaluate
from support import DATA, KNOWN_MODEL, SHARED, lanerisk, needs_shared, read_rows


def test_fit_paper_recovers_the_driver_from_half_an_hour_with_sensor_noise(tmp_path):
    driver, log = tmp_path / "driver.toml", tmp_path / "drive.log"
    driver.write_text(KNOWN_MODEL.read_text().replace("0.015625", "0.02"))
    lanerisk("simulate", "--minutes", 30, "--model", driver, "--seed", 3, "--out", log)
    found = tomllib.loads(lanerisk("fit", log, "--paper").stdout)

    assert found.keys() == {"format", "steering_gain", "noise", "reward", "sensors", "road"}
    assert found["steering_gain"] == pytest.approx(0.02, rel=0.05)
    well_determined = {"reward": ("offset", "steering_rate", "eyes_off", "switch")}
    noises = {"noise": ("offset_m", "heading_rad"), "sensors": ("line_m", "steering_rad", "yaw_rate_radps")}
    for table, keys in (well_determined | noises).items():
        for key in keys:
            assert found[table][key] == pytest.approx(
                getattr(getattr(known().model, table), key), rel=0.25
            ), key


def test_a_fitted_model_is_served_and_scored_on_another_drive(tmp_path):
    train, test, model = tmp_path / "train.log.gz", tmp_path / "test.log", tmp_path / "model.toml"
    (rough := tmp_path / "rough.toml").write_text(KNOWN_MODEL.read_text().replace("0.0005", "0.0013"))
    lanerisk("simulate", "--minutes", 5, "--model", rough, "--out", train)
    lanerisk("simulate", "--minutes", 10, "--model", rough, "--seed", 1, "--out", test)
    lanerisk("fit", train, "--out", model, "--note", "Simulated\nby us")
    assert model.read_text().startswith("# Simulated\n# by us\n")

    shown = lanerisk("evaluate", test, "--model", model, "--out", tmp_path / "scores").stdout
    scores = json.loads((tmp_path / "scores" / "scores.json").read_text())
    assert all(words in shown for words in ("time to line crossing", "AttenD", "euro_ncap", "Brier skill"))
    assert scores["answered"] > 0.99
    assert scores["scores"][0]["brier_skill"]["value"] > 0
    assert 0.5 < scores["mean_p"] / scores["before_departure"] < 2
    assert (tmp_path / "scores" / "scores.png").read_bytes().startswith(b"\x89PNG")
    assert len(read_rows(tmp_path / "scores" / "replays" / "test.csv")) == pytest.approx(15_000, abs=2)


@pytest.mark.parametrize("command", ["fit", "evaluate"])
def test_a_recording_without_lane_keeping_is_refused(command, tmp_path):
    refusal = lanerisk(command, DATA / "messy" / "clean.log", "--out", tmp_path / "out", status=1)
    assert "no lane keeping" in refusal.stderr
    assert not list(tmp_path.iterdir())


@needs_shared
def test_every_real_drive_replays_and_is_answered(tmp_path):
    """The shipped model was fitted to these, so the scores only guard against a regression."""
    lanerisk("replay", SHARED / "100car" / "logs", "--out", tmp_path)
    scoring = subprocess.run([sys.executable, SHARED / "100car" / "score.py", tmp_path], capture_output=True)
    scores = json.loads(scoring.stdout.splitlines()[-1])
    assert scores["answered"] >= 0.95
    assert scores["auc"] > 0.81
    assert scores["brier_skill"] > 0.15


@needs_shared
@pytest.mark.parametrize("clip", ["logs/8328.log.gz", "tables/8337.csv"])
def test_the_shipped_model_knows_the_clips_that_it_was_fitted_to(clip):
    assert evaluate(SHARED / "100car" / clip)["fitted_drives"] == 1
