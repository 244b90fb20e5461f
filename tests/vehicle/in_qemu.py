"""The installer and the shipped units, under real systemd on real SocketCAN: `make test-vehicle`.

The tests tell one story, in order. Emulation is some 30 times slower than a computer, so they check what
happens and leave how soon to tests/live.
"""

import heapq
import json
import os
import shutil
import subprocess
import sys
from itertools import pairwise

import cantools
import pytest

from support import ROOT, lanerisk
from vehicle.machine import Machine, build_root

ANY_PROCESSOR = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
"""Lets this machine compile for the emulated one, which would take half an hour over it."""

SUBSCRIBER = """
import zmq
socket = zmq.Context().socket(zmq.SUB)
socket.subscribe(b"")
socket.connect("tcp://127.0.0.1:5557")
with open("/run/heard", "wb", buffering=0) as file:
    while True:
        file.write(socket.recv() + b"\\n")
"""
ADD_BUS = "ip link add vcan0 mtu 72 type vcan"


LANE_RISK = cantools.database.load_file(ROOT / "dbc/lanerisk-out.dbc").get_message_by_name("LANE_RISK")


def fetch_wheels(folder, processor):
    environment = os.environ | {"PYTHON": sys.executable}
    subprocess.run([ROOT / "deploy/fetch-wheels", folder, processor], check=True, env=environment)


def pack_for_the_car(root):
    kit = root / "kit"
    shutil.copytree(ROOT / "deploy", kit / "deploy")
    fetch_wheels(kit / "wheels", "x86_64")
    lanerisk("compile", env=os.environ | ANY_PROCESSOR | {"LANERISK_CACHE": str(kit / "kernels")})
    frames = lanerisk("simulate", "--minutes", 5).stdout.splitlines(keepends=True)
    # The emulator cannot keep up with the whole bus, so it gets speed, markings and gaze at about 10 Hz.
    thinned = [[line for line in frames if f" {name}#" in line][::3] for name in ("100", "310", "400")]
    (kit / "drive.log").write_text(
        "".join(heapq.merge(*thinned, key=lambda line: float(line[1:].split(")")[0])))
    )
    (kit / "subscriber.py").write_text(SUBSCRIBER)

    config = (ROOT / "deploy/lanerisk.toml").read_text().replace("# record = ", "record = ")
    (root / "etc/lanerisk").mkdir()
    (root / "etc/lanerisk/lanerisk.toml").write_text(
        f'{config}[[buses]]\ninterface = "socketcan"\nchannel = "vcan0"\n'
    )
    settings = " ".join(f"{name}={value}" for name, value in ANY_PROCESSOR.items())
    (root / "etc/systemd/system.conf").write_text(f"[Manager]\nDefaultEnvironment={settings}\n")
    (root / "etc/pip.conf").write_text("[install]\ncompile = no\n")  # saves minutes on modules never used


@pytest.fixture(scope="module")
def car(tmp_path_factory):
    assert os.geteuid() == 0, "Building the machine's disk needs root."
    root = tmp_path_factory.mktemp("vehicle") / "root"
    build_root(root)
    pack_for_the_car(root)
    machine = Machine(root)
    try:
        machine.power_on("rw")
        yield machine
    finally:
        machine.cut_power()
        (machine.folder / "disk").unlink()


def subscribe(car):
    car.run("systemd-run --quiet /opt/lanerisk/venv/bin/python /kit/subscriber.py")


def play(car):
    """canplayer ends when its interface goes away, and loses its place when the clock is set."""
    car.attempt("systemctl stop player")
    car.wait_until("ip link show vcan0 | grep -qw UP")
    car.run("systemd-run --quiet --collect --unit player canplayer -l i -I /kit/drive.log vcan0=can0")


def hear(car, status):
    """The next message that has this status."""
    heard = int(car.wait_until("wc -l </run/heard"))
    line = car.wait_until(f"""tail -n +{heard + 1} /run/heard | grep -m 1 '"status":"{status}".*}}$'""")
    return json.loads(line.splitlines()[0])


def frames_until(car, status):
    """The bridge's next frames on the prototype's bus, once the last of them has this status."""
    for _ in range(100):
        lines = car.wait_until("candump -L -n 10 vcan1").splitlines()
        assert {line.split()[2][:4] for line in lines} == {"6B0#"}
        frames = [LANE_RISK.decode(bytes.fromhex(line.split("#")[1])) for line in lines]
        if frames[-1]["Status"] == status:
            return frames
    raise AssertionError(f"No frame says {status}.\n{car.journal()}")


def of_service(car, name, unit="lanerisk"):
    return car.run(f"systemctl show --value --property {name} {unit}")


