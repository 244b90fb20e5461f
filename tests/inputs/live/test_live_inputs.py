import os
import pty
import re
import time
import tty
import uuid
from contextlib import contextmanager

import can
import pytest
import zmq

from lanerisk.errors import InputError
from lanerisk.inputs.frames import ERROR, EXTENDED, REMOTE
from lanerisk.inputs.live import inbox
from lanerisk.inputs.live.buses import BusConfig, bus_arguments
from lanerisk.inputs.live.slcan import SlcanPort
from lanerisk.inputs.live.sources import LiveInputs
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.samples import Gaze, Quantity
from live.rig import eventually
from support import ROOT, free_address

PROFILE = load_profile(["reference"])
KMH_80 = bytes.fromhex("401F")


@pytest.fixture(autouse=True)
def _patient_readers(monkeypatch):
    """On a busy machine, a reader would rightly drop the frames that these tests send only once."""
    monkeypatch.setattr(inbox, "_LONGEST_ABSENCE_S", 1000)


def taken(inputs, count):
    samples = []
    eventually(lambda: samples.extend(inputs.take(time.time()).tolist()) or len(samples) >= count)
    return [(quantity, pytest.approx(value, nan_ok=True)) for _, quantity, value in samples]


@contextmanager
def sample_socket():
    with (
        LiveInputs([], PROFILE, time.time, ["tcp://127.0.0.1:*"]) as inputs,
        zmq.Context() as context,
        context.socket(zmq.PUSH) as sender,
    ):
        sender.linger = 0
        sender.connect(inputs.sockets[0].address)
        yield inputs, sender


def test_two_buses_are_read_and_only_the_wanted_kind_of_frame_counts():
    car, camera = names = uuid.uuid4().hex, uuid.uuid4().hex
    buses = [BusConfig("virtual", name) for name in names]
    with LiveInputs(buses, PROFILE, time.time) as inputs:
        eventually(lambda: all(bus.is_up for bus in inputs.health))
        with can.Bus(car, "virtual") as one, can.Bus(camera, "virtual") as other:
            one.send(can.Message(arbitration_id=0x100, is_extended_id=True, data=bytes(2)))
            one.send(can.Message(arbitration_id=0x100, is_extended_id=False, is_remote_frame=True))
            one.send(can.Message(arbitration_id=0x100, is_extended_id=False, data=KMH_80))
            assert taken(inputs, 1) == [(Quantity.SPEED_MPS, 80 / 3.6)]
            other.send(can.Message(arbitration_id=0x400, is_extended_id=False, data=[Gaze.MIRROR]))
            assert taken(inputs, 1) == [(Quantity.GAZE, Gaze.MIRROR)]


def test_slcan_lines_of_every_kind_even_when_split_between_reads():
    lines = {
        b"t1002401F": (0x100, KMH_80),
        b"t1002401FEA5F": (0x100, KMH_80),  # with the adapter's time stamp
        b"\aT000001002401F": (0x100 | EXTENDED, KMH_80),
        b"r1002": (0x100 | REMOTE, b""),
        b"b1B5D" + b"AB" * 32: (0x1B5, b"\xab" * 32),
        b"t100240": (ERROR, b""),
        b"\xff\xfe\x00": (ERROR, b""),
        b"t1009" + b"00" * 12: (ERROR, b""),
    }
    adapter, computer = pty.openpty()
    tty.setraw(computer)
    port, frames = SlcanPort(computer), []
    for byte in b"\r" + b"\r".join(lines) + b"\r":
        os.write(adapter, bytes([byte]))
        frames += port.receive(60)
    os.close(adapter)
    with pytest.raises(OSError, match=r"gone|Input/output"):
        port.receive(60)
    os.close(computer)
    assert frames == list(lines.values())


def test_the_socket_takes_what_a_signal_table_may_hold():
    with sample_socket() as (inputs, sender):
        sender.send(b'{"gaze": "Side window", "speed_mps": 20, "braking": true, "time_s": 3}')
        sender.send(b'{"speed_mps": null, "heading_rad": NaN}')
        assert taken(inputs, 5) == [
            (Quantity.SPEED_MPS, 20),
            (Quantity.GAZE, Gaze.SIDE_WINDOW),
            (Quantity.BRAKING, 1),
            (Quantity.SPEED_MPS, float("nan")),
            (Quantity.HEADING_RAD, float("nan")),
        ]


