"""Each format is read back with its own library, and compared with the CSV."""

import csv
import io
import json
import math
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import asammdf
import can
import jsonschema
import numpy as np
import pyarrow.parquet as pq
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

import lanerisk
from lanerisk.errors import InputError
from lanerisk.outputs import formats
from lanerisk.outputs.columns import Column, Table
from lanerisk.outputs.files import Outputs
from support import DATA, in_process, read_rows

SUFFIXES = "parquet", "mf4", "mcap"
START = datetime(2024, 5, 6, 7, 8, 9, 250_000, UTC)
FIRST_FRAME_S = 12.5


@pytest.fixture(scope="module")
def frames():
    """Of 6 s, in the last two of which the speed is invalid."""
    found = list(can.CanutilsLogReader(io.StringIO(in_process("simulate", "--minutes", 0.1))))
    zero_s = found[0].timestamp
    for frame in found:
        if frame.arbitration_id == 0x100 and frame.timestamp > zero_s + 4:
            frame.data[:] = b"\xff\xff"
        frame.timestamp += START.timestamp() + FIRST_FRAME_S - zero_s
    return found


def write_log(name, frames):
    with can.Logger(name) as log:
        log.start_timestamp = START.timestamp()
        if hasattr(log, "_mdf"):  # it would start at the first frame
            log._mdf.header.start_time, log._start_time, log._first_message = START, START.timestamp(), False
            log._group_timestamps = [START.timestamp()] * 3
        for frame in frames:
            log(frame)


