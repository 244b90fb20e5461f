"""A signal table with types and units, for the formats that have them."""

from collections.abc import Iterable

from lanerisk.inputs.profile.values import COLUMNS, STATE_WORDS, TIME, format_value
from lanerisk.inputs.tables import table_rows
from lanerisk.outputs.columns import Column, Table, unit_of
from lanerisk.samples import Quantity, Samples


def signal_table(batches: Iterable[Samples]) -> Table:
    """A switch is 0 or 1 as a float, which can also be NaN. An invalid state is the text `nan`."""
    columns = [Column(TIME, float, "s", "When the sample arrived, on the log's clock")]
    for name, quantity in COLUMNS.items():
        words = STATE_WORDS.get(quantity, ())
        columns.append(Column(name, str if words else float, unit_of(name), "", words))
    return Table("signals", columns, table_rows(batches, float, _cell, None), is_sparse=True)


def _cell(quantity: Quantity, value: float) -> float | str | None:
    return format_value(quantity, value) if quantity in STATE_WORDS else value
