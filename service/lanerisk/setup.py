"""From a config to a monitor: loads the files that it names."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from importlib.resources import files
from itertools import islice, product
from pathlib import Path

import msgspec

from lanerisk.config import Config, LoadedConfig
from lanerisk.driver.migration import migrated
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import Policy, tabulate
from lanerisk.inputs.profile.loader import Profile, load_profile
from lanerisk.inputs.profile.profile_file import SHIPPED, ProfileFile
from lanerisk.inputs.profile.schema import TABLES, listed
from lanerisk.inputs.profile.toml_file import convert, parse_toml
from lanerisk.inputs.text import read_text
from lanerisk.monitor.calibration import Calibration
from lanerisk.monitor.monitor import Monitor, Settings

SHIPPED_MODEL = Path(str(files("lanerisk.driver") / "default.toml"))
LARGEST_MODEL_MB = 1
_MOST_SPELLINGS = 4096

_SAYS_NOTHING_OF_THE_CAR = "dbc", "checked"


def dbcs_named_by(profile: ProfileFile) -> dict[str, Path]:
    """Those that exist, by the name that the profile writes."""
    names = {
        name for table in (profile.origin, *profile.tables.values()) for name in listed(table.get("dbc", []))
    }
    places = ((name, folder / name) for name in sorted(names) for folder in (SHIPPED, profile.path.parent))
    return {name: path for name, path in places if path.is_file()}


class Setup:
    """Loads each file when it is first needed: a recorded drive brings its own, and `fit` needs no model."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._model_path = config.model or SHIPPED_MODEL

    @cached_property
    def model_text(self) -> str:
        return read_text(self._model_path, LARGEST_MODEL_MB)

    @cached_property
    def model(self) -> Model:
        content = migrated(parse_toml(self.model_text, self._model_path))
        return convert(content, Model, str(self._model_path))

    @cached_property
    def profile(self) -> Profile:
        return load_profile(self.config.vehicle, self.config.dbc)

    def files(self, *, with_model: bool = True) -> list[Path]:
        """All that the config names or came from, which no result may replace."""
        config, profiles = self.config, [ProfileFile(name) for name in self.config.vehicle]
        return [
            *([config.file] if isinstance(config, LoadedConfig) and config.file else []),
            *([self._model_path] if with_model else []),
            *config.dbc,
            *(path for profile in profiles for path in (profile.path, *dbcs_named_by(profile).values())),
        ]

    @cached_property
    def policy(self) -> Policy:
        return tabulate(self.model)

    @property
    def settings(self) -> Settings:
        config = self.config
        return Settings(config.trajectories, config.horizon, config.seed, config.adapt, config.warning)

    def new_monitor(
        self, *, paths: bool = False, calibration: Calibration | None = None, cores: int = 1
    ) -> Monitor:
        """`paths` fills each Risk's `path`, which a CSV row leaves out."""
        vehicle = self.profile.vehicle
        return Monitor(
            self.model, self.policy, vehicle, self.settings, paths=paths, calibration=calibration, cores=cores
        )


def vehicle_identity(setup: Setup) -> str:
    """Changes with anything that gives the learnt numbers another meaning."""
    return next(vehicle_identities(setup))


def vehicle_identities(setup: Setup) -> Iterator[str]:
    """Today's, and then those of release 0.1.0, which read a Windows DBC's ° as a replacement character."""
    profile = setup.profile
    tables = {
        name: {key: value for key, value in table.keys.items() if key not in _SAYS_NOTHING_OF_THE_CAR}
        for name, table in profile.tables.items()
    }
    for mapped in profile.mapped:  # a tracker's zones and clock say nothing of the car either
        measured = (
            table for name, table in mapped.tables.items() if name in TABLES and TABLES[name].dimension
        )
        tables |= {f"mapped {one.name}": one.keys for one in measured if not one.keys.get("clock_only")}
    signals = [source.signal for source in profile.sources]
    spellings = (
        dict.fromkeys([s.unit, s.unit.encode("cp1252", "replace").decode(errors="replace")]) for s in signals
    )
    for units in islice(product(*spellings), _MOST_SPELLINGS):
        pairs = zip(signals, units, strict=True)
        layouts = sorted((s.key, s.start, s.length, s.scale, s.offset, unit) for s, unit in pairs)
        yield digest([tables, layouts, setup.model.steering_gain])


def digest(content: object) -> str:
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:16]
