"""One drive, from any mix of CAN logs and signal tables, as samples."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lanerisk.errors import InputError
from lanerisk.inputs.csv_reader import Header
from lanerisk.inputs.decoder import Decoder
from lanerisk.inputs.frames import id_text, senders
from lanerisk.inputs.logs.formats import SUFFIXES, read_log
from lanerisk.inputs.merge import Batch, merge
from lanerisk.inputs.profile import Profile
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import find_header, quantities_of, read_table
from lanerisk.inputs.values import Marker
from lanerisk.samples import Quantity, Samples

log = logging.getLogger(__name__)


class _Part(NamedTuple):
    path: Path
    start_s: float
    content: Set[Any]
    batches: Iterator[Batch]


def _ignore(marker: Marker) -> None:
    pass


def drive_stem(path: Path) -> str:
    """The file's name without the endings that say its format."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def is_recording(path: Path) -> bool:
    """Whether a file in a folder looks like one to read."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix in SUFFIXES and not path.name.startswith((".", "~$")) and path.is_file()


def size_of(paths: Sequence[Path]) -> int:
    """The bytes that `on_progress` will count."""
    return sum(path.stat().st_size for path in paths if path.is_file())


def natural_order(path: Path) -> list[str | int]:
    """Puts part2 before part10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", str(path)))]


def read_drive(
    paths: Sequence[Path],
    profile: Profile,
    bus: str | None = None,
    on_progress: Callable[[int], None] | None = None,
    on_marker: Callable[[Marker], None] = _ignore,
) -> Iterator[Samples]:
    """Files that hold the same signals are played one after another, and the rest side by side.

    A table's column replaces the same quantity of a log. Clock jumps and gaps stay in the times.
    """
    recordings = [Recording(path, on_progress) for path in paths]
    headers = {recording: find_header(recording.head()) for recording in recordings}
    tables = {recording: header for recording, header in headers.items() if header}
    logs = [recording for recording in recordings if recording not in tables]
    parts = [_table_part(*table, on_marker, is_alone=len(paths) == 1) for table in tables.items()]
    streams = _in_sequence(parts)
    if logs:
        samples = _decode_logs(logs, Decoder(profile, bus))
        if replaced := [quantity for part in parts for quantity in part.content]:
            samples = (batch[~np.isin(batch["quantity"], replaced)] for batch in samples)
        streams = {str(logs[0].path): samples, **streams}
    is_empty = True
    try:
        for batch in merge(streams):
            if len(batch):
                is_empty = False
                yield batch
    finally:
        for recording in recordings:
            recording.report()
    if is_empty:
        raise recordings[0].fault("it holds no samples. Check that the recording is complete.")


def table_columns(paths: Sequence[Path]) -> dict[Quantity, Path]:
    """The signal table that each quantity comes from, if it comes from one."""
    headers = {recording: find_header(recording.head()) for recording in map(Recording, paths)}
    parts = [
        _table_part(table, header, _ignore, is_alone=False) for table, header in headers.items() if header
    ]
    return {Quantity(quantity): part.path for part in parts for quantity in part.content}


def none_wanted(decoder: Decoder, found: set[tuple[str, int]]) -> str:
    """Says which IDs were on the buses instead of the profile's."""
    most_listed = 60
    ids = defaultdict(list)
    for bus, key in sorted(found):
        ids[bus].append(id_text(key))
    lists = [
        f"bus {bus} has {' '.join(keys[:most_listed])}{' and more' * (len(keys) > most_listed)}"
        for bus, keys in list(ids.items())[:8]
    ]
    return (
        f"none of the profile's signals was found. It reads {', '.join(decoder.wanted()) or 'no message'}, "
        f"but {'; '.join(lists)}. Check --vehicle, --dbc and --bus."
    )


def _decode_logs(logs: list[Recording], decoder: Decoder) -> Iterator[Samples]:
    name = logs[0].path
    found: set[tuple[str, int]] = set()
    has_samples = False
    for frames in merge(_in_sequence([_log_part(recording, decoder, len(logs)) for recording in logs])):
        samples = decoder.decode(frames)
        if contest := decoder.contest():
            raise InputError(f"{name}: {contest}")
        has_samples = has_samples or len(samples) > 0
        if not has_samples and len(found) < 10_000:
            found |= senders(frames)
        yield samples
    for title in decoder.too_short():
        log.warning("%s: some frames of %s are too short for its signals, which are left out.", name, title)
    if not has_samples:
        empty = "it holds no CAN data frames. Check the recording, and the bit rate that it was made at."
        raise InputError(f"{name}: {none_wanted(decoder, found) if found else empty}")


def _log_part(recording: Recording, decoder: Decoder, log_count: int) -> _Part:
    if log_count == 1:
        return _Part(recording.path, 0.0, set(), read_log(recording))
    # The last file of a drive is empty if the ignition went off just after it was opened.
    first = next(read_log(Recording(recording.path)), None) if recording.head().strip() else None
    if first is None:
        recording.remark("it holds no frames.")
        return _Part(recording.path, 0.0, set(), iter(()))
    content = {(bus, key) for bus, key in senders(first) if decoder.wants(key)}
    return _Part(recording.path, first["time_s"][0], content, read_log(recording))


def _table_part(
    recording: Recording, header: Header, on_marker: Callable[[Marker], None], *, is_alone: bool
) -> _Part:
    """Its content is the columns that are not empty."""
    starts_s, content = [], set()
    for batch in () if is_alone else read_table(Recording(recording.path), header, _ignore):
        starts_s.append(batch["time_s"][0])
        content.update(np.unique(batch["quantity"]).tolist())
        if content == quantities_of(header):
            break
    return _Part(
        recording.path, min(starts_s, default=0.0), content, read_table(recording, header, on_marker)
    )


def _in_sequence(parts: list[_Part]) -> dict[str, Iterator[Batch]]:
    """Chains the parts that share content. Those whose clocks each start afresh go by name."""
    chains: list[tuple[set[Hashable], list[_Part]]] = []
    for part in sorted(
        parts, key=lambda part: (part.start_s * (part.start_s >= 1), natural_order(part.path))
    ):
        for content, members in chains:
            if content & part.content or not content or not part.content:
                content |= part.content
                members.append(part)
                break
        else:
            chains.append(({*part.content}, [part]))
    return {str(members[0].path): chain(*(part.batches for part in members)) for _, members in chains}
