from pathlib import Path

import pytest

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.playback.discovery import find_drives
from lanerisk.setup import Setup
from lanerisk.study.drives import load_drives


def drivers(folder: Path, table: bytes):
    paths = [folder / name for name in ("#1.csv", "b.csv", "c.csv")]
    for path in paths:
        path.write_text("time_s,speed_mps\n" + "".join(f"{tenth / 10},28\n" for tenth in range(20)))
    (folder / "drivers.csv").write_bytes(table)
    drives = load_drives(find_drives(paths), Setup(Config()), driver_table=folder / "drivers.csv")
    return [drive.driver for drive in drives]


@pytest.mark.parametrize(
    "table",
    [
        "drive,driver\n#1,Zoé A\nb,zoé\xa0A\xa0\nc,Bo\n".encode("cp1252"),
        "Drive, 5 March\nDriver;Drive\nZoé A;#1\nZoe\u0301  A\u200b;B.csv\nBo;c\n".encode(),
        "#1\tZoé A\nb\tZoé\u202fA\nc\tBo".encode("utf-16"),
        "subject,drive\nZoé A,#1\nZoé A,b\nBo,c\n".encode(),
    ],
    ids=["Excel", "pasted", "no header", "another title"],
)
def test_names_that_look_alike_are_one_driver(tmp_path, table):
    assert drivers(tmp_path, table) == ["zoé a", "zoé a", "bo"]


def test_a_drive_with_two_drivers_is_refused(tmp_path):
    with pytest.raises(InputError, match="gives b to al and bo"):
        drivers(tmp_path, b"drive,driver\n#1,Al\nb,Al\nb,Bo\nc,Bo\n")
