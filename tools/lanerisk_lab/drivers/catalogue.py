"""Drivers by name."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.inputs.text import did_you_mean
from lanerisk_lab.choices import LEARNT, NAMES
from lanerisk_lab.drivers.rules import Rules
from lanerisk_lab.drivers.storage import Stored
from lanerisk_lab.world.simulator import Driver

SHIPPED = Path(str(files("lanerisk_lab") / "shipped"))


class Entry(NamedTuple):
    name: str
    driver: Driver
    trained_on: tuple[str, ...] = ()


def find_driver(name: str) -> Entry:
    """A name from NAMES, a policy file, or a model file of the service."""
    known, path = name.strip().lower().replace("_", "-"), Path(name).expanduser()
    if known == "rules":
        return Entry(known, Rules())
    if known == "mce":
        return Entry(known, _service_driver(None))
    if known in LEARNT:
        name, path = known, SHIPPED / f"{known}.npz"
    elif not path.exists():
        raise InputError(
            f"{name} is neither a file nor one of {', '.join(NAMES)}.{did_you_mean(name, NAMES)}"
        )
    if path.suffix.lower() == ".toml":
        return Entry(name, _service_driver(path))
    stored = Stored(path)
    return Entry(name, stored.policy(), stored.label.scenes)


def _service_driver(model: Path | None) -> Driver:
    # The service's modules take a second to import, which the other drivers need not wait for.
    from lanerisk.config import Config
    from lanerisk.setup import Setup
    from lanerisk_lab.drivers.mce import mce_of

    return mce_of(Setup(Config(model=model)).model)
