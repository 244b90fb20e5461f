import json
import shutil

import can
import numpy as np
import pytest

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.frames import ERROR, EXTENDED, REMOTE, bus_label, pack_frame, unpack_frames
from lanerisk.inputs.profile.profile_file import SHIPPED
from lanerisk.outputs import recorder as recorder_module
from lanerisk.outputs.drive_folder import frame_lines, starting_files
from lanerisk.outputs.recorder import Recorder
from lanerisk.playback.player import RecordedDrive
from lanerisk.samples import SAMPLE
from lanerisk.setup import Setup
from live.rig import eventually, replayed
from support import KNOWN_MODEL

NO_SAMPLES = np.empty(0, SAMPLE)


def frames(time_s, *contents):
    return unpack_frames(
        pack_frame(time_s, key, len(data), bus_label("can0"), data) for key, data in contents
    )


def record(folder, cycles=11, **settings):
    """A car at 80 km/h."""
    config = Config(**{"model": KNOWN_MODEL} | settings)
    recorder = Recorder(folder, config, starting_files(Setup(config), None, ""))
    for cycle in range(cycles):
        message = json.dumps({"time_s": cycle / 25}).encode()
        recorder.add(frames(cycle / 25, (0x100, b"\x40\x1f")), NO_SAMPLES, [], message)
    eventually(lambda: recorder.state != "starting")
    return recorder


def finished(recorder):
    recorder.close(patience_s=60)
    return recorder.drive


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_python_can_reads_every_kind_of_frame(tmp_path):
    kinds = (
        (0x10, b"\x01\0"),
        (0x10 | EXTENDED, b""),
        (0x10 | REMOTE, b""),
        (0x7FF, bytes(range(64))),
        (ERROR, b""),
    )
    (tmp_path / "frames.log").write_bytes(frame_lines(frames(1_800_000_000.000001, *kinds)))
    with can.LogReader(tmp_path / "frames.log") as reader:
        plain, extended, remote, fd, error = reader
    assert (plain.timestamp, plain.channel, plain.data) == (1_800_000_000.000001, "can0", b"\x01\0")
    assert (plain.is_extended_id, extended.is_extended_id, extended.arbitration_id) == (False, True, 0x10)
    assert remote.is_remote_frame
    assert (fd.is_fd, fd.data) == (True, bytes(range(64)))
    assert error.is_error_frame


def test_at_the_cap_it_stops_says_so_and_deletes_nothing(tmp_path, caplog):
    first = finished(record(tmp_path))
    cap = 2.5 * size(first)
    second = finished(record(tmp_path, record_limit_gb=cap / 1e9))
    third = record(tmp_path, record_limit_gb=cap / 1e9)
    assert finished(third) is None
    assert third.state.startswith("stopped (the cap")
    assert "has stopped: the cap" in caplog.text
    assert sorted(tmp_path.iterdir()) == [first, second]


def test_when_allowed_it_deletes_the_oldest_drive_and_nothing_else(tmp_path):
    first, second = finished(record(tmp_path)), finished(record(tmp_path))
    (foreign := tmp_path / "0000_2020-01-01T000000Z").mkdir()
    third = finished(record(tmp_path, record_limit_gb=2.5 * size(first) / 1e9, record_delete_old=True))
    assert sorted(tmp_path.iterdir()) == [foreign, second, third]
    assert third.name.startswith("0003_")


def test_a_disk_that_stays_away_costs_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "MOST_WAITING_BYTES", 1000)
    (tmp_path / "stick").symlink_to("not mounted")
    recorder = record(tmp_path / "stick")
    finished(recorder)
    assert recorder.state.startswith("stopped (the disk has failed for too long")


def test_a_file_is_no_place_for_drives(tmp_path):
    (tmp_path / "drive.log").touch()
    with pytest.raises(InputError, match="Give a folder"):
        record(tmp_path / "drive.log")


def test_a_drive_needs_none_of_the_files_that_it_was_made_with_and_can_be_mended(tmp_path):
    (own := tmp_path / "own/dbcs").mkdir(parents=True)
    dbc = (SHIPPED / "lanerisk.dbc").read_text()
    (own / "car.dbc").write_text(dbc.replace('(0.01,0) [0|300] "km/h"', '(0.02,0) [0|300] "km/h"'))
    (own.parent / "car.toml").write_text('dbc = "dbcs/car.dbc"\n[speed]\nsignal = "Speed"\n')
    model = shutil.copy(KNOWN_MODEL, own)
    drive = finished(record(tmp_path / "drives", vehicle=(str(own.parent / "car.toml"),), model=own / model))
    shutil.rmtree(own.parent)
    drive = drive.rename(tmp_path / "moved")
    assert replayed(drive)[-1]["speed_mps"] == pytest.approx(160 / 3.6, abs=1e-3)
    *_, mended = RecordedDrive(drive, Config(dbc=(SHIPPED / "lanerisk.dbc",))).risks()
    assert mended[-1].speed_mps == pytest.approx(80 / 3.6, abs=1e-3)


def test_a_drive_keeps_databases_of_any_format_and_of_one_name_apart(tmp_path):
    symbols = "FormatVersion=6.0 //\n{{SEND}}\n[M]\nID={}h\nVar=Value unsigned 0,16 /u:{} /f:0.02\n"
    for folder, text in {
        "caméra": symbols.format(110, "deg/s"),
        "châssis": symbols.format(100, "km/h"),
    }.items():
        (tmp_path / "own" / folder).mkdir(parents=True)
        (tmp_path / "own" / folder / "car.sym").write_text(text)
    profile = """# the car's
        yaw_rate = { dbc = 'caméra/car.sym', signal = "Value" }
        speed = { dbc = "ch\\u00e2ssis/car.sym", signal = "Value" }"""
    (tmp_path / "own/car.toml").write_text(profile, "utf-16")
    drive = finished(record(tmp_path / "drives", vehicle=(str(tmp_path / "own/car.toml"),)))
    shutil.rmtree(tmp_path / "own")
    assert replayed(drive)[-1]["speed_mps"] == pytest.approx(160 / 3.6, abs=1e-3)


def test_files_that_a_power_cut_has_damaged_still_open(tmp_path, caplog):
    drive = finished(record(tmp_path))
    whole = replayed(drive)
    for name, tail in {"frames.log": b"", "messages.jsonl": bytes(500)}.items():
        (drive / name).write_bytes((drive / name).read_bytes()[:-4] + tail)
    assert replayed(drive) == whole[:-1]
    assert "cut short" in caplog.text


def test_a_drive_of_a_later_format_is_refused(tmp_path):
    manifest = finished(record(tmp_path)) / "drive.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    with pytest.raises(InputError, match="Update lanerisk"):
        RecordedDrive(manifest.parent)
