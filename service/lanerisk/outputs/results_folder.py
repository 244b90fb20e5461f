"""A folder of results, which remembers what each was made from so that a namesake cannot replace it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from lanerisk.errors import InputError
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.formats import Format, format_of, kind_of
from lanerisk.outputs.kinds import starting_with

_SOURCES = ".sources.json"
_SOURCES_KIND = starting_with("a list of sources", rb'\{"format": ?1, ?"first_files":')


class _Sources(msgspec.Struct):
    format: Literal[1] = 1
    first_files: dict[str, str] = {}


def holds_results(folder: Path) -> bool:
    """False where they were written among their own recordings."""
    if not _SOURCES_KIND.is_in(folder / _SOURCES):
        return False
    sources = map(Path, _read_sources(folder).first_files.values())
    return not any(source.is_relative_to(folder.resolve()) for source in sources)


def result_path(folder: Path, name: str, format: Format = Format.CSV) -> Path:
    return folder / f"{name}.{format}"


def claim(
    folder: Path, drives: Mapping[str, Sequence[Path]], outputs: Outputs, format: Format = Format.CSV
) -> None:
    """Refuses before any work is done, unless all that would be replaced are results of the same drives."""
    sources = _read_sources(folder) if _SOURCES_KIND.is_in(folder / _SOURCES) else _Sources()
    for name, files in drives.items():
        path, first_file = result_path(folder, name, format), str(files[0].resolve())
        kind, key = kind_of("risk", format_of(path)), name if format is Format.CSV else path.name
        outputs.check(path, kind)
        earlier = sources.first_files.get(key, first_file)
        if earlier != first_file and not outputs.force and kind.is_in(path):
            raise InputError(
                f"{path} holds the results of {earlier}, which those of {files[0]} would replace. "
                "Give another folder for --out, replay both together, or give --force."
            )
        sources.first_files[key] = first_file
    with outputs.text(folder / _SOURCES, _SOURCES_KIND) as file:
        json.dump(msgspec.structs.asdict(sources), file)  # msgspec refuses names that are not UTF-8


def _read_sources(folder: Path) -> _Sources:
    try:
        return msgspec.convert(json.loads((folder / _SOURCES).read_bytes()), _Sources)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder / _SOURCES} cannot be read: {error}. Delete it.") from error
