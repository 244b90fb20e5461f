"""The real bridge between a publisher and two receivers: an slcan adapter on a pty, and loopback UDP."""

import json
import os
import pty
import select
import socket
import subprocess
import sys
import time
import tty
from contextlib import closing, suppress
from itertools import pairwise
from typing import get_args

import cantools
import msgspec
import pytest
from msgspec.structs import replace

from lanerisk.bridge.config import load_bridge_config
from lanerisk.bridge.frame import RiskFrame
from lanerisk.bridge.links import CanLink, UdpLink
from lanerisk.errors import InputError
from lanerisk.inputs.live.buses import BusConfig
from lanerisk.message import Level, Risk, Side, Status
from lanerisk.outputs.columns import CAUSES
from lanerisk.outputs.publisher import Publisher
from lanerisk.samples import Gaze
from support import LANERISK, ROOT, free_address, in_process

LANE_RISK = cantools.database.load_file(ROOT / "dbc/lanerisk-out.dbc").get_message_by_name("LANE_RISK")
PATIENCE_S = 60
UNKNOWN = Risk(seq=7, time_s=12.0, status="unavailable", reasons=("no_markings",), car_width_m=1.8)
ALERT = replace(
    UNKNOWN, status="degraded", reasons=("yaw_rate_implausible",), p_departure=0.43217, warning="alert",
    warning_side="right", warning_cause="drift", gaze="console", eyes_off_s=1.48, offset_m=-0.6543,
)  # fmt: skip


def decoded(data):
    return {name: getattr(value, "name", value) for name, value in LANE_RISK.decode(data).items()}


class Adapter:
    """The far end of a serial port, which `device` names while it is plugged in."""

    def __init__(self, device):
        self.device, self.commands = device, []
        self.plug_in()

    def plug_in(self):
        self.far, self._near = pty.openpty()
        tty.setraw(self._near)
        self.device.symlink_to(os.ttyname(self._near))
        self._rest = b""

    def close(self):
        self.device.unlink()
        os.close(self.far)
        os.close(self._near)

    def frames(self, wait_s=0.02):
        if select.select([self.far], [], [], wait_s)[0]:
            self._rest += os.read(self.far, 65_536)
        *lines, self._rest = self._rest.split(b"\r")
        self.commands += [line.decode() for line in lines if line[:5] not in (b"", b"t6B08")]
        return [decoded(bytes.fromhex(line[5:].decode())) for line in lines if line.startswith(b"t6B08")]


def until(look, wanted):
    """All that `look` has returned by the time its latest item is wanted."""
    seen, give_up_s = [], time.monotonic() + PATIENCE_S
    while not (seen and wanted(seen[-1])):
        assert time.monotonic() < give_up_s, seen[-3:]
        seen += look()
    return seen


@pytest.fixture(scope="module")
def frame():
    encoder = RiskFrame()
    return lambda risk, counter=0: decoded(encoder.encode(risk, counter))


def test_a_frame_holds_the_message(frame):
    assert frame(ALERT, 258) == {
        "PDeparture": pytest.approx(0.4322), "Warning": "alert", "Side": "right", "Status": "degraded",
        "Cause": "drift", "Gaze": "console", "EyesOff": 1.5, "Offset": pytest.approx(-0.654), "Counter": 2,
    }  # fmt: skip


def test_what_is_not_known_has_a_code_that_no_value_reaches(frame):
    measures = "PDeparture", "EyesOff", "Offset"
    assert [frame(UNKNOWN)[name] for name in measures] == ["not_available"] * 3
    extreme = frame(replace(ALERT, p_departure=1.0, eyes_off_s=25.5, offset_m=-32.768))
    assert [extreme[name] for name in measures] == pytest.approx([1, 25.4, -30])
    assert frame(replace(ALERT, p_departure=0.0))["PDeparture"] == 0
    assert decoded(bytes(8))["Status"] == "unavailable"


@pytest.mark.parametrize(
    ("field", "signal", "words"),
    [
        ("status", "Status", get_args(Status)),
        ("warning", "Warning", get_args(Level)),
        ("warning_side", "Side", get_args(Side)),
        ("warning_cause", "Cause", CAUSES),
        ("gaze", "Gaze", [gaze.name.lower() for gaze in Gaze]),
    ],
)
def test_every_word_of_the_message_has_a_code(frame, field, signal, words):
    assert [frame(replace(ALERT, **{field: word}))[signal] for word in words] == list(words)


def test_the_dbc_that_it_shows_has_the_id_that_it_was_given():
    assert in_process("bridge", "--show-dbc") == (ROOT / "dbc/lanerisk-out.dbc").read_text()
    shown = cantools.database.load_string(in_process("bridge", "--show-dbc", "--can-id", "0x123"))
    assert shown.decode_message(0x123, bytes(8))["Status"] == "unavailable"


def test_a_cause_of_the_users_own_keeps_its_warning(frame):
    sent = frame(replace(ALERT, warning_cause="my_rule"))
    assert (sent["Warning"], sent["Cause"]) == ("alert", "other")


