"""Finds the signal that a profile names, among its own databases and those given with --dbc."""

import functools
from collections.abc import Sequence
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.frames import id_text
from lanerisk.inputs.profile.database import Database
from lanerisk.inputs.profile.profile_file import SHIPPED, Table
from lanerisk.inputs.profile.schema import listed
from lanerisk.inputs.profile.signals import Signal
from lanerisk.inputs.text import did_you_mean


class ForeignDbcError(InputError):
    """A DBC that was given describes another car than the profile does."""


class Catalogue:
    def __init__(self, given: Sequence[Path]) -> None:
        self._load = functools.cache(Database)
        self._given = [self._load(path) for path in dict.fromkeys(given)]
        self._found: list[tuple[Table, Database, Signal]] = []

    def find(self, name: str, table: Table, key: str) -> Signal:
        """Looks in the given files that the table names, then in the other given files, then in its own."""
        wanted = listed(table.keys.get("dbc", []))
        named = [dbc for dbc in self._given if dbc.path.name in {Path(file).name for file in wanted}]
        others = [dbc for dbc in self._given if dbc not in named]
        own = [self._load(path) for file in wanted if (path := _beside(file, table))]
        for dbcs in (named, others, own):
            found = [(dbc, signal) for dbc in dbcs for signal in dbc.find(name)]
            if len(found) == 1:
                self._found.append((table, *found[0]))
                return found[0][1]
            if found:
                choices = " and ".join(
                    f"{signal} ({id_text(signal.key)}) of {dbc.path.name}" for dbc, signal in found[:4]
                )
                raise table.fault(key, f"{name} could be {choices}. Name its message or ID, or set `dbc`.")
        raise table.fault(key, _why_missing(name, wanted, [*named, *own], others))

    def require_all_used(self) -> None:
        """A DBC that goes unused usually means that the car's frames would be read as another car's."""
        for dbc in self._given:
            users = {table.files[0] for table, source, _ in self._found if source is dbc}
            if not users:
                raise ForeignDbcError(
                    f"The vehicle profile uses no signal of {dbc.path}. Choose the car's profile with "
                    f"--vehicle; `lanerisk check --dbc {dbc.path}` drafts one."
                )
            # One signal's name can match by chance, and leave the rest to be read from the wrong messages.
            for table, source, signal in self._found:
                if table.files[0] not in users or source in self._given:
                    continue
                if (others := dbc.messages_at(signal.key)) and signal.message not in others:
                    raise ForeignDbcError(
                        f"{table.place('signal')}: {signal} would be read from {id_text(signal.key)}, which "
                        f"{dbc.path} calls {others[0]}. Choose the car's profile with --vehicle."
                    )


def _beside(file: str, table: Table) -> Path | None:
    folders = (table.file_of("dbc").path.parent, table.files[0].path.parent, SHIPPED)
    return next((folder / file for folder in folders if (folder / file).is_file()), None)


def _why_missing(name: str, wanted: list[str], present: list[Database], others: list[Database]) -> str:
    searched = [*present, *others]
    near = did_you_mean(
        name,
        (
            ".".join(str(signal).split(".")[-1 - name.count(".") :])
            for dbc in searched
            for signal in dbc.signals
        ),
    )
    if present or near:
        remedy = near or " `lanerisk check --dbc FILE` lists likely signals."
        return f"{name} is not in {' or '.join(dbc.path.name for dbc in searched)}.{remedy}"
    if wanted:
        return f"{name} needs {' or '.join(wanted)}. Give that file with --dbc."
    return f"{name} needs a database that defines it. Give that file with --dbc, or for a column add [time]."
