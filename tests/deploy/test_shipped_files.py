"""What can be checked of deploy/ without a machine to install it on. tests/vehicle has that machine."""

import re
import runpy
import shlex
import shutil
import subprocess
import tomllib

import pytest

from lanerisk.bridge.config import BridgeConfig, load_bridge_config
from lanerisk.config import Config, load_config
from support import ROOT

CONFIG = ROOT / "deploy/lanerisk.toml"
CAN_UP = runpy.run_path(str(ROOT / "deploy/can_up.py"))


def test_the_config_explains_every_setting_and_each_can_be_switched_on(tmp_path):
    everything = re.sub(r"^# (\w+ = |\[)", r"\1", CONFIG.read_text(), flags=re.MULTILINE)
    (tmp_path / "all.toml").write_text(everything)
    assert len(load_config(tmp_path / "all.toml", {}).live_buses()) == 2
    assert set(Config.__struct_fields__) - tomllib.loads(everything).keys() == {
        "interface",
        "channel",
        "bitrate",
    }


def test_as_shipped_it_records_nothing_and_stays_on_loopback():
    config = load_config(CONFIG, {})
    assert config.record is config.publish is None
    assert not config.samples
    assert not any(bus.acknowledge for bus in config.buses)


@pytest.mark.parametrize(
    ("settings", "was_fd", "expected"),
    [
        ("bitrate = 250000", False, "listen-only on bitrate 250000"),
        ("bitrate = 250000", True, "listen-only on bitrate 250000 fd off"),
        (
            "bitrate = 500000\ndata_bitrate = 2000000",
            False,
            "listen-only on bitrate 500000 fd on dbitrate 2000000",
        ),
        ("acknowledge = true", False, "listen-only off"),
    ],
)
def test_the_controller_is_set_as_the_config_says(settings, was_fd, expected):
    config = tomllib.loads(f'[[buses]]\ninterface = "socketcan"\nchannel = "can1"\n{settings}')
    assert CAN_UP["find_bus"](config, "can") is None
    assert CAN_UP["controller_settings"](CAN_UP["find_bus"](config, "can1"), was_fd) == expected.split()


def test_the_bridge_starts_and_its_bus_is_active_only_once_its_config_says_so(tmp_path):
    service, bridge = shutil.copy(CONFIG, tmp_path / "lanerisk.toml"), tmp_path / "bridge.toml"
    unit = (ROOT / "deploy/lanerisk-bridge.service").read_text()
    condition = [*shlex.split(re.search("ExecCondition=(.*)", unit)[1])[:-1], bridge]
    assert CAN_UP["wanted_bus"](service, "can1") is None
    shutil.copy(ROOT / "deploy/bridge.toml", bridge)
    assert subprocess.run(condition).returncode == 1
    assert CAN_UP["wanted_bus"](service, "can1") is None

    bridge.write_text(re.sub(r"^# (\w+ = )", r"\1", bridge.read_text(), flags=re.MULTILINE))
    assert subprocess.run(condition).returncode == 0
    assert tomllib.loads(bridge.read_text()).keys() == {*BridgeConfig.__struct_fields__}
    assert load_bridge_config(bridge, {}).bus.channel == "can1"
    assert CAN_UP["controller_settings"](CAN_UP["wanted_bus"](service, "can1"), False)[1] == "off"
    bridge.write_text(bridge.read_text().replace("can1", "can0"))  # the car's
    assert CAN_UP["controller_settings"](CAN_UP["wanted_bus"](service, "can0"), False)[1] == "on"


@pytest.mark.skipif(not shutil.which("systemd-escape"), reason="It needs systemd's tools.")
@pytest.mark.parametrize("name", ["can0", "can-front", "can_1.rear"])
def test_the_unit_that_udev_starts_names_its_interface_and_its_device(name):
    def run(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    rule = (ROOT / "deploy/90-lanerisk-can.rules").read_text()
    program = re.search(r'PROGRAM="(.*?)".*SYSTEMD_WANTS}\+="%c"', rule)[1]
    instance = re.fullmatch(r"lanerisk-can@(.*)\.service", run(*program.replace("$name", name).split()))[1]
    unit = (ROOT / "deploy/lanerisk-can@.service").read_text()
    unit = unit.replace("%i", instance).replace("%I", run("systemd-escape", "--unescape", instance))
    device = run("systemd-escape", "--path", "--suffix=device", f"/sys/subsystem/net/devices/{name}")
    assert f"BindsTo={device}\n" in unit
    assert f"lanerisk.toml {name}\n" in unit
