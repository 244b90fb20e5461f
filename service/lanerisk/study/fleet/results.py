"""A folder of results, which remembers what each was made from so that a namesake cannot replace it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from lanerisk.errors import InputError
from lanerisk.outputs.csv_rows import COLUMNS
from lanerisk.outputs.files import replacing

_SOURCES = ".sources.json"
_RESULT_START = (",".join(COLUMNS[:3]) + ",").encode()


class _Sources(msgspec.Struct):
    format: Literal[1] = 1
    first_files: dict[str, str] = {}


def holds_results(folder: Path) -> bool:
    return (folder / _SOURCES).is_file()


def result_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.csv"


def claim(folder: Path, drives: Mapping[str, Sequence[Path]]) -> None:
    """Refuses before any work is done, unless all that would be replaced are results of the same drives."""
    if folder.is_file():
        raise InputError(
            f"{folder} is a file. Several drives need a folder for --out; --join makes them one."
        )
    sources = _read_sources(folder)
    for name, files in drives.items():
        path, first_file = result_path(folder, name), str(files[0].resolve())
        earlier = sources.first_files.get(name, first_file)
        if path.is_file() and not _is_result(path):
            raise InputError(
                f"{path} is no table of results, and would be lost. Give another folder for --out."
            )
        if path.is_file() and earlier != first_file:
            raise InputError(
                f"{path} holds the results of {earlier}, which those of {files[0]} would replace. "
                "Give another folder for --out, or replay both together."
            )
        sources.first_files[name] = first_file
    with replacing(folder / _SOURCES) as file:
        file.write(msgspec.json.encode(sources).decode())


def _read_sources(folder: Path) -> _Sources:
    try:
        return (
            msgspec.json.decode((folder / _SOURCES).read_bytes(), type=_Sources)
            if holds_results(folder)
            else _Sources()
        )
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError(f"{folder / _SOURCES} cannot be read: {error}. Delete it.") from error


def _is_result(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_RESULT_START)) == _RESULT_START
