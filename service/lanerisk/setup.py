"""From a config to a monitor: loads the files that it names."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path

from lanerisk.config import Config
from lanerisk.inputs.profile import Profile, load_profile
from lanerisk.inputs.text import read_text
from lanerisk.inputs.toml_file import convert, parse_toml
from lanerisk.model.parameters import Model
from lanerisk.model.policy import Policy, tabulate
from lanerisk.monitor.calibration import Calibration
from lanerisk.monitor.monitor import Monitor, Settings

SHIPPED_MODEL = Path(str(files("lanerisk.model") / "default.toml"))
LARGEST_MODEL_MB = 1


class Setup:
    def __init__(self, config: Config) -> None:
        self.config = config
        path = config.model or SHIPPED_MODEL
        self.model_text = read_text(path, LARGEST_MODEL_MB)
        self.model = convert(parse_toml(self.model_text, path), Model, str(path))
        self.profile: Profile = load_profile(config.vehicle, config.dbc)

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
