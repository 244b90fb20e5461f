"""What users stored with release 0.1.0 opens whole, and its commands, options and fields are still there."""

import json
import tomllib

import msgspec
import numpy as np
import pytest
import typer

import lanerisk
from lanerisk.cli.main import new_app
from lanerisk.config import load_config
from lanerisk.live.calibration_store import CalibrationStore
from lanerisk.samples import Quantity
from lanerisk.setup import Setup, vehicle_identity
from support import DATA, in_process, read_rows

STORED = DATA / "release-0.1.0"
DRIVE = STORED / "drives" / "0001_2027-01-04T190302Z_example"
INTERFACE = json.loads((DATA / "release-0.1.0-interface.json").read_text())


@pytest.fixture(scope="module")
def setup():
    return Setup(load_config(STORED / "config.toml", {}))


def as_far_as(opened, stored):
    """`opened`, without the keys that later releases have added."""
    if isinstance(stored, dict):
        return {key: as_far_as(opened[key], inner) for key, inner in stored.items()}
    if isinstance(stored, list):
        return [as_far_as(*pair) for pair in zip(opened, stored, strict=True)]
    return opened


def test_the_config(setup):
    stored = tomllib.loads((STORED / "config.toml").read_text())
    stored |= {key: str(STORED / stored[key]) for key in ("model", "state", "record")}
    stored["vehicle"][1] = str(STORED / "car.toml")
    opened = msgspec.to_builtins(msgspec.structs.replace(setup.config, file=None), enc_hook=str)
    if not isinstance(opened["samples"], str):  # it can be repeated now
        (opened["samples"],) = opened["samples"]
    assert as_far_as(opened, stored) == stored


def test_the_profile(setup):
    assert setup.profile.vehicle.width_m == 1.85
    assert setup.profile.vehicle.delay_s[Quantity.HEADING_RAD] == 0.05
    assert setup.profile.rules.keys() >= set(list(Quantity)[:13])


def test_the_model(setup):
    stored = tomllib.loads((STORED / "model.toml").read_text())
    opened, level, preference = msgspec.to_builtins(setup.model), stored["level"], stored.pop("preference")
    # The bank takes the place of the rest of [level], and is centred on the model's own reward.
    bank = {"preference_m": preference["offset_m"], "preference_memory_s": preference["memory_s"]}
    stored |= {"format": 2, "level": {"spread": level["spread"]}, "bank": bank | {"frequency_radps": None}}
    assert as_far_as(opened, stored) == stored


def test_the_learnt_state(setup):
    stored = json.loads((STORED / "state" / "learnt.json").read_text())["calibration"]
    store = CalibrationStore(setup.config.state, vehicle_identity(setup))
    opened = msgspec.to_builtins(store.load())
    store.close()
    assert opened
    assert as_far_as(opened, stored) == stored


def test_the_recorded_drive(tmp_path):
    published = [json.loads(line) for line in (DRIVE / "messages.jsonl").read_text().splitlines()]
    replayed = lanerisk.replay(DRIVE)
    for field in "seq", "time_s", "car_width_m", "gaze":
        assert replayed[field].tolist() == [message[field] for message in published]
    for field, tolerance in {"speed_mps": 0, "offset_m": 0.05}.items():
        values = np.array([message[field] for message in published], float)
        np.testing.assert_allclose(replayed[field], values, atol=tolerance)
    assert replayed.p_departure.notna().tolist() == [one["p_departure"] is not None for one in published]
    assert {*replayed.p_by_second.dropna().map(len)} == {4}  # the recorded horizon

    in_process("replay", DRIVE, "--out", tmp_path / "risk.csv", "--analysis", tmp_path)
    assert [row["marker"] for row in read_rows(tmp_path / "drives.csv")] == ["", "radio task"]
    fields = INTERFACE["message"].split()
    assert {*fields} <= {*lanerisk.Risk.__struct_fields__}
    for name, columns in (INTERFACE | {"risk.csv": " ".join(fields[:-1])}).items():
        if name.endswith(".csv"):
            assert (tmp_path / name).read_text().startswith(columns.replace(" ", ",")), name


def test_the_lab_policy():
    jax = pytest.importorskip("jax")
    from lanerisk_lab.drivers.storage import Stored

    opened = jax.tree.leaves(Stored(STORED / "policy.npz").policy())
    with np.load(STORED / "policy.npz") as arrays:
        stored = [arrays[name] for name in arrays if name != "label"]
    assert len(stored) > 4
    assert sorted(np.asarray(leaf).tobytes() for leaf in opened) == sorted(one.tobytes() for one in stored)


@pytest.mark.parametrize("program", ["lanerisk", "lanerisk-lab"])
def test_every_command_and_option(program):
    if program == "lanerisk-lab":
        pytest.importorskip("jax")
    app = new_app([]) if program == "lanerisk" else pytest.importorskip("lanerisk_lab.cli.main").new_app([])
    commands = typer.main.get_command(app).commands
    for name, options in INTERFACE[program].items():
        known = {option for one in commands[name].params for option in (*one.opts, *one.secondary_opts)}
        assert {*options.split()} <= known, name
