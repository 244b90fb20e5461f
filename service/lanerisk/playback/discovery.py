"""Finds the drives among files and folders, and gives each a name of its own."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.inputs.logs.formats import SUFFIXES, is_log
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import find_header, quantities_of
from lanerisk.outputs.drive_folder import FRAMES, MANIFEST, MESSAGES, MODEL, SAMPLES
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.formats import is_binary_result
from lanerisk.outputs.kinds import ANALYSIS, FORECASTS, RISKS
from lanerisk.outputs.results_folder import holds_results
from lanerisk.playback.parts import natural_order
from lanerisk.setup import Setup

log = logging.getLogger(__name__)


class DriveFiles(NamedTuple):
    name: str
    files: tuple[Path, ...]


def find_drives(inputs: Sequence[Path], *, join: bool = False) -> list[DriveFiles]:
    """Each file is a drive. With `join`, each folder is one, and so are the loose files together."""
    groups: dict[Path, tuple[Path, ...]] = {}
    for source in inputs:
        files = _recordings(source) if source.is_dir() else (source,)
        if not files:
            raise InputError(f"{source} holds no CAN log or signal table. Check the folder's name.")
        groups |= {source: files} if join else dict(_drive_of(file, source) for file in files)
    if join and (loose := [source for source in groups if not source.is_dir()]):
        groups = {source: files for source, files in groups.items() if source not in loose}
        loose.sort(key=_main_file_first)
        groups[loose[0]] = tuple(loose)
    once = {source.resolve(): source for source in groups}.values()
    names = _distinct_names(
        [source.parent.resolve() / source.name if source.is_file() else source.resolve() for source in once]
    )
    return [DriveFiles(name, groups[source]) for name, source in zip(names, once, strict=True)]


def _main_file_first(file: Path) -> tuple[float, list[str | int]]:
    """A joined drive takes the name of its log, or else of its widest table, however they were ordered."""
    header = find_header(Recording(file).head())
    return -len(quantities_of(header)) if header else -math.inf if is_log(file) else 1, natural_order(file)


def find_drive(inputs: Sequence[Path]) -> DriveFiles:
    """The one drive that these files are parts of, or that a folder holds."""
    if not any(source.is_dir() for source in inputs):
        return find_drives(inputs, join=True)[0]
    if not all(is_recorded_drive(source) for source in inputs if source.is_dir()):
        drive, *others = find_drives(inputs)
    else:
        drive, *others = [DriveFiles(one.resolve().name, inputs_of(one)) for one in inputs if one.is_dir()]
        drive = drive._replace(files=(*drive.files, *(source for source in inputs if not source.is_dir())))
    if others:
        raise InputError(f"{drive.name} and {others[0].name} are two drives. Give the files of one.")
    return drive


def is_recorded_drive(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def inputs_of(folder: Path) -> tuple[Path, ...]:
    """A log and a table, which can also be read like any others."""
    return folder / FRAMES, folder / SAMPLES


def recorded_folders(files: Sequence[Path]) -> list[Path]:
    """Those whose log and table are both among the files."""
    folders = (file.parent for file in files if file.name == FRAMES and file.with_name(SAMPLES) in files)
    return [folder for folder in folders if is_recorded_drive(folder)]


def outputs_for(
    drives: Iterable[Sequence[Path]], setup: Setup, force: bool | None, *, with_model: bool = True
) -> Outputs:
    """Protects the files of these drives, all else in their recorded folders, and the setup's files."""
    recordings: list[Path] = []
    for files in drives:
        recordings += files
        for folder in recorded_folders(files):
            recordings += [folder / MANIFEST, folder / MESSAGES, folder / MODEL]
            recordings += [*folder.glob("vehicle-*/*"), *folder.glob("dbc-*/*")]
    return Outputs(recordings, setup.files(with_model=with_model), force)


def _drive_of(file: Path, source: Path) -> tuple[Path, tuple[Path, ...]]:
    """The log and the table that the service recorded are one drive, named after their folder."""
    if file != source and file in inputs_of(file.parent) and is_recorded_drive(file.parent):
        return file.parent, inputs_of(file.parent)
    return file, (file,)


def _recordings(folder: Path) -> tuple[Path, ...]:
    found = []
    for path in sorted(folder.iterdir(), key=natural_order):
        if is_recording(path):
            found += [] if _is_result(path) else [path]
        elif path.is_dir() and not (path.name.startswith(".") or path.is_symlink() or holds_results(path)):
            if os.access(path, os.R_OK | os.X_OK):
                found += _recordings(path)
            else:
                log.warning("%s is left out, since you may not read it.", path)
    return tuple(found)


def is_recording(path: Path) -> bool:
    """Whether a file in a folder looks like one to read."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    is_file = not path.name.startswith((".", "~$")) and path.is_file()
    return is_file and (suffix in SUFFIXES or (suffix == ".txt" and (is_log(path) or _is_export(path))))


def _is_export(path: Path) -> bool:
    """Trackers save their tab-separated tables as .txt, as people do their notes."""
    titles = Recording(path).head().partition("\n")[0].lower()
    return titles.count("\t") >= 2 and any(word in titles for word in ("time", "stamp", "clock"))


def _is_result(path: Path) -> bool:
    return is_binary_result(path) or any(kind.is_in(path) for kind in (RISKS, ANALYSIS, FORECASTS))


def _distinct_names(sources: list[Path]) -> list[str]:
    """Namesakes all take a longer name, so none passes for another. Some disks ignore case."""
    choices = [_names(source, place) for place, source in enumerate(sources, 1)]
    names = [next(choice) for choice in choices]
    while max((uses := Counter(name.casefold() for name in names)).values()) > 1:
        names = [
            next(more) if uses[name.casefold()] > 1 else name
            for name, more in zip(names, choices, strict=True)
        ]
    return names


def _names(source: Path, place: int) -> Iterator[str]:
    unpacked = Path(source.stem) if source.suffix.lower() == ".gz" else source
    stem = source.name if source.is_dir() else unpacked.stem
    yield stem
    yield f"{source.parent.name}-{stem}"
    yield source.name
    yield f"{source.parent.parent.name}-{source.parent.name}-{stem}"
    yield f"{source.parent.name}-{source.name}"
    yield from (f"{stem}-{number}" for number in count(place))
