"""Trackers' and simulators' own files, through profiles with a [time] table."""

import csv
import io
import math
from pathlib import Path

import numpy as np
import pytest

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs import recording
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.playback.discovery import find_drives
from lanerisk.playback.joining import read_drive
from lanerisk.samples import Gaze, Quantity
from lanerisk.setup import Setup
from lanerisk.study.drives import load_drives
from support import KNOWN_MODEL, in_process

FILETIME_OF_2026 = 134_116_992_000_000_000
UNIX_2026_S = 1_767_225_600
ZONES = """
[time]
signal = "Stamp"
unit = "ms"
offset_s = -12.5

[gaze]
signal = "Zone"
when = { road = ["Windshield"], console = ["Radio"] }
valid = { signal = "Quality", min = 0.5 }
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return Path(name)


def read(paths, *profiles, **options):
    names = [text if "\n" not in text else str(save(f"{n}.toml", text)) for n, text in enumerate(profiles)]
    return np.concatenate(list(read_drive(paths, load_profile(names), **options)))


def gazes(samples):
    own = samples[samples["quantity"] == Quantity.GAZE]
    return ["nan" if math.isnan(value) else Gaze(int(value)).name.lower() for value in own["value"]]


def changes(samples):
    return list(zip(samples["time_s"].tolist(), gazes(samples), strict=True))


def car(seconds=20, name="car.csv"):
    rows = (
        f"{step / 10},28,{1.8 + math.sin(step / 7) / 9:.3f},{math.sin(step / 7) / 9 - 1.8:.3f}"
        for step in range(10 * seconds + 1)
    )
    return save(name, "time_s,speed_mps,left_line_m,right_line_m", *rows)


def test_zones_validity_and_offset(caplog):
    rows = (
        "13000\twindshield\t0.9",
        "13020\tRadio\t1",
        "13040\tWindshield\t0.1",
        "13060\tLap\t1",
        "13080\t\t1",
    )
    samples = read(
        [save("eyes.tsv", "Stamp\tZone\tQuality", *rows, "13100\tWindshield\t", "13120\t0\t1")], ZONES
    )
    assert samples["time_s"].tolist() == [0.5, 0.52, 0.54, 0.56, 0.58, 0.6, 0.62]
    assert gazes(samples) == ["road", "console", "nan", "unknown", "unknown", "nan", "unknown"]
    assert 'Zone holds "0" (1 row), "Lap" (1 row)' in caplog.text


def test_a_zone_without_a_name_is_never_the_road():
    profile = '[time]\nsignal = "t"\n[gaze]\nsignal = "z"\nwhen.console = ["Radio", 3]\notherwise = "road"'
    table = save("eyes.csv", "t,z", "0,0", "0.02,Radio", "0.04,3.0", "0.06,Lap", "0.08,7")
    assert gazes(read([table], profile)) == ["road", "console", "console", "unknown", "unknown"]


@pytest.mark.parametrize(
    ("unit", "stamps"),
    [
        ("filetime", [FILETIME_OF_2026 + 1, FILETIME_OF_2026 + 166_667]),
        ("ns", [f"{UNIX_2026_S}000000100", f"{UNIX_2026_S}016666700"]),
        ("us", [f"{UNIX_2026_S}000000.1", f"{UNIX_2026_S}016666.7"]),
        ("s", [f"{UNIX_2026_S}.0000001", f"{UNIX_2026_S}.0166667"]),
    ],
)
def test_long_stamps_keep_every_digit(unit, stamps):
    profile = f'[time]\nsignal = "t"\nunit = "{unit}"\noffset_s = -{UNIX_2026_S}\n[gaze]\nsignal = "z"'
    table = save("eyes.csv", "t,z", *(f"{stamp},road" for stamp in stamps))
    assert read([table], profile, as_written=True)["time_s"].tolist() == [1e-7, 0.0166667]


def test_dates_and_drift():
    profile = '[time]\nsignal = "t"\nunit = "iso"\ndrift_ppm = 100\n[gaze]\nsignal = "z"'
    table = save("eyes.csv", "t,z", "2026-01-01T01:00:00+01:00,road", "2026-01-01 00:16:40.5,mirror")
    times_s = read([table], profile, as_written=True)["time_s"] - UNIX_2026_S
    assert times_s == pytest.approx([0, 1000.60005], abs=1e-6)


def test_measurements_have_the_keys_of_can_profiles(caplog):
    profile = """[time]\nsignal = "T"
