"""Reads profile files, lays them over one another, and remembers which line said what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lanerisk.errors import InputError
from lanerisk.inputs.profile.schema import TABLES, Origin, Preamble
from lanerisk.inputs.profile.toml_file import parse_toml
from lanerisk.inputs.text import did_you_mean, read_text

SHIPPED = Path(str(files("lanerisk_dbc")))
LARGEST_PROFILE_MB = 1

Shape = TypeVar("Shape", bound=msgspec.Struct)


class ProfileFile:
    def __init__(self, name: str) -> None:
        self.path = _locate(name)
        self.is_shipped = self.path.parent == SHIPPED
        self.name = f"the {self.path.stem} profile" if self.is_shipped else str(self.path)
        self.text = read_text(self.path, LARGEST_PROFILE_MB)
        content = parse_toml(self.text, self.path)
        self.tables = {key: value for key, value in content.items() if isinstance(value, dict)}
        top = {key: value for key, value in content.items() if key not in self.tables}
        self.preamble = Table("", top, [self]).as_a(Preamble)
        self.origin = {key: top[key] for key in Origin.__struct_fields__ if key in top}
        for table in self.tables.keys() - {*TABLES, "car"}:
            remedy = did_you_mean(table, TABLES) or f" Use car, {', '.join(TABLES)}."
            raise InputError(f"{self.place(table)}: there is no table [{table}].{remedy}")

    def place(self, table: str, key: str = "") -> str:
        """The file and line of a key, or else of its table."""
        current, found = "", None
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := re.match(r"\s*\[+\s*(\w+)[\w.\s]*\]+\s*(#|$)", line):
                current = header[1]
            if current == table and key and re.match(rf"\s*{re.escape(key)}\s*[=.]", line):
                return f"{self.name}, line {number}"
            if current == table and header:
                found = found or number
        return f"{self.name}, line {found}" if found else self.name


@dataclass
class Table:
    name: str
    keys: dict[str, Any]
    files: list[ProfileFile]
    """The file that named its signal, then those that amended it."""

    def file_of(self, key: str) -> ProfileFile:
        return next(
            (file for file in self.files[::-1] if key in file.tables.get(self.name, ())), self.files[-1]
        )

    def place(self, key: str = "") -> str:
        return self.file_of(key).place(self.name, key)

    def fault(self, key: str, cause_and_remedy: str) -> InputError:
        table = f" [{self.name}]" if self.name else ""
        return InputError(f"{self.place(key)}:{table} {cause_and_remedy}")

    def as_a(self, shape: type[Shape]) -> Shape:
        known = shape.__struct_fields__
        for key in self.keys.keys() - known:
            remedy = did_you_mean(key, known) or f" Use {', '.join(known)}."
            raise self.fault(key, f"there is no key `{key}` here.{remedy}")
        try:
            return msgspec.convert(self.keys, shape)
        except msgspec.ValidationError as error:
            cause, _, path = str(error).partition(" - at `$.")
            key = re.split(r"\W", path)[0]
            raise self.fault(key, f"`{key}` cannot be {self.keys.get(key)!r}. {cause}.") from error


def combine(profile_files: Sequence[ProfileFile]) -> dict[str, Table]:
    """A later table that names a signal replaces an earlier one. One that names none amends it."""
    tables: dict[str, Table] = {}
    for file in profile_files:
        for name, keys in file.tables.items():
            if name in tables and not _names_a_signal(keys):
                tables[name] = Table(name, tables[name].keys | keys, [*tables[name].files, file])
                continue
            tables[name] = Table(name, keys if name == "car" else file.origin | keys, [file])
            for rival in _rivals(name, tables):
                if rival in file.tables:
                    raise tables[name].fault("", f"and [{rival}] give the same marking. Keep one of them.")
                del tables[rival]
    return tables


def shipped_profiles() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def _names_a_signal(keys: dict[str, Any]) -> bool:
    return "signal" in keys or "when" in keys


def _rivals(name: str, tables: dict[str, Table]) -> list[str]:
    """Other tables that give one of the same quantities."""
    given = {table: set(kind.quantities) for table, kind in TABLES.items()}
    return [other for other in tables if other != name and given.get(other, set()) & given.get(name, set())]


def _locate(name: str) -> Path:
    shipped = shipped_profiles()
    if name in shipped:
        return SHIPPED / f"{name}.toml"
    if not Path(name).exists():
        raise InputError(
            f"There is no vehicle profile {name}. Give a TOML file or one of {', '.join(shipped)}."
            + did_you_mean(name, shipped)
        )
    return Path(name)
