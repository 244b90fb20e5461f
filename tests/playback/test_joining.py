"""One drive from several files."""

from itertools import permutations

import numpy as np
import pytest

from can_logs import START_S, samples_of, speed_frames, speeds_kmh, values_of, write_log
from lanerisk.errors import InputError
from lanerisk.inputs import tables
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.playback.discovery import find_drives
from lanerisk.playback.joining import read_drive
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


def rows(header, times_s, *cells):
    return header + "\n" + "".join(",".join([f"{time_s:.3f}", *cells]) + "\n" for time_s in times_s)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return [folder / name for name in files]


TENTHS_S = np.arange(400) / 10
CAR = rows("time_s,speed_mps,left_line_m,right_line_m", TENTHS_S, "28", "1.8", "-1.8")


def test_neither_names_nor_order_change_a_drive(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_SAMPLES", 8)
    texts = [
        "".join(f"({time_s:.1f}) can0 100#401F\n" for time_s in TENTHS_S[:20]),
        "".join(f"({time_s:.1f}) can1 7FF#00\n" for time_s in TENTHS_S[:20]),
        rows("time_s,left_line_m", TENTHS_S[:5] - 0.5, "1.7"),
        rows("time_s,left_line_m", TENTHS_S[:20], "1.8"),
        "time_s,gaze\n0,road\n1,mirror\n",
        "time_s,marker\n0.5,radio\n",
    ]
    profile, results, rng = load_profile([]), set(), np.random.default_rng(1)
    for _ in range(30):
        paths = write_files(tmp_path, dict(zip(rng.permutation([*"abcdef"]), texts, strict=True)))
        markers = []
        batches = read_drive(rng.permutation(paths), profile, on_marker=markers.append)
        first = next(batches)
        assert markers == [(0.5, "radio")]  # before any cycle reaches it
        samples = np.concatenate([first, *batches])
        assert (np.diff(samples["time_s"]) >= 0).all()
        results.add(samples.tobytes())
    assert len(results) == 1


def test_a_joined_drive_is_named_after_its_main_file(tmp_path):
    paths = write_files(tmp_path, {"car.csv": CAR, "a.csv": "time_s,marker\n", "b.csv": "time_s,gaze\n"})
    [drive] = {find_drives(order, join=True)[0] for order in permutations(paths)}
    assert drive.name == "car"


def test_parts_go_by_name_whenever_their_clocks_overlap(tmp_path):
    starts_s = {1: 12.3, 2: 11.9, 3: 12.1}
    files = {f"{n}.csv": rows("time_s,speed_mps", at_s + TENTHS_S, str(n)) for n, at_s in starts_s.items()}
    assert samples_of(*write_files(tmp_path, files))["value"][::400].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"eyes.csv": rows("time_s,speed_mps,gaze", TENTHS_S, "28", "road")}, "both give speed_mps"),
        ({"car2.csv": CAR, "eyes.csv": rows("time_s,gaze", TENTHS_S, "road")}, "one run at a time"),
    ],
    ids=["a shared column", "two runs"],
)
def test_files_that_cannot_be_lined_up_are_refused(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        samples_of(*write_files(tmp_path, {"car.csv": CAR, **more}))


def test_a_part_in_which_the_camera_was_off_is_still_a_part(tmp_path):
    blind = CAR.replace("1.8,-1.8", ",")
    assert len(samples_of(*write_files(tmp_path, {"1.csv": blind, "2.csv": CAR}))) == 400 + 3 * 400


def gaze_of(tmp_path, eyes, car=CAR):
    samples = samples_of(*write_files(tmp_path, {"car.csv": car, "eyes.csv": eyes}))
    return samples[samples["quantity"] == Quantity.GAZE]


@pytest.mark.parametrize("batch_samples", [7, 16_384])
@pytest.mark.parametrize(
    "coded",
    [
        "0,road\n10.01,console\n11.01,road\n",
        "0,road\n5,road\n10.01,console\n11.01,road\n39,road\n",
        "0,road\n9.98,road\n10.01,console\n10.98,console\n11.01,road\n39,road\n",
    ],
    ids=["changes", "two codes for the road", "starts and ends"],
)
def test_coded_glances_hold_until_the_next_row(tmp_path, monkeypatch, coded, batch_samples):
    monkeypatch.setattr(tables, "BATCH_SAMPLES", batch_samples)
    gaze = gaze_of(tmp_path, "time_s,gaze\n" + coded)
    times_s = gaze["time_s"]
    assert set(np.arange(997) / 25) <= set(times_s)
    assert (np.diff(times_s) > 0).all()
    expected = np.where((times_s >= 10.01) & (times_s < 11.01), Gaze.CONSOLE, Gaze.ROAD)
    np.testing.assert_array_equal(gaze["value"], expected)


@pytest.mark.parametrize("period_s", [1 / 60, 0.2, 1])
def test_a_trackers_dropout_stays_a_dropout(tmp_path, period_s):
    times_s = np.r_[np.arange(0, 5, period_s), np.arange(20, 25, period_s)]
    assert len(gaze_of(tmp_path, rows("time_s,gaze", times_s, "road"))) == len(times_s)


def test_held_gaze_does_not_bridge_a_pause_of_the_drive(tmp_path, caplog):
    car = rows("time_s,speed_mps", np.r_[TENTHS_S, 3600 + TENTHS_S], "28")
    times_s = gaze_of(tmp_path, "time_s,gaze\n0,mirror\n1,road\n", car)["time_s"]
    assert np.diff(times_s).max() == pytest.approx(3560, abs=1)
    assert times_s[-1] == pytest.approx(3639.88)
    assert "eyes.csv: its last gaze holds for 3,639 s" in caplog.text
