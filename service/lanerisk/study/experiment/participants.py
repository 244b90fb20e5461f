"""Finds a study's participants, and sorts each one's files into drives."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from lanerisk.errors import InputError
from lanerisk.inputs.logs.formats import is_log
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import quantities_of
from lanerisk.inputs.text import unreadable
from lanerisk.outputs.drive_folder import FRAMES, SAMPLES
from lanerisk.outputs.results_folder import holds_results
from lanerisk.playback.discovery import DriveFiles, find_drives, is_recorded_drive, is_recording
from lanerisk.playback.joining import sort_recordings
from lanerisk.playback.parts import natural_order
from lanerisk.samples import Quantity
from lanerisk.setup import Setup

Role = Literal["car", "companion", "unreadable"]
"""A file of the car is a drive by itself. A companion, such as gaze or markers, has no speed."""

log = logging.getLogger(__name__)


class Participant(NamedTuple):
    name: str
    drives: list[DriveFiles]


def find_participants(
    folder: Path, setup: Setup, is_result: Callable[[Path], bool], *, join: bool
) -> list[Participant]:
    """Each sub-folder is one. What cannot be used is remarked on."""
    try:
        paths = sorted(folder.iterdir(), key=natural_order)
    except OSError as error:
        raise unreadable(folder, error) from error
    participants = []
    for path in paths:
        if path.name.startswith((".", "__MACOSX")) or is_result(path):
            continue
        if is_recording(path):
            log.warning("%s is left out, since it is in no participant's folder.", path)
        elif path.is_dir() and not holds_results(path):
            try:
                (everything,) = find_drives([path], join=True)
            except InputError, OSError:
                log.warning(
                    "%s is left out, since it holds no CAN log or signal table that can be read.", path
                )
                continue
            if files := [file for file in everything.files if not is_result(file)]:
                participants.append(Participant(path.name, _drives(path, files, setup, join)))
    if not participants:
        raise InputError(f"{folder} holds no participant. Put each one's recordings in a sub-folder of it.")
    return participants


def _drives(folder: Path, files: Sequence[Path], setup: Setup, join: bool) -> list[DriveFiles]:
    """A companion joins the files beside it, or, with no car among those, all of the participant's."""
    roles = {file: _role(file, setup) for file in files}
    groups: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        groups[file if roles[file] == "unreadable" else file.parent].append(file)
    if any({roles[file] for file in group} == {"companion"} for group in groups.values()):
        groups = {file: [file] for file in files if roles[file] == "unreadable"}
        groups[folder] = [file for file in files if file not in groups]
    drives = []
    for place, group in groups.items():
        is_one = join or is_recorded_drive(place) or "companion" in map(roles.get, group)
        for source, own in {place: group}.items() if is_one else ((file, [file]) for file in group):
            drives.append(DriveFiles(source.relative_to(folder.parent).as_posix(), tuple(own)))
    return drives


def _role(file: Path, setup: Setup) -> Role:
    if is_recorded_drive(file.parent) and file.name in (FRAMES, SAMPLES):
        return "car"
    try:
        mapped, headers, _ = sort_recordings([Recording(file)], setup.profile)
        tables = [found.column_map.rules.keys() for own in mapped for found in own]
        if not tables and not headers:
            return "car" if is_log(file) else "unreadable"
    except InputError:
        return "unreadable"
    given = set[Quantity]().union(*tables, *map(quantities_of, headers.values()))
    return "car" if Quantity.SPEED_MPS in given else "companion"