def test_every_pinned_dependency_has_an_arm64_wheel(tmp_path):
    fetch_wheels(tmp_path, "arm64")
    assert list(tmp_path.glob("numba-*aarch64.whl"))
    shutil.rmtree(tmp_path)


def test_the_installer_works_offline_and_starts_the_service(car):
    car.wait_until("ip link show can0")
    assert car.run("ls /sys/class/net").split() == ["can0", "lo"]
    printed = car.run(
        "PYTHON=/opt/python/bin/python3 KERNELS=/kit/kernels /kit/deploy/install --wheels /kit/wheels "
        "--display --bridge --realtime --core 1",
        2400,
    )
    assert of_service(car, "ActiveState") == "active"
    assert "Compiling for" not in printed + car.run("journalctl --unit lanerisk")


def test_systemd_finds_no_fault_in_the_units(car):
    units = "lanerisk.service lanerisk-hmi.service lanerisk-kiosk.service lanerisk-can@can0.service"
    units += " lanerisk-bridge.service"
    assert (
        car.run(
            f"ln -s /bin/true /usr/local/bin/startx; systemd-analyze verify --recursive-errors=no {units}"
        )
        == ""
    )


def test_the_service_has_no_privilege_but_its_priority(car):
    process = of_service(car, "MainPID")
    status = dict(line.split(":", 1) for line in car.run(f"cat /proc/{process}/status").splitlines())
    assert status["Uid"].split()[0] == car.run("id -u lanerisk") != "0"
    assert (int(status["CapBnd"], 16), int(status["NoNewPrivs"]), int(status["Seccomp"])) == (0, 1, 2)
    assert "Read-only" in car.attempt(f"nsenter --mount --target {process} touch /etc/lanerisk/new")[1]
    assert int(status["Cpus_allowed_list"]) == 1
    assert "SCHED_FIFO" in car.run(f"chrt --pid {process}")

    # One emulated core is too slow for the rest of the story.
    car.run("rm -r /etc/systemd/system/lanerisk.service.d; systemctl daemon-reload")
    car.run(f"chrt --all-tasks --other --pid 0 {process}; taskset --all-tasks --pid 3 {process}")


def test_a_real_controller_is_set_up_to_listen_only(car):
    car.wait_until("systemctl is-active lanerisk-can@can0")
    (link,) = json.loads(car.run("ip -json -details link show can0"))
    controller = link["linkinfo"]["info_data"]
    assert "UP" in link["flags"]
    assert controller["ctrlmode"] == ["LISTEN-ONLY"]
    assert (controller["bittiming"]["bitrate"], controller["restart_ms"]) == (500_000, 100)


def test_a_controller_that_someone_has_made_active_is_reported(car):
    assert "not listen-only" not in car.run("journalctl --unit lanerisk")
    car.run("ip link set can0 down")
    car.wait_until("""test "$(grep -c '"is_up": false' /run/lanerisk/health.json)" = 2""")
    car.run("ip link set can0 up type can listen-only off")
    car.wait_until("journalctl --unit lanerisk | grep 'can0 is not listen-only'")
    car.run("systemctl restart lanerisk-can@can0; ip -details link show can0 | grep LISTEN-ONLY")


def test_an_interface_with_a_dash_in_its_name_gets_its_unit(car):
    car.run("ip link add can-front type vcan")
    car.wait_until("journalctl --boot | grep 'does not name can-front, so'")
    car.run("ip link delete can-front")


def test_a_bus_that_appears_late_reaches_a_subscriber(car):
    subscribe(car)
    assert hear(car, "unavailable")["p_departure"] is None
    car.run(ADD_BUS)
    play(car)
    message = hear(car, "ok")
    assert 0 <= message["p_departure"] <= 1
    assert 20 < message["speed_mps"] < 35


def test_the_bridge_sends_on_a_bus_of_its_own_once_it_is_given_one(car):
    assert of_service(car, "ActiveState", "lanerisk-bridge") == "inactive"
    car.run("""printf 'interface = "socketcan"\\nchannel = "vcan1"\\n' >>/etc/lanerisk/bridge.toml""")
    car.run("ip link add vcan1 type vcan; systemctl restart lanerisk-bridge")
    car.wait_until("ip link show vcan1 | grep -qw UP")
    frames = frames_until(car, "ok")
    assert "SCHED_FIFO" in car.run(f"chrt --pid {of_service(car, 'MainPID', 'lanerisk-bridge')}")
    assert 0 <= frames[-1]["PDeparture"] <= 1
    assert {(after["Counter"] - before["Counter"]) % 256 for before, after in pairwise(frames)} == {1}
    assert " 6B0#" not in car.run("candump -L -n 100 vcan0")


