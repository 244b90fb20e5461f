"""A vehicle profile: how a car's signals become our quantities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lanerisk.inputs.profile.catalogue import Catalogue
from lanerisk.inputs.profile.profile_file import ProfileFile, Table, combine
from lanerisk.inputs.profile.rules import Rule, RuleBuilder, SignalSource
from lanerisk.inputs.profile.schema import TABLES, Car
from lanerisk.samples import Quantity
from lanerisk.vehicle import Vehicle


@dataclass(frozen=True)
class Profile:
    vehicle: Vehicle
    rules: dict[Quantity, Rule]
    sources: list[SignalSource]
    files: list[ProfileFile]
    tables: dict[str, Table]

    def table_of(self, quantity: Quantity) -> Table | None:
        names = (name for name, kind in TABLES.items() if quantity in kind.quantities)
        return next((self.tables[name] for name in names if name in self.tables), None)


def load_profile(vehicles: Sequence[str], dbcs: Sequence[Path] = ()) -> Profile:
    """Combines shipped profiles and files. Where two give the same quantity, the later one wins."""
    files = [ProfileFile(str(vehicle)) for vehicle in vehicles or ["reference"]]
    tables = combine(files)
    catalogue = Catalogue(dbcs)
    sources: list[SignalSource] = []
    builders = {
        name: RuleBuilder(table, catalogue, sources) for name, table in tables.items() if name != "car"
    }
    rules = _by_quantity({name: builder.build() for name, builder in builders.items()}, tables)
    catalogue.require_all_used()

    entries = {quantity: builders[name].entry for name in builders for quantity in TABLES[name].quantities}
    car = _car(tables.get("car"))
    vehicle = Vehicle(
        width_m=car.width_m,
        steering_gain_1pm=1 / (car.wheelbase_m * car.steering_ratio)
        if car.wheelbase_m and car.steering_ratio
        else None,
        delay_s={quantity: entry.delay_s for quantity, entry in entries.items() if entry.delay_s},
        sent_on_change=frozenset(quantity for quantity, entry in entries.items() if entry.sent_on_change),
    )
    return Profile(vehicle, rules, sources, files, tables)


def _by_quantity(built: dict[str, Rule], tables: dict[str, Table]) -> dict[Quantity, Rule]:
    rules = {quantity: rule for name, rule in built.items() for quantity in TABLES[name].quantities}
    if offset := built.get("lane_offset"):
        if "lane_width" not in built:
            raise tables["lane_offset"].fault("", "places no marking by itself. Add a [lane_width] table.")
        centre, width = offset.formula * -1, built["lane_width"].formula
        rules[Quantity.LEFT_LINE_M] = replace(offset, formula=centre + width * 0.5)
        rules[Quantity.RIGHT_LINE_M] = replace(offset, formula=centre + width * -0.5)
    return dict(sorted(rules.items()))


def _car(table: Table | None) -> Car:
    if table is None:
        return Car()
    car = table.as_a(Car)
    if (car.wheelbase_m is None) != (car.steering_ratio is None):
        raise table.fault("", "needs wheelbase_m and steering_ratio together. Give both or neither.")
    return car
