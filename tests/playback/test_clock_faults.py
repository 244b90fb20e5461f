"""Times that are nonsense are named, and those that are only untidy are not."""

import numpy as np
import pytest

from lanerisk.config import Config
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.playback.joining import read_drive
from lanerisk.study.check.traffic import Files
from lanerisk.study.check.verdict import judge
from support import SHARED, needs_shared

PROFILE = load_profile([])
RNG = np.random.default_rng(3)
TIMES_S = np.arange(0, 200, 0.02) + RNG.uniform(0, 0.01, 10_000)
IS_LANE = np.arange(len(TIMES_S)) % 2


def write_log(path, times_s):
    frames = "can0 100#401F", "can1 310#070706F95F5F"
    path.write_text("".join(f"({time_s:.6f}) {frames[n % 2]}\n" for n, time_s in enumerate(times_s)))
    return path


def write_table(path, times_s, column="speed_mps", values=(28,)):
    rows = (f"{time_s:.6f},{values[n % len(values)]}\n" for n, time_s in enumerate(times_s))
    path.write_text(f"time_s,{column}\n" + "".join(rows))
    return path


def faults_of(*paths):
    faults = []
    list(read_drive(paths, PROFILE, on_clock_fault=faults.append))
    return " ".join(faults)


LOGS = {
    "8 s apart": (TIMES_S + 8 * IS_LANE, "two clocks"),
    "half a second apart": (TIMES_S + 0.5 * IS_LANE, "two clocks"),
    "a date and an uptime": (TIMES_S + 1.7e9 * IS_LANE, "two clocks"),
    "one message on both": (TIMES_S + 100 * (np.arange(10_000) // 50 % 2), "two clocks"),
    "16 bits of ms": (TIMES_S % 65.536, "wraps"),
    "the second's fraction": (TIMES_S % 1, "wraps"),
    "16 bits of µs": (TIMES_S % 0.065536, "does not advance"),
    "differences": (np.diff(TIMES_S, prepend=0), "differences"),
    "equal differences": (np.r_[0, [0.02] * 100], "differences"),
    "differences with a pause": (np.diff(TIMES_S + 5 * (TIMES_S > 9)), "differences"),
    "whole seconds": (np.floor(TIMES_S), "steps of 1 s"),
    "one time": (np.full(100, 1.7e9), "stands"),
    "milliseconds": (TIMES_S * 1000, "milliseconds"),
}
ORDINARY = {
    "steady": TIMES_S,
    "slightly unordered": TIMES_S + RNG.uniform(0, 0.15, 10_000),
    "a few late frames": 1 + TIMES_S - 0.8 * (RNG.random(10_000) < 0.005),
    "set back": TIMES_S + 3600 * (TIMES_S < 90),
    "set back, one bus after the other": TIMES_S + 3600 * (TIMES_S < 90 + 0.1 * IS_LANE),
    "set back twice": TIMES_S + 3600 * (TIMES_S < 90) + 5 * (TIMES_S < 150),
    "set forward": TIMES_S + 1.7e9 * (TIMES_S > 90),
    "a tenth's resolution": TIMES_S.round(1),
}


@pytest.mark.parametrize("kind", LOGS)
def test_the_fault_of_a_log_is_named(tmp_path, kind):
    times_s, name = LOGS[kind]
    assert name in faults_of(write_log(tmp_path / "a.log", times_s)).removeprefix(str(tmp_path))


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_untidy_log_gets_no_complaint(tmp_path, kind):
    assert not faults_of(write_log(tmp_path / "a.log", ORDINARY[kind]))


def test_parts_that_start_afresh_are_no_wrap(tmp_path):
    assert not faults_of(*(write_log(tmp_path / f"{n}.log", TIMES_S[:500]) for n in range(12)))


TABLES = {
    "tracker": (np.arange(0, 200, 1 / 60), "gaze", ["road"]),
    "1 kHz tracker": (np.arange(0, 10, 1e-3), "gaze", ["road"]),
    "coded glances": (np.array([0, 10, 11, 50, 50.6, 130, 131.5]), "gaze", ["road", "mirror"]),
    "markers": (np.array([0, 10, 125, 500]), "marker", ["radio", "rest"]),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_joined_table_must_be_in_seconds(tmp_path, kind):
    (times_s, *content), log = TABLES[kind], write_log(tmp_path / "a.log", TIMES_S)
    assert not faults_of(log, write_table(tmp_path / "b.csv", times_s, *content))
    assert "in milliseconds or" in faults_of(log, write_table(tmp_path / "b.csv", times_s * 1000, *content))


@pytest.mark.parametrize(("per_s", "name"), [(1e3, "milliseconds"), (1e6, "short unit"), (1 / 60, "minutes")])
def test_a_table_alone_must_be_in_seconds(tmp_path, per_s, name):
    assert name in faults_of(write_table(tmp_path / "a.csv", np.arange(0, 60, 0.1) * per_s))
    assert not faults_of(write_table(tmp_path / "a.csv", np.arange(600)))


def test_markers_on_another_clock_are_named(tmp_path):
    log = write_log(tmp_path / "a.log", 1.7e9 + TIMES_S[:100])
    assert "one clock" in faults_of(log, write_table(tmp_path / "b.csv", [10, 25], "marker", "ab"))


def test_a_step_back_is_a_fault_only_beside_another_file(tmp_path):
    log = write_log(tmp_path / "a.log", ORDINARY["set back"])
    assert "steps back" in faults_of(log, write_table(tmp_path / "b.csv", 3600 + TIMES_S, "gaze", ["road"]))


def test_check_fails_where_replay_remarks(tmp_path, caplog):
    log = write_log(tmp_path / "a.log", TIMES_S % 1)
    [problem] = judge(Files([log], Config()), PROFILE, lambda _: None).problems
    assert "clock wraps" in problem.seen[0]
    assert not caplog.text
    list(read_drive([log], PROFILE))
    assert "a.log: its clock wraps" in caplog.text


@needs_shared
def test_real_drives_get_no_complaint():
    tables, logs = (sorted((SHARED / "100car" / kind).iterdir()) for kind in ("tables", "logs"))
    assert not any(map(faults_of, tables[::8] + logs[::8]))
