import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lanerisk
from support import DATA, in_process


def test_importing_loads_nothing_and_no_module_hides_a_name():
    script = "import sys, lanerisk; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in loaded if name.startswith(("lanerisk.", "numpy", "pandas"))]
    assert all(getattr(lanerisk, name).__name__ == name for name in lanerisk.__all__)


def test_replay_has_the_commands_values_with_types_and_prints_nothing(signals, tmp_path, capfd):
    signals[~signals.time_s.between(4, 5)].to_csv(table := tmp_path / "gap.csv", index=False)
    risk = lanerisk.replay(table, horizon=np.int64(3), seed=5, model=None)
    assert capfd.readouterr() == ("", "")
    written = pd.read_csv(io.StringIO(in_process("replay", table, "--horizon", 3, "--seed", 5)))
    assert_frame_equal(risk.select_dtypes("number"), written[risk.select_dtypes("number").columns])
    assert risk.status.tolist() == written.status.tolist()
    assert risk.reasons.tolist() == written.reasons.fillna("").tolist()
    assert (risk.warning.dtype.name, risk.braking.dtype.name) == ("category", "boolean")
    assert risk.p_departure.isna().any()
    assert risk.p_departure.isna().tolist() == (risk.status == "unavailable").tolist()
    assert risk.p_by_second.iloc[-1][-1] == risk.p_departure.iloc[-1]


def test_a_dataframe_replays_as_its_log_does(log, signals):
    expected = lanerisk.replay(log)
    saved = pd.read_csv(io.StringIO(in_process("decode", log)))
    for table in signals, saved, signals.set_index("time_s").convert_dtypes():
        assert_frame_equal(lanerisk.replay(table), expected)


def test_a_dataframe_joins_a_log_and_keeps_its_markers(log):
    eyes = pd.DataFrame({"time_s": [0, 5, 7], "gaze": ["road", "console", "road"]})
    eyes["marker"] = [None, 'radio, "loud"', None]
    risk, signals = lanerisk.replay([log, eyes]), lanerisk.decode([log, eyes])
    assert risk.eyes_off_s.max() == pytest.approx(2, abs=0.2)
    assert_frame_equal(lanerisk.replay(signals), risk)
    assert signals.time_s.is_monotonic_increasing
    assert signals.set_index("time_s").marker.dropna().to_dict() == {5: 'radio, "loud"'}


def test_a_trackers_file_that_was_not_joined_is_remarked_on(log, caplog):
    eyes = pd.DataFrame({"time_s": [0, 5, 7], "gaze": ["road", "console", "road"]})
    lanerisk.evaluate([log, eyes])
    assert "has no speed" in caplog.text


def test_a_profile_maps_a_trackers_own_dataframe(log, tmp_path):
    (profile := tmp_path / "tracker.toml").write_text(
        '[time]\nsignal = "Stamp"\nunit = "ms"\n'
        '[gaze]\nsignal = "Zone"\nwhen = { road = ["Windshield"], console = ["Radio"] }\n'
    )
    tracker = pd.DataFrame({"Stamp": range(0, 10_000, 20), "Zone": "Windshield"})
    tracker.loc[tracker.Stamp.between(3000, 4500), "Zone"] = "Radio"
    risk = lanerisk.replay([log, tracker], vehicle=["reference", profile])
    assert risk.eyes_off_s.max() == pytest.approx(1.5, abs=0.2)


def test_an_invalid_value_is_null_and_outlasts_a_round_trip():
    signals = lanerisk.decode(DATA / "messy" / "not-available.log")
    assert signals.speed_mps.isna().tolist() == [False, True, False]
    assert signals.invalid.dropna().to_dict() == {1: "speed_mps"}
    assert_frame_equal(lanerisk.decode(signals), signals)


def test_several_drives_are_told_apart(log, signals, tmp_path):
    for name in "a.log", "b.log":
        shutil.copy(log, tmp_path / name)
    one = lanerisk.replay(log)
    for many in (
        lanerisk.replay(tmp_path),
        lanerisk.replay(tmp_path.glob("*.log"), join=False),
        lanerisk.replay({"a": log, "b": [signals]}),
    ):
        assert many.drive.value_counts().to_dict() == {"a": len(one), "b": len(one)}
        assert_frame_equal(many[many.drive == "b"].drop(columns="drive").reset_index(drop=True), one)


def test_a_policy_warns_in_place_of_ours_and_a_class_starts_afresh_for_each_drive(log):
    class FirstTen:
        seen = 0

        def __call__(self, risk):
            self.seen += 1
            return ("alert", "left", "early") if self.seen <= 10 else None

    risk = lanerisk.replay({"a": log, "b": log}, policy=FirstTen)
    assert risk.warning.tolist() == np.where(risk.seq < 10, "alert", "none").tolist()
    assert {*risk.warning_cause.dropna()} == {"early"}
    assert {*risk.warning_side.dropna()} == {"left"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"horizn": 3}, "replay() has no keyword `horizn`. Did you mean horizon?"),
        ({"polcy": print}, "Did you mean policy?"),
        ({"horizon": 99}, "replay(), at `horizon`"),
        ({"warning": {"caution": 0.2}}, "Did you mean caution_p?"),
        ({"vehicle": "toyta"}, "Did you mean toyota?"),
        ({"model": 3}, "at `model`"),
        ({"policy": "alert"}, "Give a function"),
        ({"policy": lambda risk: True}, "the policy returned True"),
        ({"policy": lambda risk: ("alert", "up")}, "the policy returned"),
        ({"inputs": "nowhere.log"}, "nowhere.log cannot be read"),
        ({"inputs": []}, "is empty"),
        ({"inputs": 3}, "3 is not the name of a file"),
        ({"inputs": pd.DataFrame({"t": [0], "speed_mps": [1]})}, "time_s"),
        ({"inputs": pd.DataFrame({"time_s": [0, 1], "gaze": ["road", "phone"]})}, 'gaze cannot be "phone"'),
    ],
)
def test_bad_input_names_its_cause(log, arguments, words):
    with pytest.raises(lanerisk.InputError, match=re.escape(words)):
        lanerisk.replay(**{"inputs": log} | arguments)
