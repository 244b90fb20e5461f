"""Reads profile files, lays them over one another, and remembers which line said what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from lanerisk.errors import InputError
from lanerisk.inputs.profile.schema import TABLES, Origin, Preamble
from lanerisk.inputs.profile.toml_file import parse_toml
from lanerisk.inputs.text import did_you_mean, read_text

SHIPPED = Path(str(files("lanerisk_dbc")))
LARGEST_PROFILE_MB = 1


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
        known = ["car", "time", "marker", *TABLES]
        for table in self.tables.keys() - known:
            remedy = did_you_mean(table, known) or f" Use {', '.join(known)}."
            raise InputError(f"{self.place(table)}: there is no table [{table}].{remedy}")
        if "time" in self.tables and self.origin:
            key = next(iter(self.origin))
            raise InputError(
                f"{self.place('', key)}: `{key}` is for CAN, and [time] for named columns. "
                "Keep them in two profiles, each with its own --vehicle."
            )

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

    def amended(self, keys: dict[str, Any], file: ProfileFile) -> Table:
        """`when` changes state by state."""
        if isinstance(keys.get("when"), dict) and isinstance(self.keys.get("when"), dict):
            keys = keys | {"when": self.keys["when"] | keys["when"]}
        return Table(self.name, self.keys | keys, [*self.files, file])

    def file_of(self, key: str) -> ProfileFile:
        return next(
            (file for file in self.files[::-1] if key in file.tables.get(self.name, ())), self.files[-1]
        )

    def place(self, key: str = "") -> str:
        return self.file_of(key).place(self.name, key)

    def fault(self, key: str, cause_and_remedy: str) -> InputError:
        table = f" [{self.name}]" if self.name else ""
        return InputError(f"{self.place(key)}:{table} {cause_and_remedy}")

    def as_a[Shape: msgspec.Struct](self, shape: type[Shape]) -> Shape:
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


def combine(profile_files: Sequence[ProfileFile]) -> list[dict[str, Table]]:
    """The tables of the car's buses, and then those of each profile that has a [time] table.

    A later table that names a signal replaces an earlier one. One that names none amends it.
    """
    groups: list[dict[str, Table]] = [{}]
    for file in profile_files:
        own = {name: keys for name, keys in file.tables.items() if name != "car"}
        if "time" in own and not _amends(own, groups[-1]):
            groups.append({})
        for name, keys in file.tables.items():
            if name == "car":
                tables = groups[0]
            elif "time" in own:
                tables = groups[-1]
            else:
                mapped = [] if file.origin else groups[:0:-1]
                tables = next((group for group in mapped if _amends({name: keys}, group)), groups[0])
            if name in tables and not ("signal" in keys or ("when" in keys and "time" not in tables)):
                tables[name] = tables[name].amended(keys, file)
                continue
            tables[name] = Table(name, keys if name == "car" else file.origin | keys, [file])
            for rival in _rivals(name, tables):
                if rival in file.tables:
                    raise tables[name].fault("", f"and [{rival}] give the same marking. Keep one of them.")
                del tables[rival]
    return groups


def shipped_profiles() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def _amends(later: dict[str, dict[str, Any]], tables: dict[str, Table]) -> bool:
    """Among named columns `when` amends too, since each user has zones of their own for a shipped profile."""
    return all(name in tables and "signal" not in keys for name, keys in later.items())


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
