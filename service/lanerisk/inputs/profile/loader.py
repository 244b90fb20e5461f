"""A vehicle profile: how a car's signals become our quantities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lanerisk.inputs.profile.catalogue import Catalogue
from lanerisk.inputs.profile.column_profile import ColumnProfile
from lanerisk.inputs.profile.profile_file import ProfileFile, Table, combine
from lanerisk.inputs.profile.rules import Rule, RuleBuilder, SignalSource, by_quantity, entry_of
from lanerisk.inputs.profile.schema import TABLES, Car
from lanerisk.samples import Quantity
from lanerisk.vehicle import Vehicle

_TIMING_KEYS = {"delay_s", "sent_on_change"}


@dataclass(frozen=True)
class Profile:
    vehicle: Vehicle
    rules: dict[Quantity, Rule]
    sources: list[SignalSource]
    files: list[ProfileFile]
    tables: dict[str, Table]
    """Like `rules` and `sources`, of the car's buses."""
    mapped: list[ColumnProfile]

    def table_of(self, quantity: Quantity) -> Table | None:
        giver = self._giver(quantity)
        names = (name for name, kind in TABLES.items() if quantity in kind.quantities)
        return next((giver.tables[name] for name in names if name in giver.tables), None)

    def rule_of(self, quantity: Quantity) -> Rule | None:
        return self._giver(quantity).rules.get(quantity)

    def _giver(self, quantity: Quantity) -> Profile | ColumnProfile:
        return next((one for one in self.mapped[::-1] if quantity in one.quantities), self)


def load_profile(vehicles: Sequence[str], dbcs: Sequence[Path] = ()) -> Profile:
    """Combines shipped profiles and files. Where two give the same quantity, the later one wins."""
    files = [ProfileFile(str(vehicle)) for vehicle in vehicles or ["reference"]]
    tables, *groups = combine(files)
    if "marker" in tables:
        raise tables["marker"].fault("", "reads a named column. Add a [time] table to its file.")
    catalogue = Catalogue(dbcs)
    sources: list[SignalSource] = []
    built = {
        name: RuleBuilder(table, catalogue, sources).build()
        for name, table in tables.items()
        if name != "car" and not _is_pushed(table)
    }
    rules, mapped = by_quantity(built, tables), [ColumnProfile(group) for group in groups]
    catalogue.require_all_used()

    entries = {
        quantity: entry
        for group in (tables, *groups)
        for name, table in group.items()
        if name in TABLES and not (entry := entry_of(table)).clock_only
        for quantity in TABLES[name].quantities
    }
    car = _car(tables.get("car"))
    vehicle = Vehicle(
        width_m=car.width_m,
        steering_gain_1pm=1 / (car.wheelbase_m * car.steering_ratio)
        if car.wheelbase_m and car.steering_ratio
        else None,
        delay_s={quantity: entry.delay_s for quantity, entry in entries.items() if entry.delay_s},
        sent_on_change=frozenset(quantity for quantity, entry in entries.items() if entry.sent_on_change),
    )
    return Profile(vehicle, rules, sources, files, tables, mapped)


def _is_pushed(table: Table) -> bool:
    """It gives only the timing of a sensor whose samples come under our own names."""
    if table.keys.get("clock_only"):
        raise table.fault("clock_only", "is on the car's clock. `clock_only` needs a profile with [time].")
    keys = table.keys.keys() - table.files[0].origin.keys()
    return bool(keys) and keys <= _TIMING_KEYS


def _car(table: Table | None) -> Car:
    if table is None:
        return Car()
    car = table.as_a(Car)
    if (car.wheelbase_m is None) != (car.steering_ratio is None):
        raise table.fault("", "needs wheelbase_m and steering_ratio together. Give both or neither.")
    return car
