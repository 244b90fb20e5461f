"""One drive, from any mix of CAN logs, signal tables and mapped files, as samples."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lanerisk.errors import InputError
from lanerisk.inputs.csv_reader import Header
from lanerisk.inputs.frames import Sender, id_text, senders
from lanerisk.inputs.logs.formats import read_log
from lanerisk.inputs.mapped.files import MappedFile, find_mapped, remaining_header
from lanerisk.inputs.merge import ClockError, merge
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.values import Marker
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.tables import BATCH_SAMPLES, quantities_of, read_table
from lanerisk.playback.clock_faults import Clocks
from lanerisk.playback.on_change import hold, tag_changes
from lanerisk.playback.parts import Part, Track, find_tracks, natural_order
from lanerisk.samples import Quantity, Samples

_MOST_GATHERED = 100
"""A block of a busy log gives few samples, and each later stage has a cost for each batch."""

log = logging.getLogger(__name__)


class _Table(NamedTuple):
    """A signal table, or a file that a profile maps."""

    recording: Recording
    read: Callable[[Recording, Callable[[Marker], None]], Iterator[Samples]]
    quantities: set[Quantity]
    columns: Sequence[str]
    has_ends: bool = False
    """Its rows say how long they last, so its samples are changes."""


class SortedRecordings(NamedTuple):
    mapped: list[list[MappedFile]]
    """The files of each mapped profile."""
    signal_tables: dict[Recording, Header]
    logs: list[Recording]


def _ignore(marker: Marker) -> None:
    pass


def size_of(paths: Sequence[Path]) -> int:
    """The bytes that `on_progress` will count."""
    return sum(path.stat().st_size for path in paths if path.is_file())


def read_drive(
    paths: Sequence[Path],
    profile: Profile,
    bus: str | None = None,
    on_progress: Callable[[int], None] | None = None,
    on_marker: Callable[[Marker], None] = _ignore,
    on_clock_fault: Callable[[str], None] = log.warning,
    *,
    as_written: bool = False,
) -> Iterator[Samples]:
    """Files that hold the same signals are played one after another, and the rest side by side.

    A quantity of a mapped file replaces that of a signal table, which replaces that of a log.
    Clock jumps and gaps stay in the times.
    A state that a table gives only on change is repeated in every cycle, unless `as_written`.
    """
    recordings = [Recording(path, on_progress) for path in _each_once(paths)]
    mapped, headers, logs = sort_recordings(recordings, profile)
    clocks, is_joined = Clocks(), len(recordings) > 1
    tracks: list[Track] = []
    replaced: set[Quantity] = set()

    def side_by_side(tables: list[_Table]) -> list[Track]:
        parts = []
        for table in tables:
            part = _first_look(table) if is_joined else Part(table.recording.path, table.quantities)
            if is_joined and not part.content:
                clocks.markers_s[part.path] = _note_markers(table, on_marker)
                continue
            batches = table.read(table.recording, on_marker)
            batches = _without(batches, {*Quantity} - table.quantities | replaced)
            batches = clocks.watch(str(part.path), batches, is_table=True, has_ends=table.has_ends)
            parts.append(
                part._replace(batches=batches if as_written else tag_changes(batches, table.has_ends))
            )
        replaced.update(quantity for part in parts for quantity in part.content)
        return find_tracks(parts)

    for column_profile, files in reversed([*zip(profile.mapped, mapped, strict=True)]):
        if not files:
            log.warning("No input has the columns of %s.", column_profile.name)
        tracks = side_by_side([_mapped_table(file) for file in files]) + tracks
    tracks = side_by_side([_signal_table(*pair) for pair in headers.items()]) + tracks
    _refuse_rivals(tracks)
    streams: dict[str, Iterator[Samples]] = {}
    for track in tracks:  # two profiles may read one file
        streams[track.name + f" ({len(streams) + 1})" * (track.name in streams)] = track.batches()
    if logs:
        decoder = Decoder(profile, bus)
        log_tracks = _log_tracks(logs, decoder)
        samples = _without(_decode_logs(log_tracks, decoder), replaced)
        name = log_tracks[0].name + " and the other logs" * (len(logs) > 1)
        restarts = sum(len(track.parts) - 1 for track in log_tracks if track.starts_afresh)
        streams = {name: clocks.watch(name, samples, restarts=restarts), **streams}
        tracks += log_tracks
    _refuse_several_runs(tracks)
    is_empty = True
    try:
        for batch in filter(len, hold(merge(streams))):
            is_empty = False
            yield batch
        if fault := clocks.overlap_fault():
            raise ClockError(fault)
    finally:
        for recording in recordings:
            recording.report()
        for fault in clocks.faults():
            on_clock_fault(fault)
        for remark in () if as_written else clocks.remarks():
            log.warning(remark)
    if is_empty:
        raise recordings[0].fault("it holds no samples. Check that the recording is complete.")


def sort_recordings(recordings: Sequence[Recording], profile: Profile) -> SortedRecordings:
    mapped = find_mapped(recordings, profile.mapped)
    files = [file for own in mapped for file in own]
    headers = {one: header for one in recordings if (header := remaining_header(one, files))}
    tables = {*headers, *(file.recording for file in files)}
    return SortedRecordings(mapped, headers, [one for one in recordings if one not in tables])


def table_columns(paths: Sequence[Path], profile: Profile) -> dict[Quantity, Path]:
    """The signal table that each quantity comes from, if it comes from one."""
    mapped, headers, _ = sort_recordings([*map(Recording, _each_once(paths))], profile)
    replaced = {quantity for files in mapped for file in files for quantity in _mapped_table(file).quantities}
    parts = [_first_look(_signal_table(*pair)) for pair in headers.items()]
    return {Quantity(quantity): part.path for part in parts for quantity in part.content - replaced}


def none_wanted(decoder: Decoder, found: set[Sender]) -> str:
    """Says which IDs were on the buses instead of the profile's."""
    if not decoder.wanted():
        return "these are CAN frames, and no profile reads any. Add the car's profile with --vehicle."
    most_listed = 60
    ids = defaultdict(list)
    for sender in sorted(found):
        ids[sender.bus].append(id_text(sender.key))
    lists = [
        f"bus {bus} has {' '.join(keys[:most_listed])}{' and more' * (len(keys) > most_listed)}"
        for bus, keys in list(ids.items())[:8]
    ]
    return (
        f"none of the profile's signals was found. It reads {', '.join(decoder.wanted())}, "
        f"but {'; '.join(lists)}. Check --vehicle, --dbc and --bus."
    )


