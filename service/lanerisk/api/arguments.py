"""Turns a caller's keywords and sources into a setup and the files of drives."""

import os
from collections.abc import Callable, Iterable, Mapping
from io import IOBase
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from lanerisk.api.fitted_model import FittedModel
from lanerisk.config import Config, load_config
from lanerisk.errors import InputError
from lanerisk.inputs.memory_file import memory_file
from lanerisk.inputs.text import did_you_mean
from lanerisk.playback.discovery import DriveFiles, find_drive, find_drives
from lanerisk.setup import Setup

if TYPE_CHECKING:
    from pandas import DataFrame

type FileName = str | os.PathLike[str]
type Source = FileName | DataFrame
type Sources = Source | Iterable[Source]
type Drives = Sources | Mapping[str, Sources]


class ProfileOptions(TypedDict, total=False):
    vehicle: FileName | Iterable[FileName] | None
    dbc: FileName | Iterable[FileName] | None
    bus: str | int | None
    config: FileName | Config | None


class Options(ProfileOptions, total=False):
    model: FileName | FittedModel | None
    trajectories: int | None
    horizon: float | None
    seed: int | None
    adapt: bool | None
    warning: Mapping[str, float | str] | None


def setup_for(function: Callable[..., Any], options: Mapping[str, Any]) -> Setup:
    """`options` are the keywords that `function` does not name itself. None is the same as not given."""
    known = [*Options.__annotations__, *(function.__kwdefaults__ or ())]
    name = function.__qualname__.removesuffix(".__init__")
    for keyword in options.keys() - known:
        remedy = did_you_mean(keyword, known) or f" It takes {', '.join(known)}."
        raise InputError(f"{name}() has no keyword `{keyword}`.{remedy}")
    given = {keyword: value for keyword, value in options.items() if value is not None}
    config = given.pop("config", None)
    if isinstance(config, Config) and not given:  # as a command has loaded it
        return Setup(config)
    given = {keyword: _plain(value) for keyword, value in given.items()}
    return Setup(load_config(None if config is None else path_of(config), given, f"{name}()"))


def _plain(value: Any) -> Any:
    """As a config file would hold it."""
    if isinstance(value, FittedModel):
        return memory_file("The fitted model", value.text)
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    return [*map(_plain, value)] if isinstance(value, Iterable) else value


def path_of(name: object) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            f"{name!r:.60} is not the name of a file. Give a str or a Path, or a table as a DataFrame."
        )
    return Path(name).expanduser()


def files_of(sources: Sources, stem: str = "DataFrame") -> list[Path]:
    is_one = isinstance(sources, str | IOBase) or _is_frame(sources) or not isinstance(sources, Iterable)
    listed: list[Any] = [sources] if is_one else [*sources]  # type: ignore[misc]
    if not listed:
        raise InputError("The list of inputs is empty. Give a file, a folder or a DataFrame.")
    names = (stem if len(listed) == 1 else f"{stem}-{number}" for number in count(1))
    return [_as_file(one, next(names)) if _is_frame(one) else path_of(one) for one in listed]


def drives_of(drives: Drives, *, join: bool) -> list[DriveFiles]:
    """A mapping gives each drive a name, and joins the sources under it."""
    if not isinstance(drives, Mapping) or not drives:
        return find_drives(files_of(drives), join=join)
    return [DriveFiles(str(name), find_drive(files_of(one, str(name))).files) for name, one in drives.items()]


def _is_frame(source: object) -> bool:
    """Without importing pandas, which the commands never need."""
    return hasattr(source, "to_csv") and hasattr(source, "columns")


def _as_file(frame: DataFrame, name: str) -> Path:
    from lanerisk.api.dataframes import table_text

    return memory_file(name, table_text(frame))
