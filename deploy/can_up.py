"""Brings a SocketCAN interface up as CONFIG, or bridge.toml beside it, says: can_up.py CONFIG INTERFACE

It imports nothing of lanerisk, so that an adapter is back within a moment of being plugged in.
"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

BUS_OFF_RESTART_MS = 100


def find_bus(config: dict[str, Any], name: str) -> dict[str, Any] | None:
    for bus in (config, *config.get("buses", [])):
        channel = bus.get("channel")
        if bus.get("interface") == "socketcan" and name in (
            channel if isinstance(channel, list) else [channel]
        ):
            return bus
    return None


def controller_settings(bus: dict[str, Any], was_fd: bool) -> list[str]:
    settings = f"listen-only {'off' if bus.get('acknowledge') else 'on'}"
    if bitrate := bus.get("bitrate"):
        settings += f" bitrate {bitrate}"
    if data_bitrate := bus.get("data_bitrate") or (bus.get("fd") and bitrate):
        settings += f" fd on dbitrate {data_bitrate}"
    elif was_fd and bitrate:
        settings += " fd off"
    return settings.split()


def ip(*arguments: str) -> str:
    return subprocess.run(["ip", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def bring_up(bus: dict[str, Any], name: str) -> None:
    link = json.loads(ip("-json", "-details", "link", "show", "dev", name))[0].get("linkinfo", {})
    change = "link", "set", "dev", name
    if link.get("info_kind") == "can":  # a virtual interface has no controller
        ip(*change, "down")
        was_fd = "FD" in link.get("info_data", {}).get("ctrlmode", [])
        ip(*change, "type", "can", *controller_settings(bus, was_fd))
        # Some controllers refuse this, and leave bus-off by themselves.
        subprocess.run(["ip", *change, "type", "can", "restart-ms", str(BUS_OFF_RESTART_MS)], check=False)
    ip(*change, "up")


def wanted_bus(path: Path, name: str) -> dict[str, Any] | None:
    """The service's config comes first, so that a slip in the bridge's cannot make the car's bus active."""
    if bus := find_bus(read(path), name):
        return bus
    bridge = path.with_name("bridge.toml")
    bus = find_bus(read(bridge), name) if bridge.exists() else None
    return bus and bus | {"acknowledge": True}


def read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace"))


def main(path: str, name: str) -> None:
    bus = wanted_bus(Path(path), name)
    if bus is None:
        print(f"{path} does not name {name}, so it is left as it is.")
        return
    try:
        bring_up(bus, name)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{name} stays down: `{' '.join(error.cmd)}` failed. Check this bus in {Path(path).parent}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