def test_the_bridge_through_a_drive_with_every_mishap(tmp_path):
    address = free_address()
    with (
        closing(Adapter(tmp_path / "ttyCAN")) as adapter,
        socket.socket(type=socket.SOCK_DGRAM) as receiver,
        Publisher(address) as service,
    ):
        receiver.bind(("127.0.0.1", 0))

        def datagrams():
            found = []
            while select.select([receiver], [], [], 0 if found else 0.02)[0]:
                found.append(json.loads(receiver.recv(65_536)))
            return found

        def sending(message, look):
            return lambda: service.socket.send(message) or look()

        alert = msgspec.json.encode(ALERT)
        (tmp_path / "bridge.toml").write_text('interface = "slcan"\nchannel = "overridden"\nbitrate = 500000')
        options = ["--config", tmp_path / "bridge.toml", "--channel", adapter.device]
        options += ["--udp", f"localhost:{receiver.getsockname()[1]}"]
        command = [sys.executable, "-X", "importtime", LANERISK, "bridge", address, *options]
        with (tmp_path / "said").open("w") as said, subprocess.Popen(command, stderr=said) as bridge:
            try:
                frames = until(adapter.frames, lambda frame: frame["Counter"] > 2)
                assert {(frame["Status"], frame["PDeparture"]) for frame in frames} == {
                    ("unavailable", "not_available")
                }
                assert adapter.commands[:3] == ["C", "S6", "O"]

                os.write(adapter.far, b"z\r\xff\at1230\r")  # what an adapter answers, garbage, and a frame
                frames += until(sending(alert, adapter.frames), lambda frame: frame["Warning"] == "alert")
                frames += until(adapter.frames, lambda frame: frame["Status"] == "unavailable")
                assert (frames[-1]["Warning"], frames[-1]["PDeparture"]) == ("none", "not_available")
                assert all((b["Counter"] - a["Counter"]) % 256 == 1 for a, b in pairwise(frames))
                heard = until(datagrams, lambda one: one["reasons"] == ["service_silent"] and one["seq"] > 7)

                for foreign in (
                    b"\xff",
                    b"[]",
                    alert.replace(b"0.43217", b"-1"),
                    alert.replace(b":1,", b":2,"),
                ):
                    heard += until(sending(alert, datagrams), lambda one: one["warning"] == "alert")
                    assert heard[-1] == json.loads(alert)
                    until(sending(foreign, datagrams), lambda one: one["reasons"] == ["foreign_message"])

                adapter.close()
                until(datagrams, lambda _: "Cannot send to" in (tmp_path / "said").read_text())
                adapter.plug_in()
                until(sending(alert, adapter.frames), lambda frame: frame["Warning"] == "alert")
            finally:
                bridge.terminate()
            assert bridge.wait() == 0
        assert (
            until(adapter.frames, lambda _: not select.select([adapter.far], [], [], 0)[0])[-1]["Status"]
            == "unavailable"
        )
    said = (tmp_path / "said").read_text()
    assert "cantools" in said
    assert "numba" not in said
    assert "Traceback" not in said


def test_an_adapter_that_takes_nothing_holds_up_nothing(tmp_path):
    with closing(Adapter(tmp_path / "ttyCAN")) as adapter:
        link = CanLink(BusConfig("slcan", str(adapter.device), acknowledge=True), can_id=0x123)
        with closing(link), pytest.raises(OSError, match="write"):
            [link.send(ALERT, b"") for _ in range(100_000)]
        adapter.frames()
        assert adapter.commands[10].startswith("t1238")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Say where to send"),
        ({"channel": "can1"}, "Say where to send"),
        ({"udp": ["127.0.0.1:5600"], "interface": "socketcan"}, "both --interface and --channel"),
        ({"interface": "slcan", "channel": "x", "can_id": 0x800}, "can_id"),
    ],
)
def test_it_has_no_default_way_out(options, cause, monkeypatch):
    monkeypatch.setenv("CAN_INTERFACE", "virtual")
    with pytest.raises(InputError, match=cause):
        load_bridge_config(None, options).require_a_link()


@pytest.mark.parametrize("receiver", ["5600", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:70000", ":5600"])
def test_a_receiver_needs_a_host_and_a_port(receiver):
    with pytest.raises(InputError, match="HOST:PORT"):
        UdpLink(receiver)


def test_it_can_wait_for_its_adapter(tmp_path):
    config = BusConfig("slcan", str(tmp_path / "ttyCAN"), acknowledge=True)
    with closing(CanLink(config, wait=True)) as link:
        with pytest.raises(OSError, match="ttyCAN"):
            link.send(ALERT, b"")

        def frames():
            with suppress(OSError):
                link.send(ALERT, b"")
            return adapter.frames()

        with closing(Adapter(tmp_path / "ttyCAN")) as adapter:
            until(frames, lambda frame: frame["Warning"] == "alert")


def test_a_missing_adapter_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot open slcan .*absent"):
        CanLink(BusConfig("slcan", str(tmp_path / "absent"), acknowledge=True))
