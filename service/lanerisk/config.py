"""Every option of the service. A config file holds any of them, and the command line overrides it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from lanerisk.errors import InputError
from lanerisk.inputs.live.buses import BusConfig
from lanerisk.inputs.profile.toml_file import convert, parse_toml
from lanerisk.inputs.text import read_text
from lanerisk.warning.policy import WarningConfig

LARGEST_CONFIG_MB = 1

_REPEATABLE = "vehicle", "dbc", "channel", "samples"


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
    samples: tuple[str, ...] = ()
    clock: Literal["wall", "samples"] = "wall"
    publish: str | None = None
    record: Path | None = None
    label: str | None = None
    record_every_frame: bool = False
    record_limit_gb: Annotated[float, Meta(gt=0)] = 10.0
    record_delete_old: bool = False
    state: Path | None = None
    health: Path | None = None

    def live_buses(self) -> list[BusConfig]:
        if self.clock == "samples" and (self.channel or self.buses or not self.samples):
            raise InputError(
                "--clock samples needs --samples, and takes no bus, whose frames have no such time."
            )
        if bool(self.interface) != bool(self.channel) or not (self.channel or self.buses or self.samples):
            raise InputError(
                "Give both --interface and --channel, such as --interface socketcan --channel can0, "
                "or list [[buses]] in the config file."
            )
        return [*(BusConfig(self.interface or "", name, self.bitrate) for name in self.channel), *self.buses]


class LoadedConfig(Config, frozen=True):
    """Remembers what the user gave, since a value alone cannot show that it was chosen."""

    file: Path | None = None
    given: frozenset[str] = frozenset()
    """Names of settings; within a table, such as `warning.alert_p`."""


def load_config(path: Path | None, options: dict[str, Any], source: str = "The command line") -> Config:
    """`options` are those given on the command line, or as keywords."""
    content = parse_toml(read_text(path, LARGEST_CONFIG_MB), path) if path else {}
    config = _converted(content, str(path), path.parent) if path else Config()
    config = _overridden(config, _converted(options, source, Path()), {*_flat(options)})
    return LoadedConfig(**asdict(config), file=path, given=frozenset(_flat(content) | _flat(options)))


def given_settings(config: Config) -> set[str]:
    """Those that were named, and those that differ from their default."""
    values, defaults = (_flat(asdict(one) | {"warning": asdict(one.warning)}) for one in (config, Config()))
    named = config.given if isinstance(config, LoadedConfig) else ()
    return {name for name, default in defaults.items() if name in named or values[name] != default}


def over_recorded(config: Config, recorded: Config) -> Config:
    """What was given replaces what was recorded, setting by setting."""
    return _overridden(recorded, config, given_settings(config))


def with_absolute_paths(config: Config) -> Config:
    """For a process with another working folder."""
    vehicle = tuple(str(Path(name).absolute()) if Path(name).is_file() else name for name in config.vehicle)
    dbc, model = tuple(path.absolute() for path in config.dbc), config.model and config.model.absolute()
    return replace(config, vehicle=vehicle, dbc=dbc, model=model)


def _overridden(base: Config, config: Config, names: set[str]) -> Config:
    thresholds = {key: value for key, value in asdict(config.warning).items() if f"warning.{key}" in names}
    values = {name: getattr(config, name) for name in names if "." not in name}
    return replace(base, **{"warning": replace(base.warning, **thresholds)} | values)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(thresholds := settings.get("warning"), dict):
        return settings
    others = {name: value for name, value in settings.items() if name != "warning"}
    return others | {f"warning.{key}": value for key, value in thresholds.items()}


def _converted(content: dict[str, Any], source: str, folder: Path) -> Config:
    """Paths count from `folder`."""
    content = dict(content)
    for key in _REPEATABLE:
        if not isinstance(content.get(key, []), list | tuple):
            content[key] = [content[key]]
    # Some logs and adapters number their buses.
    content |= {"bus": str(content["bus"])} if "bus" in content else {}
    content["channel"] = [str(channel) for channel in content.get("channel", [])]
    config = convert(
        content,
        Config,
        source,
        lambda _, name: name if isinstance(name, Path) else folder / Path(name).expanduser(),
    )
    beside = [folder / Path(name).expanduser() for name in config.vehicle]
    vehicle = (str(file) if file.suffix else name for name, file in zip(config.vehicle, beside, strict=True))
    return replace(config, vehicle=tuple(vehicle))
