"""One drive from several files."""

import pytest

from can_logs import START_S, samples_of, speed_frames, speeds_kmh, values_of, write_log
from lanerisk.errors import InputError
from lanerisk.inputs.drive import read_drive
from lanerisk.inputs.profile import load_profile
from lanerisk.samples import Gaze, Quantity


def test_parts_go_by_their_times_and_an_empty_one_is_only_remarked_on(tmp_path, caplog):
    late = write_log(tmp_path / "a.log", speed_frames([82, 83], START_S + 0.08))
    early = write_log(tmp_path / "b.log", speed_frames([80, 81]))
    (tmp_path / "c.log").write_bytes(bytes(4096))
    assert speeds_kmh(late, tmp_path / "c.log", early) == [80, 81, 82, 83]
    assert "c.log: it holds no frames" in caplog.text


def test_parts_whose_clocks_start_afresh_go_by_name(tmp_path):
    parts = [write_log(tmp_path / f"part{number}.asc", speed_frames([number] * 2)) for number in (10, 2)]
    assert speeds_kmh(*parts) == [2, 2, 10, 10]


def test_logs_of_two_buses_play_side_by_side(tmp_path):
    (tmp_path / "car.log").write_text("(1.0) can0 100#401F\n(1.2) can0 100#401F\n")
    (tmp_path / "eyes.log").write_text("(1.1) can1 400#01\n(1.3) can1 400#03\n")
    assert samples_of(tmp_path / "car.log", tmp_path / "eyes.log")["time_s"].tolist() == [1.0, 1.1, 1.2, 1.3]


def test_a_table_adds_its_markers_and_replaces_only_the_columns_that_it_fills(tmp_path):
    log, table, markers = tmp_path / "car.log", tmp_path / "eyes.csv", []
    log.write_text("(1.0) can0 100#401F\n(1.0) can0 400#01\n(1.2) can0 100#401F\n")
    table.write_text("time_s,speed_mps,gaze,marker\n1.1,,mirror,task 1\n")
    samples = samples_of(log, table)
    assert samples["time_s"].tolist() == [1.0, 1.1, 1.2]
    assert values_of(samples, Quantity.GAZE) == [Gaze.MIRROR]
    list(read_drive([log, table], load_profile([]), on_marker=markers.append))
    assert markers == [(1.1, "task 1")]


def test_a_table_on_another_clock_is_refused(tmp_path):
    (tmp_path / "eyes.csv").write_text("time_s,gaze\n0,road\n1,road\n")
    with pytest.raises(InputError, match="one clock"):
        samples_of(write_log(tmp_path / "car.log", speed_frames([80, 81])), tmp_path / "eyes.csv")