@pytest.fixture(autouse=True)
def folder(frames, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(formats, "_BATCH_ROWS", 64)
    write_log("a.log", frames)


def read_mcap(path):
    with Path(path).open("rb") as file:
        found = list(make_reader(file, validate_crcs=True).iter_messages(log_time_order=False))
    schema = json.loads(found[0][0].data)
    assert (found[0][0].encoding, found[0][1].message_encoding) == ("jsonschema", "json")
    assert all(isinstance(field["type"], str) for field in schema["properties"].values())  # for Foxglove
    rows = [json.loads(message.data) for *_, message in found]
    for row in rows[:: len(rows) // 20] + rows[-5:]:
        jsonschema.validators.validator_for(schema)(schema).validate(row)
    assert [one.log_time / 1e9 for *_, one in found] == pytest.approx(
        [row["time_s"] for row in rows], 0, 1e-6
    )
    return rows


def read_mf4(path):
    with asammdf.MDF(path) as mdf:
        return mdf.to_dataframe().to_dict("records")  # which would interpolate over invalidation bits


READERS = {"parquet": lambda path: pq.read_table(path).to_pylist(), "mf4": read_mf4, "mcap": read_mcap}


def plain(value):
    """A number, a word, a list of them, or None, from a cell of any format."""
    value = value.decode() if isinstance(value, bytes) else value
    if isinstance(value, list) or ";" in str(value):
        parts = [*map(plain, value if isinstance(value, list) else value.split(";"))]
        return parts if len(parts) > 1 else next(iter(parts), None)
    try:
        return None if value in (None, "") or math.isnan(float(value)) else float(value)
    except ValueError:
        return value


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_it_holds_what_the_csv_holds_and_a_rerun_replaces_it(suffix):
    for name in "risk.csv", f"risk.{suffix}", f"risk.{suffix}":
        in_process("replay", "a.log", "--horizon", 3, "--out", name)
    expected = [{name: plain(cell) for name, cell in row.items()} for row in read_rows("risk.csv")]
    assert {row["p_within_3s"] is None for row in expected} == {True, False}
    assert all(row["p_within_3s"] == row["p_departure"] for row in expected)
    if suffix == "mf4":
        expected = [{name: cell for name, cell in row.items() if name != "p_by_second"} for row in expected]
    assert [
        {name: plain(cell) for name, cell in row.items()} for row in READERS[suffix](f"risk.{suffix}")
    ] == expected


def test_parquet_has_types_units_and_the_dataframes_columns():
    in_process("replay", "a.log", "--horizon", 2.5, "--out", "risk.PARQUET")
    table = pq.read_table("risk.PARQUET")
    assert table.column_names == list(lanerisk.replay("a.log", horizon=2.5))
    assert table.column_names[-3:] == ["braking", "p_within_1s", "p_within_2s"]
    types = [str(table[name].type) for name in ("seq", "status", "p_departure", "braking")]
    assert types == ["int64", "string", "double", "bool"]
    assert table["p_departure"][-1].as_py() is None
    assert table.schema.field("speed_mps").metadata[b"unit"] == b"m/s"


@pytest.mark.parametrize("log", ["a.log", "b.blf", "b.mf4"])
def test_mf4_starts_when_its_log_does(log, frames):
    write_log(log, frames)
    in_process("replay", log, "--out", "risk.mf4")
    with asammdf.MDF("risk.mf4") as mdf:
        start_s, speed = mdf.header.start_time.timestamp(), mdf.get("speed_mps")
        assert start_s + speed.timestamps == pytest.approx(mdf.get("time_s").samples, 0, 1e-6)
    assert speed.unit == "m/s"
    assert start_s == (math.floor(frames[0].timestamp) if log == "a.log" else START.timestamp())
    assert start_s + speed.timestamps[0] == pytest.approx(frames[0].timestamp, 0, 0.04)


def test_mf4_begins_a_group_where_the_clock_is_set_back():
    times_s = [*range(100, 170), *range(5)]
    rows = [[float(time_s), f"word{time_s % 3}"] for time_s in times_s]
    formats.save_table(
        Table("risk", [Column("time_s", float), Column("x", str)], [rows]), Path("x.mf4"), Outputs()
    )
    with asammdf.MDF("x.mf4") as mdf:
        parts = [mdf.get("x", group) for group in range(len(mdf.groups))]
    assert [len(part) for part in parts] == [70, 5]
    assert [
        [t, x.decode()] for part in parts for t, x in zip(part.timestamps, part.samples, strict=True)
    ] == rows


def test_a_decoded_table_tells_an_invalid_sample_from_none():
    for suffix in "csv", *SUFFIXES:
        in_process("decode", "a.log", "--out", f"table.{suffix}")
    expected = [{name: plain(cell) for name, cell in row.items() if cell} for row in read_rows("table.csv")]
    assert any(row.get("speed_mps", 0) is None for row in expected)
    assert [{name: plain(cell) for name, cell in row.items()} for row in read_mcap("table.mcap")] == expected
    rows = READERS["parquet"]("table.parquet")
    assert [{name: plain(cell) for name, cell in row.items() if cell is not None} for row in rows] == expected
    with asammdf.MDF("table.mf4") as mdf:
        for name in "speed_mps", "gaze", "braking":
            signal, own = mdf.get(name), [row for row in expected if name in row]
            assert [*map(plain, signal.samples.tolist())] == [row[name] for row in own]
            times_s = signal.timestamps + mdf.header.start_time.timestamp()
            assert np.abs(times_s - [row["time_s"] for row in own]).max() < 1e-6


def test_forecasts_keep_a_users_column_as_it_was():
    header, first, *_ = (DATA / "known-answers" / "situations.csv").read_text().splitlines()
    Path("s.csv").write_text(f"who,{header}\n007,{first}\n")
    in_process("predict", "s.csv", "--out", "f.parquet")
    (row,), (expected,) = (
        READERS["parquet"]("f.parquet"),
        csv.DictReader(in_process("predict", "s.csv").split()),
    )
    assert (row["who"], row["speed_mps"]) == ("007", float(expected["speed_mps"]))
    assert row["p_departure"] == pytest.approx(float(expected["p_departure"]), 1e-5)


def edited_parquet(path):
    table = pq.read_table(path)
    pq.write_table(table.append_column("mine", table["seq"]), path)


def edited_mf4(path):
    with asammdf.MDF(shutil.copy(path, "copy.mf4")) as mdf:
        mdf.append([asammdf.Signal([1], [0], name="mine")])
        mdf.save(path, overwrite=True)


def own_mcap(path):
    writer = Writer(path)
    writer.start()
    writer.finish()


@pytest.mark.parametrize(
    ("suffix", "spoil"),
    [
        ("parquet", edited_parquet),
        ("mf4", edited_mf4),
        ("mf4", lambda path: write_log(path, [can.Message()])),
        ("mf4", lambda path: in_process("decode", "a.log", "--force", "--out", path)),
        ("mcap", own_mcap),
        *((suffix, lambda path: Path(path).write_bytes(Path(path).read_bytes()[:24])) for suffix in SUFFIXES),
    ],
)
def test_a_users_own_file_is_never_replaced(suffix, spoil):
    in_process("replay", "a.log", "--out", name := f"risk.{suffix}")
    spoil(name)
    before = Path(name).read_bytes()
    with pytest.raises(InputError, match="would be lost"):
        in_process("replay", "a.log", "--out", name)
    assert Path(name).read_bytes() == before


def test_a_batch_among_its_own_logs_is_not_taken_for_more_drives(frames):
    for _ in range(2):
        in_process("replay", ".", "--format", "mf4", "--out", ".")
    assert [row["drive"] for row in read_rows("analysis/drives.csv")] == ["a"]
    write_log("b.mf4", frames)
    with pytest.raises(InputError, match="also an input"):
        in_process("replay", ".", "--format", "mf4", "--out", ".", "--force")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay a.log --out x.xlsx", "no writer for .xlsx"),
        ("decode a.log --out x.json.gz", "no writer for .json"),
        ("replay a.log --out x.parquet.gz", "Leave out .gz"),
        ("replay a.log --format mcap --out x.csv", "NAME.mcap"),
        ("predict a.log --out x.mf4", "signals over time"),
        ("replay a.log --out x.parquet", "extra `parquet`"),
        ("replay . --format parquet --out x", "extra `parquet`"),
        ("replay early.csv --out x.mcap", "no times before 0"),
    ],
)
def test_what_cannot_be_written_is_refused(command, cause, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    Path("early.csv").write_text("time_s,speed_mps\n-1,20\n0,20\n")
    with pytest.raises(InputError, match=cause):
        in_process(*command.split())
    assert not list(Path().glob("x*"))
