"""The bridge's options. A config file holds any of them, and the command line overrides it."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from lanerisk.address import DEFAULT_ADDRESS
from lanerisk.errors import InputError
from lanerisk.inputs.frames import LARGEST_STANDARD_ID
from lanerisk.inputs.live.buses import BusConfig
from lanerisk.inputs.profile.toml_file import convert, parse_toml
from lanerisk.inputs.text import read_text

_LARGEST_CONFIG_MB = 1


class BridgeConfig(Struct, frozen=True, forbid_unknown_fields=True):
    address: str = DEFAULT_ADDRESS
    udp: str | list[str] = []
    interface: str | None = None
    channel: str | int | None = None
    bitrate: Annotated[int, Meta(gt=0)] | None = None
    can_id: Annotated[int, Meta(ge=0, le=LARGEST_STANDARD_ID)] | None = None
    options: dict[str, Any] = {}
    """Further arguments for the python-can interface."""

    @property
    def receivers(self) -> list[str]:
        return [self.udp] if isinstance(self.udp, str) else self.udp

    @property
    def bus(self) -> BusConfig | None:
        if self.interface is None or self.channel is None:
            return None
        return BusConfig(self.interface, self.channel, self.bitrate, acknowledge=True, options=self.options)

    def require_a_link(self) -> None:
        names_a_bus = any(
            one is not None for one in (self.interface, self.channel, self.bitrate, self.can_id)
        )
        if not self.bus and (names_a_bus or not self.receivers):
            raise InputError(
                "Say where to send: --udp HOST:PORT, or both --interface and --channel, such as "
                "--interface socketcan --channel can1. Use a bus of the prototype's own, never the car's."
            )


def load_bridge_config(path: Path | None, options: dict[str, Any]) -> BridgeConfig:
    content = parse_toml(read_text(path, _LARGEST_CONFIG_MB), path) if path else {}
    convert(content, BridgeConfig, str(path))  # alone, so that a fault in it is put down to it
    return convert(content | options, BridgeConfig, "The command line")
