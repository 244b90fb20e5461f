"""MF4 as a logger leaves it when the ignition goes off: the descriptions first, then records to the cut."""

import struct
from collections import Counter

import pytest

from can_logs import data_frames, speed_frames, speeds_kmh, write_log
from lanerisk.errors import InputError
from lanerisk.inputs.logs.formats import read_log
from lanerisk.inputs.recording import Recording
from support import DATA, SHARED, needs_shared

CANEDGE = SHARED / "canedge"
RECORD = struct.Struct("<dBIB8s")
FIELDS = {"BusChannel": (8, 8), "ID": (9, 29), "DataLength": (13, 8), "DataBytes": (14, 64)}
"""The byte at which each starts, and its bits."""


def unfinished_mf4(speeds_kmh):
    update_counts_and_length = 0b101
    content = bytearray(
        struct.pack("<8s8s8s4xH30xHH", b"UnFinMF ", b"4.11    ", b"test", 411, update_counts_and_length, 0)
    )

    def block(kind, links, data):
        address = len(content)
        data += bytes(-len(data) % 8)
        size = 24 + 8 * len(links) + len(data)
        content.extend(struct.pack(f"<4s4xQQ{len(links)}Q", b"##" + kind, size, len(links), *links) + data)
        return address

    def channel(name, start, bits, kind, following=0, parts=0, is_time=False):
        links = [following, parts, block(b"TX", [], name.encode() + b"\0"), 0, 0, 0, 0, 0]
        return block(b"CN", links, struct.pack("<4BII60x", 2 * is_time, is_time, kind, 0, start, bits))

    header, part = block(b"HD", [0] * 6, bytes(32)), 0
    for name, (start, bits) in reversed(FIELDS.items()):
        part = channel(f"CAN_DataFrame.{name}", start, bits, 10 if name == "DataBytes" else 0, part)
    first = channel("Timestamp", 0, 64, 4, channel("CAN_DataFrame", 8, 112, 10, parts=part), is_time=True)
    channels = block(
        b"CG", [0, first, 0, 0, 0, 0], struct.pack("<QQHH4xII", 0, 0, 6, ord("."), RECORD.size, 0)
    )
    group = block(b"DG", [0, channels, len(content) + 64, 0], bytes(8))
    block(b"DT", [], b"")
    struct.pack_into("<Q", content, header + 24, group)
    return content + b"".join(
        RECORD.pack(m.timestamp, 1, 0x100, 2, m.data) for m in speed_frames(speeds_kmh, 1)
    )


@pytest.mark.parametrize(("lost_bytes", "zeros"), [(9, 0), (9, 4096), (7, 4096), (22, 4096)])
def test_an_unfinished_file_gives_its_whole_records(tmp_path, caplog, lost_bytes, zeros):
    content = unfinished_mf4([80, 81, 82, 83])[:-lost_bytes] + bytes(zeros)
    (tmp_path / "00000001.MF4").write_bytes(content)
    assert speeds_kmh(tmp_path / "00000001.MF4") == [80, 81, 82]
    assert ["tail is damaged" in message for message in caplog.messages] == [True] * bool(zeros)
    assert (tmp_path / "00000001.MF4").read_bytes() == content


@pytest.mark.parametrize(("earlier_kmh", "kept"), [([2] * 5, [2]), ([80] * 5, []), ([2] * 4 + [4.56], [])])
def test_a_last_frame_keeps_the_zeros_that_its_like_always_had(tmp_path, earlier_kmh, kept):
    """2 km/h is C8 00, which could be what is left of 4.56 km/h, C8 01."""
    (tmp_path / "00000001.MF4").write_bytes(unfinished_mf4([*earlier_kmh, 2]) + bytes(4096))
    assert speeds_kmh(tmp_path / "00000001.MF4") == pytest.approx(earlier_kmh + kept)


def test_a_file_that_has_lost_its_descriptions_says_so(tmp_path):
    path = write_log(tmp_path / "drive.mf4", speed_frames([80, 81]))
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(InputError, match="cut short or damaged"):
        speeds_kmh(path)


def test_a_file_of_signals_says_so():
    with pytest.raises(InputError, match=r"signals, such as Speed.*profile"):
        speeds_kmh(DATA / "messy-2/mf4-signals-only.mf4")


@needs_shared
@pytest.mark.parametrize(
    ("name", "counts"), [("firmware-01.07.MF4", {"1": 1011, "2": 3013}), ("older.MF4", {"1": 2010})]
)
def test_a_canedge_file_whole_and_cut(tmp_path, name, counts):
    whole, content = data_frames(CANEDGE / name), (CANEDGE / name).read_bytes()
    assert Counter(frame[1] for frame in whole) == counts
    assert not any(frame[3] for frame in whole)
    for lost_bytes, zeros in (5, 0), (5, 50), (20, 4096):
        (tmp_path / name).write_bytes(content[:-lost_bytes] + bytes(zeros))
        frames = data_frames(tmp_path / name)
        assert set(frames) <= set(whole)
        assert len(frames) >= len(whole) - 2
    (tmp_path / name).write_bytes(content + bytes(4096))
    assert data_frames(tmp_path / name) == whole


@needs_shared
@pytest.mark.parametrize("name", ["firmware-01.07.MF4", "older.MF4"])
@pytest.mark.parametrize("zeroed_bytes", [0, 512])
def test_only_damage_to_a_canedge_file_gets_a_remark(tmp_path, name, zeroed_bytes):
    content = (CANEDGE / name).read_bytes()
    (tmp_path / name).write_bytes(content[: -9000 - zeroed_bytes] + bytes(zeroed_bytes) + content[-9000:])
    recording = Recording(tmp_path / name)
    recording.remark = (remarks := []).append
    assert sum(map(len, read_log(recording))) > 1500
    assert ["could not be read" in remark for remark in remarks] == [True] * bool(zeroed_bytes)