def _each_once(paths: Sequence[Path]) -> list[Path]:
    return sorted({path.resolve(): path for path in paths}.values(), key=natural_order)


def _refuse_rivals(tracks: list[Track]) -> None:
    for one, other in (pair for track in tracks for pair in track.rivals()):
        names = ", ".join(Quantity(quantity).name.lower() for quantity in sorted(one.content & other.content))
        raise InputError(f"{one.path} and {other.path} both give {names} for the same time. Keep it in one.")


def _refuse_several_runs(tracks: list[Track]) -> None:
    if len(tracks) > 1 and (parts := next((track.parts for track in tracks if track.starts_afresh), None)):
        raise InputError(
            f"{parts[0].path} and {parts[1].path} each start their clock afresh, so the other files cannot "
            "be lined up with them. Join the files of one run at a time."
        )


def _decode_logs(tracks: list[Track], decoder: Decoder) -> Iterator[Samples]:
    name = tracks[0].name
    found: set[Sender] = set()
    has_samples = False
    gathered: list[Samples] = []
    for frames in merge({track.name: track.batches() for track in tracks}):
        samples = decoder.decode(frames)
        if contest := decoder.contest():
            raise InputError(f"{name}: {contest}")
        has_samples = has_samples or len(samples) > 0
        if not has_samples and len(found) < 10_000:
            found |= senders(frames)
        gathered.append(samples)
        if sum(map(len, gathered)) >= BATCH_SAMPLES or len(gathered) == _MOST_GATHERED:
            yield np.concatenate(gathered)
            gathered.clear()
    if gathered:
        yield np.concatenate(gathered)
    for title in decoder.too_short():
        log.warning("%s: some frames of %s are too short for its signals, which are left out.", name, title)
    if not has_samples:
        empty = "it holds no CAN data frames. Check the recording, and the bit rate that it was made at."
        raise InputError(f"{name}: {none_wanted(decoder, found) if found else empty}")


def _log_tracks(logs: list[Recording], decoder: Decoder) -> list[Track]:
    if len(logs) == 1:
        return find_tracks([Part(logs[0].path, batches=read_log(logs[0]))])
    parts = [_log_part(recording, decoder) for recording in logs]
    # The logs of other buses are read only to say what they hold, if none is the right one.
    return find_tracks([part for part in parts if part.content]) or [Track(parts, starts_afresh=False)]


def _log_part(recording: Recording, decoder: Decoder) -> Part:
    has_frames = False
    # The last file of a drive is empty if the ignition went off just after it was opened.
    for frames in read_log(Recording(recording.path)) if recording.head().strip() else ():
        has_frames = True
        if content := {sender for sender in senders(frames) if decoder.wants(sender.key)}:
            times_s = frames["time_s"]
            return Part(recording.path, content, times_s[0], times_s.max(), read_log(recording))
    recording.remark("it holds none of the profile's frames." if has_frames else "it holds no frames.")
    return Part(recording.path, batches=read_log(recording) if has_frames else ())


def _signal_table(recording: Recording, header: Header) -> _Table:
    def read(copy: Recording, on_marker: Callable[[Marker], None]) -> Iterator[Samples]:
        return read_table(copy, header, on_marker)

    return _Table(recording, read, quantities_of(header), header.names)


def _mapped_table(file: MappedFile) -> _Table:
    profile = file.column_map.profile
    quantities = profile.quantities & file.column_map.rules.keys()
    return _Table(file.recording, file.read, quantities, file.column_map.titles, bool(profile.time.end))


def _without(batches: Iterator[Samples], quantities: set[Quantity]) -> Iterator[Samples]:
    is_kept = np.array([quantity not in quantities for quantity in Quantity])
    if is_kept.all():
        return batches
    return (batch if (kept := is_kept[batch["quantity"]]).all() else batch[kept] for batch in batches)


def _first_look(table: _Table) -> Part:
    """Without its batches. Its content is the columns that are not empty."""
    times_s, content = [], set()
    for batch in table.read(Recording(table.recording.path), _ignore):
        times_s += [batch["time_s"][0], batch["time_s"].max()]
        content.update(table.quantities.intersection(np.unique(batch["quantity"]).tolist()))
        if content == table.quantities:
            break
    start_s, reaches_s = (times_s[0], max(times_s)) if times_s else (0.0, 0.0)
    return Part(table.recording.path, content, start_s, reaches_s, columns=table.columns)


def _note_markers(table: _Table, on_marker: Callable[[Marker], None]) -> list[float]:
    """A table without samples has no place in the merge, so its markers all go ahead of the drive."""
    markers: list[Marker] = []
    for _ in table.read(table.recording, markers.append):
        pass
    for marker in markers:
        on_marker(marker)
    return [marker.time_s for marker in markers]
