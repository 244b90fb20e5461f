"""Finds the files of a drive that have a profile's names, and reads them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.inputs import tables
from lanerisk.inputs.csv_reader import Header, column_name, find_header
from lanerisk.inputs.logs.formats import is_log
from lanerisk.inputs.mapped import intervals, mf4_channels, text_table
from lanerisk.inputs.mapped.mf4_channels import holds_frames
from lanerisk.inputs.mapped.row_decoder import RowDecoder
from lanerisk.inputs.profile.column_profile import ColumnMap, ColumnProfile, lacks, title_of
from lanerisk.inputs.profile.values import COLUMNS, MARKER, Marker
from lanerisk.inputs.recording import Recording
from lanerisk.samples import Samples


class MappedFile(NamedTuple):
    recording: Recording
    column_map: ColumnMap
    header: Header | None
    """None for MF4."""

    def read(self, recording: Recording, on_marker: Callable[[Marker], None]) -> Iterator[Samples]:
        """Every quantity that it maps. `recording` takes the remarks, so it is a copy for a first look."""
        decoder, spans = RowDecoder(self.column_map), []
        if self.header:
            batches = text_table.read_rows(recording, self.header, self.column_map)
        else:
            batches = mf4_channels.read_rows(recording, self.column_map)
        for rows in batches:
            if rows.ends_s is not None:
                spans.append(rows)
                continue
            for marker in rows.markers:
                on_marker(marker)
            if len(samples := decoder.decode(rows.times_s, rows.cells)):
                tables.require_order(recording, rows.times_s, self.column_map.profile.time.signal or "it")
                yield samples
        for marker in sorted(marker for rows in spans for marker in rows.markers):
            on_marker(marker)
        if spans and len(samples := intervals.changes(spans, self.column_map, decoder, recording.remark)):
            yield samples
        for remark in decoder.remarks():
            recording.remark(remark)


def is_mf4(head: str) -> bool:
    return head.startswith(("MDF     ", "UnFinMF "))


def find_mapped(recordings: Sequence[Recording], profiles: Sequence[ColumnProfile]) -> list[list[MappedFile]]:
    """For each profile, the files that it reads. Raises where one seems meant for it, and lacks a column."""
    heads = {recording: recording.head() for recording in recordings} if profiles else {}
    channels = {one: mf4_channels.channel_units(one) for one, head in heads.items() if is_mf4(head)}
    found: list[list[MappedFile]] = []
    misses: list[tuple[int, Recording, InputError]] = []
    for profile in profiles:
        found.append([])
        names = {*map(column_name, profile.spellings)}
        for recording, head in heads.items():
            header = None if recording in channels else find_header(head, names)
            units = dict.fromkeys(header.titles, "") if header else channels[recording]
            fault = header and _clock_fault(profile, header, recording)
            column_map, ours = None if fault else profile.map_to(units), _our_columns(head)
            if column_map and _is_meant(column_map, ours):
                found[-1].append(MappedFile(recording, column_map, header))
                last_read = units, str(recording.path)
            elif units and not ours and not (is_log(recording.path) if header else holds_frames(units)):
                fault = fault or profile.unread([], units, str(recording.path))
                known = sum(column_name(title) in names for title in units)
                misses += [(known, recording, fault)] if fault else []
        if found[-1] and (fault := profile.unread([file.column_map for file in found[-1]], *last_read)):
            raise fault
    read = {file.recording for files in found for file in files}
    if misses := [miss for miss in misses if miss[1] not in read]:
        raise max(misses, key=lambda miss: miss[0])[2]
    return found


def remaining_header(recording: Recording, files: Sequence[MappedFile]) -> Header | None:
    """Of a signal table, without the columns that these files' profiles read or replace."""
    header = tables.find_header(recording.head())
    maps = [file.column_map for file in files if file.recording is recording]
    if not (header and maps):
        return header
    taken = {column_name(title) for one in maps for title in one.titles}
    taken |= {quantity.name.lower() for one in maps for quantity in one.rules}
    header = header._replace(names=[name * (name not in taken) for name in header.names])
    return header if tables.quantities_of(header) or MARKER in header.names else None


def _our_columns(head: str) -> set[str]:
    header = tables.find_header(head)
    return {MARKER, *COLUMNS}.intersection(header.names if header else ())


def _is_meant(column_map: ColumnMap, ours: set[str]) -> bool:
    """The car's signal table may share some of our own names with the file that the profile is for."""
    read = {*map(column_name, column_map.titles)}
    is_whole = column_map.tables.keys() == column_map.profile.tables.keys() - {"time"}
    return not read <= ours or (
        is_whole and (ours - {MARKER} <= read or not column_map.profile.time.offset_s)
    )


def _clock_fault(profile: ColumnProfile, header: Header, recording: Recording) -> InputError | None:
    time, name = profile.tables["time"], str(recording.path)
    if not profile.time.signal:
        return time.fault("", f'names no column of {name}. Add signal = "Column".')
    for key, column in (("signal", profile.time.signal), ("end", profile.time.end)):
        if column and not title_of(column, header.titles):
            return lacks(time, key, column, header.titles, name)
    return None
