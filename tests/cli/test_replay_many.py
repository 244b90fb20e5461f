import json
import os
import shutil
import subprocess

import pytest
import zmq

from support import LANERISK, free_address, lanerisk, read_rows


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two drives and a bad file with a name in Latin-1, replayed on this machine's cores."""
    folder = tmp_path_factory.mktemp("study")
    lanerisk("simulate", "--minutes", 0.3, "--out", folder / "logs" / "a.log")
    shutil.copy(folder / "logs" / "a.log", folder / "logs" / "=b.log")
    with (folder / "logs" / "=b.log").open("ab") as file:
        file.write(bytes(1000))
    (folder / "logs" / os.fsdecode(b"b\xe4d.log")).write_text("not a log\n")
    assert "1 of 3 drives failed" in lanerisk("replay", "logs", "--out", "local", cwd=folder, status=1).stderr
    return folder


def test_a_bad_file_does_not_stop_the_rest(study):
    assert sorted(path.name for path in (study / "local").glob("*.csv*")) == ["=b.csv", "a.csv"]
    damaged, whole, bad = read_rows(study / "local" / "analysis" / "drives.csv")
    assert (damaged["drive"], damaged["p_mean"]) == ("'=b", whole["p_mean"])
    assert float(whole["duration_s"]) == len(read_rows(study / "local" / "a.csv")) / 25
    assert "tail is damaged" in damaged["remarks"]
    assert r"b\udce4d.log: it is neither a signal table" in bad["remarks"]


def test_parts_and_a_table_of_markers_join_into_the_same_drive(study, tmp_path):
    lines = (study / "logs" / "a.log").read_text().splitlines(keepends=True)
    (tmp_path / "part1.log").write_text("".join(lines[:1500]))
    (tmp_path / "part2.log").write_text("".join(lines[1500:]))
    (tmp_path / "notes.csv").write_text("time_s,marker\n2,baseline\n10,phone task\n")
    files = "part2.log", "notes.csv", "part1.log"
    lanerisk("replay", *files, "--join", "--out", "risk.csv", "--analysis", "tables", cwd=tmp_path)
    assert (tmp_path / "risk.csv").read_text() == (study / "local" / "a.csv").read_text()
    periods = [(row["marker"], row["start_s"]) for row in read_rows(tmp_path / "tables" / "drives.csv")]
    assert periods[1:] == [("baseline", "2.0"), ("phone task", "10.0")]


def test_a_dask_cluster_gives_the_same_files(study):
    distributed = pytest.importorskip("distributed", reason="the extra `fleet` is not installed")
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **settings) as cluster:
        arguments = study / "logs", "--out", "cluster", "--scheduler", cluster.scheduler_address
        remarks = lanerisk("replay", *arguments, cwd=study, status=1).stderr
    assert "tail is damaged" in remarks
    assert "neither a signal table" in remarks
    for name in ("a.csv", "=b.csv", "analysis/warnings.csv"):
        assert (study / "cluster" / name).read_text() == (study / "local" / name).read_text()


def test_publishing_plays_the_same_risks_with_their_paths(study):
    address = free_address()
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe("")
        socket.connect(address)
        command = [LANERISK, "replay", study / "logs" / "a.log", "--publish", address, "--speed", "20"]
        assert subprocess.run(command, capture_output=True, check=True).stdout == b""
        messages = [json.loads(socket.recv()) for _ in iter(lambda: socket.poll(100), 0)]
    rows = read_rows(study / "local" / "a.csv")
    answered = [message for message in messages if message["path"]]
    assert len(answered) > 100
    assert [m["p_departure"] for m in answered] == [float(rows[m["seq"]]["p_departure"]) for m in answered]
