"""Every option of the service. A config file holds any of them, and the command line overrides it."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from lanerisk.errors import InputError
from lanerisk.inputs.buses import BusConfig
from lanerisk.inputs.text import read_text
from lanerisk.inputs.toml_file import convert, parse_toml
from lanerisk.monitor.warning import WarningConfig

LARGEST_CONFIG_MB = 1

_REPEATABLE = "vehicle", "dbc", "channel"


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    vehicle: tuple[str, ...] = ("reference",)
    dbc: tuple[Path, ...] = ()
    bus: str | None = None
    model: Path | None = None
    trajectories: Annotated[int, Meta(ge=10, le=100_000)] = 100
    horizon: Annotated[float, Meta(ge=1, le=20)] = 5.0
    seed: Annotated[int, Meta(ge=0)] = 0
    adapt: bool = True
    warning: WarningConfig = WarningConfig()

    interface: str | None = None
    channel: tuple[str, ...] = ()
    bitrate: Annotated[int, Meta(gt=0)] | None = None
    buses: tuple[BusConfig, ...] = ()
    samples: str | None = None
    publish: str | None = None
    record: Path | None = None
    label: str | None = None
    record_every_frame: bool = False
    record_limit_gb: Annotated[float, Meta(gt=0)] = 10.0
    record_delete_old: bool = False
    state: Path | None = None
    health: Path | None = None

    def live_buses(self) -> list[BusConfig]:
        if bool(self.interface) != bool(self.channel) or not (self.channel or self.buses or self.samples):
            raise InputError(
                "Give both --interface and --channel, such as --interface socketcan --channel can0, "
                "or list [[buses]] in the config file."
            )
        return [*(BusConfig(self.interface or "", name, self.bitrate) for name in self.channel), *self.buses]


def load_config(path: Path | None, options: dict[str, Any]) -> Config:
    """`options` are those given on the command line."""
    config = _read(path) if path else Config()
    given = convert(options, Config, "The command line", lambda _, text: Path(text))
    return msgspec.structs.replace(config, **{name: getattr(given, name) for name in options})


def _read(path: Path) -> Config:
    """Paths in the file count from its own folder."""
    content = parse_toml(read_text(path, LARGEST_CONFIG_MB), path)
    for key in _REPEATABLE:
        if not isinstance(content.get(key, []), list):
            content[key] = [content[key]]
    # Some logs and adapters number their buses.
    content |= {"bus": str(content["bus"])} if "bus" in content else {}
    content["channel"] = [str(channel) for channel in content.get("channel", [])]
    config = convert(content, Config, str(path), lambda _, text: path.parent / Path(text).expanduser())
    beside = [path.parent / Path(name).expanduser() for name in config.vehicle]
    vehicle = (str(file) if file.suffix else name for name, file in zip(config.vehicle, beside, strict=True))
    return msgspec.structs.replace(config, vehicle=tuple(vehicle))
