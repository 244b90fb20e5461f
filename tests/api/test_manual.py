"""Runs the examples of docs/python.md in order, as one notebook, and looks at what they leave."""

import re
from contextlib import chdir

import pandas as pd
import pytest

import lanerisk
from support import KNOWN_MODEL, ROOT, free_address, in_process

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    (folder / "rough.toml").write_text(KNOWN_MODEL.read_text().replace("0.0005", "0.002"))
    for name, minutes, seed in ("drive.log", 0.2, 0), ("monday.log", 2.5, 1), ("tuesday.log", 1.5, 2):
        options = "--minutes", minutes, "--seed", seed, "--model", folder / "rough.toml"
        in_process("simulate", *options, "--out", folder / name)
    (folder / "eyes.csv").write_text("time_s,gaze\n0,road\n4,console\n6.5,road\n")
    return folder


@pytest.fixture(scope="module")
def names(folder):
    names = {}
    with chdir(folder):
        for example in EXAMPLES:
            exec(example.replace("tcp://127.0.0.1:5557", free_address()), names)
    return names


def test_a_fitted_model_serves_as_its_file_does(names, folder):
    by_file, by_object, shipped = (
        lanerisk.replay(folder / "drive.log", model=model)
        for model in (folder / "mine.toml", names["model"], None)
    )
    pd.testing.assert_frame_equal(by_object, by_file)
    assert not by_file.p_departure.equals(shipped.p_departure)
    with pytest.raises(lanerisk.InputError, match="also an input"), chdir(folder):
        names["model"].save("monday.log", force=True)


def test_a_policy_of_under_20_lines_is_scored_beside_ours(names):
    (example,) = [example for example in EXAMPLES if "def my_policy" in example]
    assert len(example.splitlines()) < 20
    scores = names["scores"]
    usual = scores.warnings.query("is_default").set_index("rule")
    assert usual.caught["policy, any warning"] > 0
    assert usual.safe_time_warned["policy, any warning"] != usual.safe_time_warned["lanerisk, any warning"]
    assert "policy, alerts" in repr(scores)
    assert scores.probability.auc[0] == scores["scores"][0]["auc"]["value"]


def test_a_policy_that_repeats_ours_scores_as_ours(folder):
    drives = {"ann": lanerisk.decode(folder / "tuesday.log")}
    drivers = pd.DataFrame({"drive": ["ann"], "driver": ["Ann"]})
    scores = lanerisk.evaluate(drives, policy=lambda risk: risk.warning, drivers=drivers, out=folder / "out")
    usual = scores.warnings.query("is_default").set_index("rule").drop(columns="threshold")
    assert usual.caught["lanerisk, any warning"] > 0
    for level in "any warning", "alerts":
        assert usual.loc[f"policy, {level}"].equals(usual.loc[f"lanerisk, {level}"])
    assert (folder / "out" / "replays" / "ann.csv").exists()
