"""One service goes through every fault of its surroundings. The last test replays all that it recorded.

Time is counted in messages, 25 to the second, so that a busy machine does not fail the tests.
"""

import json
import resource
import signal
import time

import pytest
import zmq

from live.rig import MESSAGES_PER_S, Rig, replayed
from support import lanerisk

STALE_AFTER = 10
"""Messages: 300 ms, and the cycles on either side."""


@pytest.fixture(scope="module")
def rig(tmp_path_factory, drive_log):
    with Rig(tmp_path_factory.mktemp("faults"), drive_log) as rig:
        yield rig


@pytest.fixture(scope="module")
def started(rig):
    return rig.start("--record", rig.folder / "drives")


@pytest.fixture
def service(rig, started):
    if not rig.adapter.process:
        rig.adapter.plug_in()
    started.until(status="ok")
    return started


def assert_at_25_hz(messages):
    first, last = messages[0], messages[-1]
    assert last["time_s"] - first["time_s"] == pytest.approx((last["seq"] - first["seq"]) / 25, abs=1e-5)
    assert len(messages) > 0.7 * (last["seq"] - first["seq"])


def assert_admits_ignorance(service):
    messages = service.next(STALE_AFTER + 10)
    assert_at_25_hz(messages)
    assert {(one["status"], one["p_departure"]) for one in messages[STALE_AFTER:]} == {("unavailable", None)}


def assert_recovers(service):
    assert len(service.until(status="ok")) <= MESSAGES_PER_S


def assert_unaffected(service, count=MESSAGES_PER_S):
    messages = service.next(count)
    assert_at_25_hz(messages)
    assert sum(message["status"] == "ok" for message in messages) > count / 2


def test_a_bus_that_is_absent_at_the_start(rig, started):
    assert_admits_ignorance(started)
    assert len(started.has_said("is down")) == 1  # although it has tried several times
    rig.adapter.plug_in()
    assert_recovers(started)


def test_an_adapter_that_is_unplugged_and_comes_back(rig, service):
    rig.adapter.unplug()
    assert_admits_ignorance(service)
    rig.adapter.plug_in()
    assert_recovers(service)
    (bus,) = service.health()["buses"]
    assert (bus["is_up"], bus["losses"]) == (True, 1)


def test_garbage_from_the_adapter(rig, service):
    rig.adapter.process.send_signal(signal.SIGUSR1)
    assert_admits_ignorance(service)
    rig.adapter.process.send_signal(signal.SIGUSR2)
    assert_recovers(service)
    assert service.health()["errors"] > 0


def test_a_saturated_bus(rig, service):
    rig.adapter.unplug()
    service.until(status="unavailable")
    rig.adapter.plug_in(filler_per_s=20_000)  # more than 1 Mbit/s can carry
    assert_recovers(service)
    assert_unaffected(service)
    assert service.health()["frames"] > 10_000
    rig.adapter.unplug()


def test_a_pause_is_skipped_and_counted_and_what_piled_up_is_not_taken_for_new(service):
    missed = service.health()["missed_cycles"]
    service.process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    paused_at, resumed_s = len(service.messages), time.time()
    service.process.send_signal(signal.SIGCONT)
    assert_recovers(service)
    before, after = service.messages[paused_at - 1 : paused_at + 1]
    assert after["time_s"] > resumed_s - 0.05
    assert after["seq"] - before["seq"] >= 49
    assert after["status"] == "unavailable"
    health = service.health()
    assert health["missed_cycles"] - missed >= 48
    assert health["overruns"] > 0
    assert health["drops"] > 100


def test_subscribers_that_stall_lag_or_restart_affect_no_other(service):
    def subscribe(**options):
        socket = context.socket(zmq.SUB)
        for name, value in options.items():
            setattr(socket, name, value)
        socket.subscribe(b"")
        socket.connect(service.address)
        return socket

    with zmq.Context() as context, subscribe(rcvhwm=1, rcvbuf=1024), subscribe(conflate=True) as slow:
        for _ in range(3):
            with subscribe() as restarted:
                assert restarted.poll(10_000)
        assert_unaffected(service)
        recent = service.messages[-10]
        assert json.loads(slow.recv())["seq"] > recent["seq"]


def test_a_second_instance_refuses_and_leaves_the_adapter_alone(service):
    refusal = lanerisk("run", *service.options, status=1).stderr
    assert service.address in refusal
    assert "already running" in refusal
    assert_unaffected(service, 10)


def test_a_disk_that_takes_no_more(service):
    _, unlimited = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (100, unlimited))
    service.has_said("Cannot record")
    assert_unaffected(service)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    service.next(MESSAGES_PER_S // 2)
    assert service.health()["recorder"] == "recording"


def test_replaying_all_of_that_gives_exactly_what_was_published(rig, service):
    assert service.stop() == 0
    (drive,) = (rig.folder / "drives").iterdir()
    risks = replayed(drive)
    assert risks == [json.loads(line) for line in (drive / "messages.jsonl").read_text().splitlines()]
    assert risks[-len(service.messages) :] == service.messages
