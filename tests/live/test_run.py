import json
import signal
import socket
import subprocess
import time

import numpy as np
import pytest
import zmq

from live.rig import MESSAGES_PER_S, PATIENCE_S, eventually, replayed
from support import KNOWN_MODEL, LANERISK, free_address, lanerisk, read_rows


def test_a_subscriber_gets_what_replay_gives_for_the_drive_and_the_bus_gets_nothing(rig, tmp_path):
    service = rig.start()
    service.next(1)
    rig.adapter.plug_in()
    service.until(status="ok")
    messages = service.next(6 * MESSAGES_PER_S)
    start_s, *commands = rig.adapter.unplug()
    assert commands[-1] == "L"
    assert set(commands) == {"C", "S6", "L"}  # close, 500 kbit/s, open listen-only

    # On the same clock, replay draws the same random numbers. What is left is the pty's jitter.
    stamps, rests = zip(
        *(line[1:].split(")") for line in rig.adapter.log.read_text().splitlines()), strict=True
    )
    shifted = [
        f"({float(stamp) + float(start_s):.6f}){rest}\n" for stamp, rest in zip(stamps, rests, strict=True)
    ]
    (tmp_path / "shifted.log").write_text("".join(shifted))
    lanerisk("replay", tmp_path / "shifted.log", "--model", KNOWN_MODEL, "--out", tmp_path / "rows.csv")
    rows = {float(row["time_s"]): row for row in read_rows(tmp_path / "rows.csv")}
    pairs = [
        (one, rows[one["time_s"]])
        for one in messages
        if one["status"] == rows[one["time_s"]]["status"] == "ok"
    ]
    assert len(pairs) > 0.8 * len(messages)
    assert np.mean([live["gaze"] == row["gaze"] for live, row in pairs]) > 0.9
    for field, scale, tolerance in [("p_departure", np.log, 0.05), ("offset_m", np.array, 0.002)]:
        live, replay = scale([(live[field] + 1e-6, float(row[field]) + 1e-6) for live, row in pairs]).T
        assert np.ptp(replay) > 5 * tolerance, field
        assert np.median(abs(live - replay)) < tolerance, field


def test_systemd_hears_of_readiness_cycles_and_the_end(rig, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name := f"\0lanerisk-test-{time.time_ns()}")
        systemd.settimeout(PATIENCE_S)
        service = rig.start(environment={"NOTIFY_SOCKET": f"@{name[1:]}"})
        for _ in range(2):
            assert systemd.recv(1000).startswith(b"READY=1\nWATCHDOG=1\nSTATUS=unavailable (no_speed")
        asked_s = time.time()
        assert service.stop() == 0
        eventually(lambda: systemd.recv(1000) == b"STOPPING=1")
    assert sum(message["time_s"] > asked_s for message in service.messages) < MESSAGES_PER_S / 5
    assert "missed in" in service.said[-1]


def test_the_service_loads_neither_the_studies_nor_the_display(rig):
    service = rig.start(environment={"PYTHONPROFILEIMPORTTIME": "1"})
    service.next(1)
    service.stop()
    modules = {line.rpartition("|")[2].strip() for line in service.said}
    assert "lanerisk.live.loop" in modules
    assert not modules & {"lanerisk.study", "lanerisk.hmi", "aiohttp", "matplotlib", "pandas"}


def test_samples_and_markers_from_the_socket_replace_the_bus_and_are_replayed(rig, tmp_path):
    rig.adapter.plug_in()
    address = free_address()
    service = rig.start("--samples", address, "--record", tmp_path / "drives", "--label", "../P 07")
    service.until(status="ok")
    with zmq.Context() as context, context.socket(zmq.PUSH) as tracker:
        tracker.linger = 0
        tracker.connect(address)

        def look_at_the_passenger():
            tracker.send_json({"gaze": "passenger"})
            return service.messages[-1]["gaze"] == "passenger"

        eventually(look_at_the_passenger)
        tracker.send_json({"marker": '=task "2", radio'})
        tracker.send_json({"gase": "road"})
        service.has_said("Did you mean gaze?")
    assert service.until(reasons=["gaze_stale"])[-1]["status"] == "degraded"
    assert service.stop() == 0

    (drive,) = (tmp_path / "drives").iterdir()
    assert drive.name.endswith("Z_P-07")
    assert replayed(drive)[-len(service.messages) :] == service.messages
    assert [row["marker"] for row in read_rows(drive / "samples.csv") if row["marker"]] == [
        '\'=task "2", radio'
    ]
    lanerisk("replay", drive, "--out", tmp_path / "rows.csv", "--analysis", tmp_path / "analysis")
    assert '=task ""2"", radio' in (tmp_path / "analysis/drives.csv").read_text()


def test_kill_9_loses_under_a_second_of_the_recording_and_nothing_learnt(rig, tmp_path):
    rig.adapter.plug_in(filler_per_s=100)
    first = rig.start("--state", tmp_path / "state", "--record", tmp_path / "killed", "--record-every-frame")
    eventually((tmp_path / "state/learnt.json").exists)
    first.stop(signal.SIGKILL)
    learnt = json.loads((tmp_path / "state/learnt.json").read_text())["calibration"]

    (drive,) = (tmp_path / "killed").iterdir()
    risks = {risk["seq"]: risk for risk in replayed(drive)}
    kept = [message for message in first.messages if message["seq"] in risks]
    assert len(first.messages) - len(kept) < MESSAGES_PER_S
    assert kept == [risks[message["seq"]] for message in kept]
    assert " 563#" in (drive / "frames.log").read_text()
    assert {path.stat().st_mode & 0o77 for path in [drive.parent, *drive.parent.rglob("*")]} == {0}

    second = rig.start("--state", tmp_path / "state", "--record", tmp_path / "drives")
    second.until(status="ok")
    second.next(5)
    second.stop()
    (drive,) = (tmp_path / "drives").iterdir()
    assert json.loads((drive / "drive.json").read_text())["calibration"] == learnt
    assert replayed(drive)[-len(second.messages) :] == second.messages
    lanerisk("forget", "--state", tmp_path / "state")
    assert not (tmp_path / "state/learnt.json").exists()


def test_a_log_that_nobody_reads_holds_up_neither_the_cycles_nor_the_exit(tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        with pytest.raises(BlockingIOError):
            [theirs.send(bytes(4096), socket.MSG_DONTWAIT) for _ in range(10_000)]
        command = LANERISK, "run", "--samples", free_address(), "--publish", free_address()
        process = subprocess.Popen([*command, "--health", tmp_path / "health.json"], stderr=theirs)
        try:
            eventually((tmp_path / "health.json").exists)
            process.terminate()
            assert process.wait(PATIENCE_S) == 0
        finally:
            process.kill()


def test_the_service_loads_nothing_that_is_for_offline_work(rig, tmp_path):
    folders = "--record", tmp_path / "drives", "--state", tmp_path / "state"
    service = rig.start(*folders, environment={"PYTHONPROFILEIMPORTTIME": "1"})
    service.next(1)
    service.stop()
    loaded = {line.rpartition("|")[2].strip() for line in service.said}
    assert "lanerisk.live.loop" in loaded
    assert not loaded & {"lanerisk.study", "lanerisk.hmi", "lanerisk.api", "pandas", "matplotlib"}
