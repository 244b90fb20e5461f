"""A profile with a [time] table: it reads whichever table, MF4 file or stream has its names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from lanerisk.errors import InputError
from lanerisk.inputs.csv_reader import column_name
from lanerisk.inputs.profile.columns import Column, ColumnRuleBuilder
from lanerisk.inputs.profile.profile_file import Table
from lanerisk.inputs.profile.rules import Rule, SignalSource, by_quantity, entry_of
from lanerisk.inputs.profile.schema import TABLES, MarkerColumn, Origin, Time
from lanerisk.inputs.profile.units import unit_in_title, units_of
from lanerisk.inputs.text import did_you_mean
from lanerisk.samples import Quantity

_LANE_BY_CENTRE = {"lane_offset", "lane_width"}


@dataclass(frozen=True)
class ColumnMap:
    """The tables of a profile whose columns one source has. Each column has that source's title."""

    profile: ColumnProfile
    tables: dict[str, Table]
    rules: dict[Quantity, Rule]
    sources: list[SignalSource]
    marker: str | None

    @property
    def titles(self) -> list[str]:
        return [*(source.signal.name for source in self.sources), *filter(None, [self.marker])]


class ColumnProfile:
    def __init__(self, tables: dict[str, Table]) -> None:
        self.tables, self.name = tables, tables["time"].files[0].name
        self.time = tables["time"].as_a(Time)
        self._readers = {name: table for name, table in tables.items() if name != "time"}
        for name, table in self._readers.items():
            for key in table.keys.keys() & Origin.__struct_fields__:
                raise table.fault(key, f"reads named columns, and `{key}` is for CAN. Remove it.")
            if self.time.end and name in TABLES and not TABLES[name].codes:
                raise table.fault("", "is a measurement. Rows with an `end` can give only states.")
        if not self._readers:
            raise tables["time"].fault("", "stands alone. Add a table such as [gaze].")
        self.whole = self._map(self._readers, finder := _Finder(None))
        """As if a source had every column, in SI units."""
        self.rules = self.whole.rules
        self.spellings = [
            spelling
            for name in filter(None, [self.time.signal, self.time.end, *finder.keys])
            for spelling in _spellings(name)
        ]
        """Of every column that it may read."""
        names = (name for name in tables if name in TABLES and not entry_of(tables[name]).clock_only)
        self.quantities = {quantity for name in names for quantity in TABLES[name].quantities}
        """Those that it gives to the monitor."""

    def map_to(self, units: Mapping[str, str]) -> ColumnMap | None:
        """`units` has a source's titles, each with its unit if the source says one."""
        tables = {name: _fitted(table, units) for name, table in self._readers.items()}
        tables = {name: table for name, table in tables.items() if not _lacking(table, units)}
        if not tables.keys() >= _LANE_BY_CENTRE:
            tables = {name: table for name, table in tables.items() if name not in _LANE_BY_CENTRE}
        return self._map(tables, _Finder(units)) if tables else None

    def unread(self, maps: Collection[ColumnMap], titles: Collection[str], source: str) -> InputError | None:
        """The fault of the first table that none of these maps reads, if a source has only these titles."""
        for name, table in self._readers.items():
            if not any(name in one.tables for one in maps):
                for column, key in _lacking(_fitted(table, titles), titles).items():
                    return lacks(table, key, column, titles, source)
        return None

    def _map(self, tables: dict[str, Table], finder: _Finder) -> ColumnMap:
        sources: list[SignalSource] = []
        built = {
            name: ColumnRuleBuilder(table, finder, sources).build()
            for name, table in tables.items()
            if name in TABLES
        }
        marker = tables.get("marker")
        title = finder.find(marker.as_a(MarkerColumn).signal, marker, "signal").name if marker else None
        return ColumnMap(self, tables, by_quantity(built, tables), sources, title)


def title_of(name: str, titles: Collection[str]) -> str | None:
    """The first of the name's alternatives that is there, exactly or else as `column_name` spells it."""
    for spelling in _spellings(name):
        if spelling in titles:
            return spelling
        plain = column_name(spelling)
        if title := next((title for title in titles if column_name(title) == plain), None):
            return title
    return None


def lacks(table: Table, key: str, name: str, titles: Collection[str], source: str) -> InputError:
    some = ", ".join(list(titles)[:12]) + ", ..." * (len(titles) > 12)
    remedy = did_you_mean(name.split("|")[0].strip(), titles) or f" It has {some}."
    return table.fault(key, f"reads {name}, which is not in {source}.{remedy}")


def _lacking(table: Table, titles: Collection[str]) -> dict[str, str]:
    """The columns that the table names and the source has not, each with the key that names it."""
    finder = _Finder(None)
    if table.name in TABLES:
        ColumnRuleBuilder(table, finder, []).build()
    else:
        finder.find(table.keys["signal"], table, "signal")
    return {name: key for name, key in finder.keys.items() if title_of(name, titles) is None}


def _fitted(table: Table, titles: Collection[str]) -> Table:
    """Without each `optional` state that needs a column which the source has not."""
    for state in table.keys.get("optional", ()):
        when = {other: tests for other, tests in table.keys.get("when", {}).items() if other != state}
        without = replace(table, keys=table.keys | {"when": when})
        table = without if len(_lacking(without, titles)) < len(_lacking(table, titles)) else table
    return table


def _spellings(name: str) -> list[str]:
    return list(dict.fromkeys([name, *map(str.strip, name.split("|"))]))


class _Finder:
    def __init__(self, units: Mapping[str, str] | None) -> None:
        """Without `units` no source is at hand, and every unit is taken to be SI."""
        self._units = units
        self._columns: dict[str, Column] = {}
        self.keys: dict[str, str] = {}

    def find(self, name: str, table: Table, key: str) -> Column:
        self.keys.setdefault(name, key)
        units = self._units or {}
        title = title_of(name, units) or name
        if title not in self._columns:
            self._columns[title] = Column(title, units.get(title) or unit_in_title(title))
        if self._units is None and table.name in TABLES and (dimension := TABLES[table.name].dimension):
            self._columns[title].unit = next(iter(units_of(dimension)))
        return self._columns[title]
