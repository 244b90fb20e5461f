"""Commands on a drive of a car whose DBC doubles the speed, recorded with a horizon of 3 s."""

import csv
import json
import os
import re
import shutil

import pytest

from lanerisk.config import Config, load_config
from lanerisk.errors import InputError
from lanerisk.inputs.profile.profile_file import SHIPPED
from lanerisk.outputs.drive_folder import starting_files
from lanerisk.playback.discovery import find_drives
from lanerisk.playback.player import RecordedDrive
from lanerisk.setup import Setup
from lanerisk.study.drives import load_drives
from lanerisk.warning.policy import WarningConfig
from support import KNOWN_MODEL, in_process, read_rows


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    dbc = folder / os.fsdecode(b"citro\xebn.dbc")
    dbc.write_text((SHIPPED / "lanerisk.dbc").read_text().replace("(0.01,0) [0|300]", "(0.02,0) [0|300]"))
    config = Config(dbc=(dbc,), model=KNOWN_MODEL, horizon=3, warning=WarningConfig(hold_s=2))
    log = in_process("simulate", "--minutes", 0.3, "--speed-kmh", 50)
    log = re.sub(r".* (110|120|311)#.*\n", "", log)  # the sensors that would contradict the doubled speed
    files = starting_files(Setup(config), None, "") | {"frames.log": log.encode()}
    files["messages.jsonl"] = b"".join(b'{"time_s": %f}\n' % (cycle / 25) for cycle in range(450))
    files["samples.csv"] = b"time_s,braking\n17,1\n"
    for name, content in files.items():
        (folder / "drive" / name).parent.mkdir(exist_ok=True)
        (folder / "drive" / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
    return folder / "drive"


def last_row(*arguments, having="time_s"):
    return [row for row in csv.DictReader(in_process(*arguments).splitlines()) if row[having]][-1]


def test_an_option_replaces_the_recorded_one_even_if_it_is_the_default(drive):
    assert last_row("replay", drive)["p_by_second"].count(";") == 2
    assert last_row("replay", drive, "--horizon", 5)["p_by_second"].count(";") == 4


def test_a_config_replaces_only_what_it_names(drive, tmp_path):
    (path := tmp_path / "config.toml").write_text("horizon = 5\n[warning]\nrule = 'attend'\n")
    config = RecordedDrive(drive, load_config(path, {})).setup.config
    assert (config.horizon, config.warning) == (5, WarningConfig("attend", hold_s=2))


def test_decode_takes_the_recorded_dbc_and_the_samples_that_were_sent(drive):
    speed_mps = float(last_row("decode", drive, having="speed_mps")["speed_mps"])
    assert speed_mps == pytest.approx(100 / 3.6, rel=0.03)
    assert last_row("decode", drive, having="braking")["braking"] == "1"


def test_check_reads_it_with_its_own_profile(drive):
    assert "vehicle-1/reference.toml" in in_process("check", drive)


def test_it_keeps_its_settings_when_joined_with_a_table(drive, tmp_path):
    (tmp_path / "tasks.csv").write_text("time_s,marker\n2,radio\n")
    in_process("report", drive, tmp_path / "tasks.csv", "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "within 3 s" in page
    assert "radio" in page


def test_fit_gets_each_drive_decoded_its_own_way_and_with_its_driver(drive, tmp_path):
    for name in "ann/1", "ann/2", "bob/1":
        shutil.copytree(drive, tmp_path / name)
    first, second, third = load_drives(find_drives([tmp_path]), Setup(Config()))
    assert first.driver == second.driver != third.driver
    assert first.samples["value"].max() == pytest.approx(100 / 3.6, rel=0.03)


def test_evaluate_scores_what_replay_gives_and_pools_no_different_horizons(drive, tmp_path):
    in_process("evaluate", drive, "--out", tmp_path)
    scored = read_rows(tmp_path / "replays" / "drive.csv")
    played = {row["time_s"]: row for row in csv.DictReader(in_process("replay", drive).splitlines())}
    assert scored[400]["p_by_second"] == played[scored[400]["time_s"]]["p_by_second"] != ""

    manifest = shutil.copytree(drive, tmp_path / "other") / "drive.json"
    manifest.write_text(manifest.read_text().replace('"horizon": 3', '"horizon": 4'))
    with pytest.raises(InputError, match="Give --horizon"):
        in_process("evaluate", drive, manifest.parent)
    assert (
        json.loads(in_process("evaluate", drive, manifest.parent, "--horizon", 5, "--json"))["drivers"] == 2
    )


@pytest.mark.parametrize("name", ["messages.jsonl", "model.toml", "vehicle-1/reference.toml"])
def test_each_of_its_files_is_an_input(drive, name):
    with pytest.raises(InputError, match="also an input"):
        in_process("fit", drive, "--force", "--out", drive / name)
