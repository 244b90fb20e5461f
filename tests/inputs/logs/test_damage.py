"""A damaged file gives everything before the damage, nothing that was never sent, and a word of it."""

import contextlib
import gzip
import math
import zlib

import can
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from can_logs import samples_of, speed_frames, speeds_kmh, write_log
from lanerisk.errors import InputError
from lanerisk.inputs.profile.loader import load_profile
from support import DATA

MESSY = DATA / "messy"
SPEEDS = [80 + index * 37 % 101 / 100 for index in range(300)]
REFERENCE = load_profile([])


@pytest.mark.parametrize(
    ("name", "speeds", "remark"),
    [
        ("clean.log", [80, 81, 82], ""),
        ("german-header.asc", [80, 81, 82], ""),
        ("decimal-base.asc", [80, 81, 82], ""),
        ("pcan.trc", [80, 81, 82], ""),
        ("savvycan.csv", [80, 81, 82], ""),
        ("console-with-error-frame.log", [80, 81], "1 error frame"),
        ("bus-off.log", [80, 81], "2 error frames"),
        ("cut-line.log", [80, 81], "last line, 3, was cut"),
        ("nul-tail.log", [80, 81, 82], "tail is damaged"),
        ("cut.blf", [80] * 20, "cut short"),
        ("extended-and-remote.log", [80], ""),
        ("not-available.log", [80, math.nan, 0], ""),
    ],
)
def test_messy_logs(caplog, name, speeds, remark):
    assert speeds_kmh(MESSY / name) == pytest.approx(speeds, nan_ok=True)
    assert remark in caplog.text
    assert len(caplog.records) == bool(remark)


@pytest.mark.parametrize(
    "name",
    [
        *("mf4-virtual-channels.mf4", "mf4-zero-tail.mf4", "blf-marker.blf", "names-like-hex.asc"),
        *("busmaster.log", "candump-raw-dlc.log", "savvycan-to-cabana.csv", "unpadded-hex.csv"),
    ],
)
def test_files_as_the_makers_tools_write_them(caplog, name):
    assert speeds_kmh(DATA / "messy-2" / name, profile=REFERENCE) == [80, 81, 82]
    assert len(caplog.records) == ("zero-tail" in name)


@pytest.mark.parametrize(("name", "start_s"), [("relative-times.asc", 1), ("negative-times.asc", -0.04)])
def test_asc_times(name, start_s):
    assert samples_of(MESSY / name)["time_s"] == pytest.approx([start_s, start_s + 0.04, start_s + 0.08])


@pytest.mark.parametrize(
    ("name", "first", "second"), [("two-buses.log", "can0", "can1"), ("two-buses.asc", "1", "2")]
)
def test_two_buses_are_never_interleaved(name, first, second):
    assert speeds_kmh(MESSY / name, bus=first) == [80, 81, 82]
    with pytest.raises(InputError, match=f"bus {first} and bus {second}"):
        speeds_kmh(MESSY / name)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("whole"), speed_frames([round(speed, 2) for speed in SPEEDS])
    suffixes = "log", "asc", "trc", "csv", "blf"
    contents = {suffix: write_log(folder / f"drive.{suffix}", frames).read_bytes() for suffix in suffixes}
    with can.BLFWriter(folder / "plain.blf", compression_level=0) as writer:
        list(map(writer, frames))
    return contents | {"plain.blf": (folder / "plain.blf").read_bytes(), "gz": gzip.compress(contents["log"])}


@pytest.mark.parametrize("kind", ["log", "asc", "trc", "csv", "blf", "plain.blf", "gz"])
@pytest.mark.parametrize("zeros", [0, 512])
def test_a_file_cut_anywhere_gives_a_true_beginning(tmp_path, files, caplog, kind, zeros):
    content, counts = files[kind], []
    for end in range(len(content) // 2, len(content) // 2 + 60):
        (tmp_path / "cut").write_bytes(content[:end] + bytes(zeros))
        speeds = speeds_kmh(tmp_path / "cut", profile=REFERENCE)
        assert speeds == pytest.approx(SPEEDS[: len(speeds)])
        lost_nothing = b"\n" in content[end - 3 : end + 3] or not content[:end].split(b"\n")[-1].strip()
        assert caplog.records or (lost_nothing and not zeros), content[end - 60 : end]
        caplog.clear()
        counts.append(len(speeds))
    assert min(counts) > len(SPEEDS) / 3
    assert counts[-1] > counts[0]


def test_a_cut_gzip_gives_every_whole_line_and_says_so(tmp_path, files, caplog):
    cut = files["gz"][:-200]
    (tmp_path / "cut.log.gz").write_bytes(cut)
    assert len(speeds_kmh(tmp_path / "cut.log.gz")) >= zlib.decompressobj(31).decompress(cut).count(b"\n")
    assert "gzip file is cut short" in caplog.text


def test_gzip_files_that_were_appended_read_as_one(tmp_path, files, caplog):
    (tmp_path / "both.log.gz").write_bytes(files["gz"] * 2)
    assert len(speeds_kmh(tmp_path / "both.log.gz")) == 2 * len(SPEEDS)
    assert not caplog.records


def test_reading_goes_on_after_damage_in_the_middle(tmp_path, caplog):
    lines = b"(1.00) can0 100#401F\n(1.04) can0 100#A4\0\0\0(2.0\n\xff\xfe\n(2.04) can0 100#0820\n"
    (tmp_path / "drive.log").write_bytes(lines)
    assert speeds_kmh(tmp_path / "drive.log") == [80, 82]
    assert "2 damaged lines, starting at line 2" in caplog.text


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.data())
def test_garbage_gives_samples_or_a_message_and_never_a_crash(tmp_path_factory, files, data):
    content = bytearray(files[data.draw(st.sampled_from(sorted(files)))][:1500])
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(content)))
        content[at : at + data.draw(st.integers(0, 8))] = data.draw(st.binary(max_size=8))
    path = tmp_path_factory.getbasetemp() / "garbage"
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        assert 0 < len(samples_of(path, profile=REFERENCE)) <= len(SPEEDS)
