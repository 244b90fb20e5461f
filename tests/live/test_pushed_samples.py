"""Trackers and simulators that stream, over real sockets on loopback."""

import json
import math
import os
import socket
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import msgspec
import pytest
import zmq

from lanerisk.config import Config, load_config
from lanerisk.errors import InputError
from lanerisk.inputs.live import lsl
from lanerisk.inputs.live.lsl import THIS_MACHINE
from lanerisk.inputs.live.sources import LiveInputs
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.live.loop import serve
from lanerisk.playback.player import Playback
from lanerisk.samples import Gaze, Quantity
from lanerisk.setup import Setup
from live.rig import eventually, replayed
from support import KNOWN_MODEL, free_address

TRACKER = """
[time]
signal = "Stamp"
unit = "ms"

[gaze]
signal = "eye.Zone"
when = { road = ["Windshield", 1], console = ["Radio", 2] }
valid = { signal = "Quality", min = 0.5 }

[speed]
signal = "Speed (km/h) | Speed"
"""


@pytest.fixture
def tracker(tmp_path):
    (tmp_path / "tracker.toml").write_text(TRACKER)
    return str(tmp_path / "tracker.toml")


def send_udp(address, *messages):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for message in messages:
            sender.sendto(json.dumps(message).encode(), ("127.0.0.1", int(address.rpartition(":")[2])))


def taken(inputs, count):
    found = []
    eventually(lambda: found.extend(inputs.take(time.time()).tolist()) or len(found) >= count)
    return [(quantity, "nan" if math.isnan(value) else value) for _, quantity, value in found]


def test_udp_takes_what_is_known_and_names_the_rest_once(tracker, caplog):
    with LiveInputs([], load_profile([tracker]), time.time, ["udp://:0", "udp://localhost:0"]) as inputs:
        first, second = (one.address for one in inputs.sockets)
        assert first.startswith("udp://127.0.0.1:")
        send_udp(first, *({"time_s": 5, "frame": frame, "braking": True} for frame in range(3)))
        assert taken(inputs, 3) == [(Quantity.BRAKING, 1)] * 3
        looks = ("Radio", 1), ("Lap", 1), ("Lap", 1), ("Windshield", 0.2)
        send_udp(second, *({"eye": {"Zone": zone}, "Quality": quality} for zone, quality in looks))
        assert [value for _, value in taken(inputs, 4)] == [Gaze.CONSOLE, Gaze.UNKNOWN, Gaze.UNKNOWN, "nan"]
        with pytest.raises(InputError, match="free port"):
            LiveInputs([], load_profile([]), time.time, [first])
    assert [caplog.text.count(words) for words in ("'frame'", "--clock samples", '"Lap"')] == [1, 1, 1]


def test_lsl_channels_and_markers(tracker, tmp_path, monkeypatch):
    # Before liblsl is loaded: only this machine is searched, and only this test's streams are seen.
    (tmp_path / "lsl.cfg").write_text(THIS_MACHINE.replace("[lab]", f"[lab]\nSessionID = test{os.getpid()}"))
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl.cfg"))
    pylsl = pytest.importorskip("pylsl")
    info = pylsl.StreamInfo("Eyes", "Gaze", 3, 60, "float32", "eyes")
    info.set_channel_labels(["eye.Zone", "Quality", "Speed"])
    info.set_channel_units(["", "", "km/h"])
    eyes, notes = (
        pylsl.StreamOutlet(info),
        pylsl.StreamOutlet(pylsl.StreamInfo("Notes", "Markers", 1, 0, "string", "notes")),
    )
    with LiveInputs([], load_profile([tracker]), time.time, ["lsl://Eyes", "lsl://Notes"]) as inputs:
        samples = eventually(lambda: eyes.push_sample([2, 0.9, 72]) or inputs.take(time.time()).tolist())
        assert [sample[1:] for sample in samples[:2]] == [
            (Quantity.SPEED_MPS, 20),
            (Quantity.GAZE, Gaze.CONSOLE),
        ]
        eventually(notes.have_consumers)
        notes.push_sample(["radio task"])
        assert eventually(lambda: (inputs.take(time.time()), inputs.markers)[1])[0].text == "radio task"


@contextmanager
def serving(config):
    stopping, risks = threading.Event(), []
    service = threading.Thread(target=serve, args=(Setup(config), stopping), kwargs={"on_risk": risks.append})
    service.start()
    try:
        with zmq.Context() as context, context.socket(zmq.PUSH) as sender:
            sender.linger = 0
            sender.connect(config.samples[0])
            yield sender, risks
    finally:
        stopping.set()
        service.join()


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_simulator_that_hurries_pauses_and_restarts_gets_the_results_of_replay(
    is_mapped, tracker, tmp_path
):
    rows = []
    for step in [*range(1500), *range(0 if is_mapped else 300)]:
        sway_m, is_away = math.sin(step / 90) / 2, step % 400 > 250
        row = {"time_s": step / 60, "left_line_m": 1.8 + sway_m, "right_line_m": sway_m - 1.8}
        if is_mapped:
            row |= {"time_s": 17 * step / 1000, "Stamp": 17 * step, "Speed (km/h)": 100, "Quality": 1}
        else:
            row |= {"speed_mps": 28, "gaze": "console" if is_away else "road"}
        rows.append(row | ({"eye.Zone": "Radio" if is_away else "Windshield"} if is_mapped else {}))
    table = tmp_path / "drive.csv"
    table.write_text(
        "".join(",".join(map(str, row)) + "\n" for row in [rows[0], *(row.values() for row in rows)])
    )
    settings = {"model": KNOWN_MODEL, "vehicle": (tracker,) if is_mapped else ("reference",)}
    expected = [
        risk for batch in Playback([table], Setup(Config(**settings))).risks(paths=True) for risk in batch
    ]

    live = {"samples": (free_address(),), "publish": "tcp://127.0.0.1:*", "record": tmp_path / "drives"}
    with serving(Config(clock="samples", **settings, **live)) as (sender, risks):
        for number, row in enumerate(rows):
            sender.send_json(row)
            if number == 700:
                eventually(lambda row=row: risks and risks[-1].time_s > row["time_s"] - 0.05)
                sender.send_json(row)
                time.sleep(0.3)
        eventually(lambda: len(risks) >= len(expected))
    assert risks == expected
    assert {"road", "console"} <= {risk.gaze for risk in risks if risk.status == "ok"}
    (folder,) = (path for path in (tmp_path / "drives").iterdir() if path.is_dir())
    assert replayed(folder) == json.loads(msgspec.json.encode(risks))


def test_the_clock_of_samples_takes_no_bus_and_a_config_may_name_one_address(tmp_path):
    (tmp_path / "config.toml").write_text('samples = "udp://:0"\nclock = "samples"')
    assert load_config(tmp_path / "config.toml", {}).samples == ("udp://:0",)
    with pytest.raises(InputError, match="takes no bus"):
        serve(Setup(load_config(tmp_path / "config.toml", {"interface": "virtual", "channel": ["a"]})))


def test_lsl_keeps_to_this_machine_unless_the_user_has_settings(tmp_path, monkeypatch):
    given = []
    monkeypatch.setitem(sys.modules, "pylsl", SimpleNamespace(set_config_content=given.append))
    monkeypatch.setattr(lsl, "_CONFIG_FILES", ())
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl.cfg"))
    lsl._library.__wrapped__()
    (tmp_path / "lsl.cfg").touch()
    lsl._library.__wrapped__()
    assert given == [THIS_MACHINE]
