"""Every command goes through the guard, which tests/outputs/test_files.py tests in depth."""

import os
import shutil
from pathlib import Path

import pytest

from lanerisk.errors import InputError
from lanerisk.inputs.profile.profile_file import SHIPPED
from support import DATA, KNOWN_MODEL, in_process, read_rows

WRITERS = [
    "replay a.log --out",
    "decode a.log --out",
    "report a.log --out",
    "fit a.log --out",
    "check a.log --out",
    "predict situations.csv --out",
    "simulate --minutes 0.01 --out",
    "run --interface virtual --channel unused --health",
]


@pytest.fixture(scope="module")
def drive():
    return in_process("simulate", "--minutes", 0.3)


@pytest.fixture(autouse=True)
def folder(drive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.log").write_text(drive)
    Path("a.log").chmod(0o600)
    shutil.copy(DATA / "known-answers" / "situations.csv", ".")


@pytest.mark.parametrize("command", WRITERS)
def test_no_command_replaces_a_users_file(command):
    shutil.copy("a.log", "b.log")
    for path in map(
        Path, ("b.log", shutil.copy(KNOWN_MODEL, "."), shutil.copy(SHIPPED / "toyota.toml", "."))
    ):
        before = path.read_bytes()
        with pytest.raises(InputError, match="would be lost") as refusal:
            in_process(*command.split(), path)
        assert path.read_bytes() == before
    assert ("--force" in str(refusal.value)) == ("--force" in in_process(command.split()[0], "--help"))


@pytest.mark.parametrize(
    "name", ["a.log", "hard", "model.toml", "reference.toml", "lanerisk.dbc", "config.toml"]
)
def test_force_does_not_replace_an_input(name):
    os.link("a.log", "hard")
    for source in KNOWN_MODEL, SHIPPED / "reference.toml", SHIPPED / "lanerisk.dbc":
        shutil.copy(source, ".")
    Path("config.toml").write_text('model = "model.toml"\nvehicle = "reference.toml"\n')
    with pytest.raises(InputError, match="also an input"):
        in_process("replay", "a.log", "--config", "config.toml", "--force", "--out", name)


@pytest.mark.parametrize(
    "command",
    [
        "replay a.log --analysis out --out out/risk.csv.gz",
        "report a.log --out out/page.html",
        "check a.log --out out/findings.txt",
        "decode a.log --force --out out/table.csv",
        "predict situations.csv --out out/forecasts.csv",
        "evaluate . --out out",
    ],
)
def test_results_are_private_and_can_be_written_again(command):
    Path("situations.csv").chmod(0o600) if "predict" in command else Path("situations.csv").unlink()
    in_process(*command.split())
    in_process(*command.split())
    assert {path.stat().st_mode & 0o77 for path in [Path("out"), *Path("out").rglob("*")]} == {0}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("replay a.log --out risk.csv --analysis own", "drives.csv"),
        ("replay a.log a.log --out results --analysis own", "warnings.csv"),
        ("evaluate a.log --out own", "scores.json"),
        ("evaluate a.log --out own", "scores.png"),
        ("evaluate a.log --out own", "replays/a.csv"),
        ("evaluate a.log --paper --out own", "protocols.json"),
        ("forget --state own", "learnt.json"),
    ],
)
def test_a_users_file_under_one_of_our_names_stops_the_command_before_it_writes(command, name):
    (own := Path("own", name)).parent.mkdir(parents=True)
    own.write_text('{"drive": "mine"}')
    before = set(Path().rglob("*"))
    with pytest.raises(InputError, match="would be lost"):
        in_process(*command.split())
    assert set(Path().rglob("*")) == before


def test_a_name_in_latin_1_is_shown_escaped():
    log = Path("a.log").rename(os.fsdecode(b"caf\xe9.log"))
    in_process("replay", log, "--out", "risk.csv", "--analysis", ".")
    in_process("report", log, "--out", "page.html")
    assert read_rows("drives.csv")[0]["drive"] == r"caf\udce9"
    assert r"<h1>caf\udce9</h1>" in Path("page.html").read_text()