[speed]\nsignal = "Speed (km/h)"\nnot_available = [-1]\ncounter = "Frame"
[lane_offset]\nsignal = "Lat"\nunit = "ft"\nscale = -1
[lane_width]\nsignal = "width_m"
"""
    rows = "0;1;72,0;1;3,6", "0,1;1;72;;", "0,2;2;-1;;", "0,3;3;fast;;"
    samples = read([save("sim.csv", "T;Frame;Speed (km/h);Lat;width_m", "s;-;km/h;ft;m", *rows)], profile)
    assert samples["time_s"].tolist() == [0, 0, 0, 0.2, 0.3]
    assert samples["value"] == pytest.approx([20, 2.1048, -1.4952, np.nan, np.nan], nan_ok=True)
    assert '"fast" (1 row) where a number belongs' in caplog.text


@pytest.mark.parametrize("oddity", ["", "# a note", "Stamp,Note,Zone,Quality", '16000,"a, b",,'])
def test_the_quick_cut_reads_what_the_csv_module_does(oddity, monkeypatch):
    monkeypatch.setattr(recording, "BLOCK_BYTES", 512)
    zones = np.random.default_rng(0).choice(["Windshield", '"Radio"', " Radio"], 300)
    rows = [f"{13000 + 20 * row},é,{zone},1\r" for row, zone in enumerate(zones)]
    table = save("eyes.csv", "A title", "Stamp,Note,Zone,Quality", *rows[:150], oddity, *rows[150:])
    found = [gaze for gaze in gazes(read([table], ZONES)) if gaze != "nan"]
    assert found == ["road" if row[2] == "Windshield" else "console" for row in csv.reader(rows)]
    with pytest.raises(InputError, match="line 203: the time cannot be"):
        read([save("bad.csv", "Stamp,Note,Zone,Quality", *rows[:200], oddity, "soon,,Radio,1")], ZONES)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Stamp,Zone,Qualty", "1,Radio,1"], r"line 10: \[gaze\] reads Quality.*Did you mean Qualty"),
        (["Time,Zone,Quality", "1,Radio,1"], r"\[time\] reads Stamp, which is not in eyes.csv"),
        (["Stamp,Zone,Quality", "1.76723E+12,Radio,1"], "rounded by a spreadsheet"),
        (["Stamp,Zone,Quality", f"{FILETIME_OF_2026},Radio,1"], "Set `unit`"),
        (["Stamp,Zone,Zone,Quality", "1,Radio,Radio,1"], "two columns called Zone"),
    ],
)
def test_faults_name_their_cause(lines, message):
    with pytest.raises(InputError, match=message):
        read([save("eyes.csv", *lines)], ZONES)


@pytest.mark.parametrize("start_s", [31, 500])
def test_files_that_barely_overlap_name_both_spans(start_s):
    eyes = save(
        "eyes.csv", "Stamp,Zone,Quality", *(f"{1000 * start_s + 20 * n},Radio,1" for n in range(1001))
    )
    spans = (
        rf"car.csv spans 0.000 to 20.000 s but eyes.csv spans {start_s - 12.5:.3f} to {start_s + 7.5:.3f} s"
    )
    with pytest.raises(InputError, match=spans):
        read([car(), eyes], ZONES)


def test_smart_eye_with_a_studys_own_zones():
    header = "RealTimeClock\tGazeDirectionQ\tEyelidOpening\tClosestWorldIntersection.objectName"
    cells = (
        "1\t0.01\tScreen2",
        "1\t0.01\tLeftMirror",
        "1\t0.01\t0",
        "0\t0.002\t",
        "0\t0\t",
        "0.1\t0.01\tScreen2",
    )
    rows = [f"{FILETIME_OF_2026 + 200_000 * row}\t{rest}" for row, rest in enumerate(cells)]
    mine = f'[time]\noffset_s = -{UNIX_2026_S}\n[gaze]\nwhen.road = ["Screen2"]'
    samples = read([save("eyes.log", header, "0\t0\t0\t", *rows)], "reference", "smart-eye", mine)
    assert gazes(samples) == ["road", "mirror", "off_road", "eyes_closed", "unknown", "unknown"]
    assert samples["time_s"][-1] == 0.1


@pytest.mark.parametrize(("width", "last"), [(7, "eyes_closed"), (6, "road")])
def test_openface_with_and_without_action_units(width, last):
    lines = [
        "frame, timestamp, confidence, success, gaze_angle_x, gaze_angle_y, AU45_c",
        "1, 0.000, 0.98, 1, 0.05, -0.1, 0.00",
        "2, 0.033, 0.98, 1, 0.05, 0.4, 0.00",
        "3, 0.067, 0.00, 0, 0.00, 0.0, 0.00",
        "4, 0.100, 0.98, 1, 0.00, 0.0, 1.00",
    ]
    table = save("face.csv", *(",".join(line.split(",")[:width]) for line in lines))
    assert gazes(read([table], "openface", as_written=True)) == ["road", "off_road", "nan", last]


def test_coded_glances():
    rows = "Radio,5.04,6", "Forward,1,5", "Forward,8,00:00:12.5", "Mirror,9,10", "Sneeze,11,11"
    table = save("coded.csv", "Behavior,Start (s),Stop (s)", *rows)
    assert changes(read([table], "coded-glances", as_written=True)) == [
        *[(1, "road"), (5.04, "console"), (6, "unknown")],
        *[(8, "road"), (9, "mirror"), (10, "road"), (12.5, "unknown")],
    ]


def test_where_only_glances_away_are_coded_the_rest_is_the_road():
    table = save("coded.csv", "start,end,zone", "2,3,phone", "5,6,lap", "8,9,mirror")
    away = [(2, "object"), (3, "road"), (5, "unknown"), (6, "road"), (8, "mirror")]
    assert changes(read([table], "coded-glances", as_written=True)) == [*away, (9, "unknown")]
    told = read([table], "coded-glances", '[gaze]\notherwise = "road"', as_written=True)
    assert changes(told) == [(0, "road"), *away, (9, "road")]
    assert gazes(read([car(), table], "coded-glances")).count("object") == 25


def test_mf4_channels():
    asammdf = pytest.importorskip("asammdf")
    names = {"val_0": 1, "text_0": "Windshield", "val_1": 2, "text_1": "Radio", "val_2": 3, "text_2": "Lap"}
    with asammdf.MDF() as mdf:
        lost = np.array([False, True, False])
        mdf.append([asammdf.Signal([72.0, 0, 90], [1, 1.04, 1.08], "km/h", "Speed", invalidation_bits=lost)])
        mdf.append([asammdf.Signal(np.uint8([1, 2, 3]), [1.01, 1.03, 1.05], name="Zone", conversion=names)])
        path, start_s = mdf.save("signals.mf4"), mdf.header.start_time.timestamp()
    zones = 'signal = "Zone"\nwhen = { road = ["Windshield"], console = [2] }'
    profile = f'[time]\n[speed]\nsignal = "Speed"\n[gaze]\n{zones}'
    samples = read([path], profile, as_written=True)
    assert samples["time_s"] - start_s == pytest.approx([1, 1.01, 1.03, 1.04, 1.05, 1.08], abs=1e-6)
    assert samples["value"] == pytest.approx([20, Gaze.ROAD, Gaze.CONSOLE, np.nan, 0, 25], nan_ok=True)


def test_a_signal_table_keeps_the_columns_that_the_profile_leaves():
    table = save("all.csv", "time_s,speed_mps,gaze", "0,20,Ahead", "0.02,21,Ahead")
    profile = (
        '[time]\nsignal = "time_s"\n[gaze]\nsignal = "Look | gaze"\nwhen = { road = ["Ahead"], object = [1] }'
    )
    assert read([table], profile)["value"].tolist() == [20, Gaze.ROAD, 21, Gaze.ROAD]


def test_a_pushed_sensors_timing_needs_no_signal():
    profile = load_profile(
        ["mobileye", str(save("eyes.toml", "[gaze]", "delay_s = 0.1", "sent_on_change = true"))]
    )
    assert (profile.vehicle.delay_s, profile.vehicle.sent_on_change) == (
        {Quantity.GAZE: 0.1},
        {Quantity.GAZE},
    )


def test_a_mapped_table_replays_and_scores_as_its_signal_table_does():
    zones = ["Radio" if 400 < row < 560 else "Windshield" for row in range(1000)]
    save(
        "eyes.csv", "Stamp,Zone,Quality", *(f"{12500 + 20 * row},{zone},1" for row, zone in enumerate(zones))
    )
    names = {"Radio": "console", "Windshield": "road"}
    save("plain.csv", "time_s,gaze", *(f"{row / 50},{names[zone]}" for row, zone in enumerate(zones)))
    options = car(), "--join", "--model", KNOWN_MODEL, "--vehicle", save("eyes.toml", ZONES)
    mapped = in_process("replay", "eyes.csv", *options)
    assert mapped == in_process("replay", "plain.csv", *options)
    assert {row["gaze"] for row in csv.DictReader(io.StringIO(mapped))} == {"road", "console"}
    assert in_process("evaluate", "eyes.csv", "--json", *options) == in_process(
        "evaluate", "plain.csv", "--json", *options
    )


def test_each_joined_folder_is_a_drive_of_the_driver_above_it():
    folders = [Path(driver, run) for driver in ("p1", "p2") for run in ("a", "b")]
    for folder in folders:
        folder.mkdir(parents=True)
        car(2, folder / "car.csv")
        save(
            folder / "eyes.txt", "Stamp\tZone\tQuality", *(f"{12500 + 20 * n}\tRadio\t1" for n in range(100))
        )
    setup = Setup(Config(vehicle=(str(save("eyes.toml", ZONES)),)))
    drives = load_drives(find_drives(folders, join=True), setup)
    assert [Path(drive.driver).name for drive in drives] == ["p1", "p1", "p2", "p2"]
    assert all({*gazes(drive.samples)} == {"console"} for drive in drives)