def test_the_socket_refuses_what_it_cannot_use_and_goes_on(caplog):
    bad = [
        b"",
        b"\xff",
        b"[1]",
        b'{"gaze": 3}',
        b'{"gaze": {}}',
        b'{"speed": 1}',
        b"[" * 4000,
        rb'{"marker": "\ud800"}',
    ]
    with sample_socket() as (inputs, sender):
        for message in [*bad, b'{"speed_mps": 1}']:
            sender.send(message)
        assert taken(inputs, 1) == [(Quantity.SPEED_MPS, 1)]
        assert inputs.sockets[0].refused == len(bad)
    assert "Did you mean speed_mps?" in caplog.text


def markers_and_samples(inputs, last_marker):
    markers, samples = [], []

    def look():
        samples.extend(inputs.take(time.time())["value"])
        markers.extend(marker.text for marker in inputs.markers)
        return last_marker in markers

    eventually(look)
    return markers, samples


def test_the_sender_in_the_docs_never_blocks_loses_no_marker_and_queues_no_sample():
    address, sender = free_address(), {}
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/vehicle.md").read_text(), re.DOTALL)
    exec(code.replace("tcp://127.0.0.1:5558", address), sender)

    def send(numbers, gaze):
        for number in numbers:
            sender["send_sample"]({"gaze": gaze})
            sender["send_marker"](str(number))

    send(range(1500), "mirror")  # to no service, and past ZeroMQ's usual high-water mark
    with LiveInputs([], PROFILE, time.time, [address]) as inputs:
        assert markers_and_samples(inputs, "1499") == (["radio task", *map(str, range(1500))], [])
        eventually(lambda: sender["send_sample"]({"gaze": "road"}) or len(inputs.take(time.time())))
        send(range(100), "road")
        sender["close"]()
        markers, samples = markers_and_samples(inputs, "99")
    assert markers == [*map(str, range(100))]
    assert {*samples} <= {Gaze.ROAD}


def test_a_pause_drops_samples_and_keeps_markers(monkeypatch):
    monkeypatch.setattr(inbox, "_LONGEST_ABSENCE_S", -1)
    with sample_socket() as (inputs, sender):
        for message in {"gaze": "road"}, {"gaze": "road", "marker": "a"}, {"marker": "b"}:
            sender.send_json(message)
        assert markers_and_samples(inputs, "b") == (["a", "b"], [])
        assert inputs.dropped == 2


def test_nothing_is_taken_before_its_time_and_a_flood_is_bounded():
    clock = iter(range(inbox.MOST_ARRIVALS + 2))
    box = inbox.Inbox(lambda: next(clock))
    for _ in range(inbox.MOST_ARRIVALS + 2):
        box.put(lambda time_s: time_s)
    assert (box.dropped, box.take(3), box.take(4)) == (2, [2, 3], [4])


def test_an_interface_is_listen_only_or_refused_unless_it_may_acknowledge():
    assert bus_arguments(BusConfig("slcan", "x", options={"listen_only": False}), [])["listen_only"]
    assert "listen_only" not in bus_arguments(BusConfig("slcan", "x", acknowledge=True), [])
    with pytest.raises(InputError, match="cannot open gs_usb listen-only"):
        bus_arguments(BusConfig("gs_usb", 0), [])


@pytest.mark.parametrize(
    ("buses", "chosen", "words"),
    [
        ([BusConfig("socket_can", "can0")], None, "Did you mean socketcan"),
        ([BusConfig("virtual", "a"), BusConfig("virtual", "b", name="a")], None, "Two buses are called a"),
        ([BusConfig("virtual", "a")], "b", "There is no bus b"),
        ([BusConfig("slcan", "loop://", 500)], None, "500 bit/s"),
    ],
)
def test_settings_that_waiting_cannot_mend_are_refused(buses, chosen, words):
    with pytest.raises(InputError, match=words):
        LiveInputs(buses, PROFILE, time.time, bus=chosen)