def test_the_bridge_outlasts_its_bus_and_speaks_for_a_stopped_service(car):
    process = of_service(car, "MainPID", "lanerisk-bridge")
    car.run("ip link delete vcan1")
    car.wait_until("journalctl --unit lanerisk-bridge | grep 'Cannot send to vcan1'")
    car.run("ip link add vcan1 type vcan; systemctl stop lanerisk")
    car.wait_until("ip link show vcan1 | grep -qw UP")
    assert frames_until(car, "unavailable")[-1]["PDeparture"] == "not_available"
    car.run("systemctl start lanerisk")
    frames_until(car, "ok")
    assert of_service(car, "MainPID", "lanerisk-bridge") == process
    # To spare the emulator.
    car.run("systemctl stop lanerisk-bridge; rm -r /etc/systemd/system/lanerisk-bridge.service.d")


def test_the_display_is_served_on_loopback_only(car):
    request = r"GET / HTTP/1.0\r\nHost: 127.0.0.1:8557\r\n\r\n"
    page = car.wait_until(f"""bash -c 'exec 3<>/dev/tcp/127.0.0.1/8557; printf "{request}" >&3; cat <&3'""")
    assert "200 OK" in page
    listening = {line.split()[3] for line in car.run("ss --no-header -ltn").splitlines()}
    assert listening == {"127.0.0.1:5557", "127.0.0.1:8557"}


@pytest.mark.parametrize(
    ("fault", "cure"),
    [("ip link set vcan0 down", "ip link set vcan0 up"), ("ip link delete vcan0", ADD_BUS)],
    ids=["link down", "interface re-created"],
)
def test_the_same_process_outlasts_the_loss_of_its_bus(car, fault, cure):
    process = of_service(car, "MainPID")
    car.run(fault)
    assert hear(car, "unavailable")["p_departure"] is None
    car.run(cure)
    play(car)
    hear(car, "ok")
    assert of_service(car, "MainPID") == process


def test_fd_frames_are_recorded_and_bus_off_is_counted(car):
    fd_speed, bus_off = "100##1401F" + "00" * 10, "20000040#0000000000000000"
    car.wait_until(
        f"cansend vcan0 {fd_speed}; grep -q 'vcan0 100##0401F0' /var/lib/lanerisk/drives/*/frames.log"
    )
    car.wait_until(f"""cansend vcan0 {bus_off}; grep -q '^  "errors": [1-9]' /run/lanerisk/health.json""")
    hear(car, "ok")


@pytest.mark.parametrize("step", ["+1 hour", "-1 hour"])
def test_setting_the_wall_clock_moves_no_message(car, step):
    before = hear(car, "ok")
    car.run(f"date --set '{step}'")
    play(car)
    after = hear(car, "ok")
    assert 0 < after["time_s"] - before["time_s"] < 1800
    assert after["time_s"] - before["time_s"] == pytest.approx((after["seq"] - before["seq"]) / 25, abs=1e-3)


def test_the_watchdog_restarts_a_service_that_hangs(car):
    car.wait_until("test -f /var/lib/lanerisk/learnt.json")
    process = of_service(car, "MainPID")
    car.run(f"kill -STOP {process}")
    car.wait_until(f"test ! -d /proc/{process}")
    hear(car, "ok")
    assert of_service(car, "MainPID") != process
    assert "Watchdog timeout" in car.run("journalctl --unit lanerisk")


def test_after_a_power_cut_it_boots_on_a_read_only_root_with_what_it_had_learnt(car):
    car.cut_power()
    car.power_on("ro")
    assert "Read-only" in car.attempt("touch /var/lib/lanerisk/new")[1]
    car.run(ADD_BUS)
    car.wait_until("systemctl is-active lanerisk")
    subscribe(car)
    play(car)
    hear(car, "ok")
    car.wait_until("ss -ltn | grep 8557; ip -details link show can0 up | grep LISTEN-ONLY")
    car.run("ip link add vcan1 type vcan")
    car.wait_until("ip link show vcan1 | grep -qw UP")
    frames_until(car, "ok")
    assert of_service(car, "NRestarts", "lanerisk-bridge") == "0"
    journal = car.run("journalctl --boot --unit lanerisk")
    assert "Starting from what was learnt" in journal
    assert "Cannot record" in journal
    assert "Compiling" not in journal


def test_uninstalling_keeps_the_recordings_unless_told_otherwise(car):
    car.run("mount -o remount,rw /; /opt/lanerisk/uninstall")
    assert car.attempt("systemctl is-active lanerisk lanerisk-hmi lanerisk-bridge")[0] != 0
    left = "find /etc /opt /usr/local /var/cache /var/lib -name '*lanerisk*' -prune"
    assert car.run(left).split() == ["/etc/lanerisk", "/var/lib/lanerisk"]
    car.run("test -s /var/lib/lanerisk/drives/0001*/messages.jsonl; /kit/deploy/uninstall --purge")
    assert car.run(left) == ""
