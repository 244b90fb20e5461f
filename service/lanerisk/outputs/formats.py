"""Chooses a table's format by the suffix of its name, and writes it under the guard on output files."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.logs.formats import start_of_measurement
from lanerisk.outputs import mcap, mf4, parquet
from lanerisk.outputs.columns import Row, Table
from lanerisk.outputs.csv_rows import write_rows
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import FORECASTS, RISKS, SIGNAL_TABLE, Kind
from lanerisk.outputs.suffixes import Format

_WRITERS = {Format.PARQUET: parquet, Format.MF4: mf4, Format.MCAP: mcap}
_CSV_KINDS = {"risk": RISKS, "signals": SIGNAL_TABLE, "forecasts": FORECASTS}
_OTHER_FORMATS = """
    7z arrow asc avro bag blf bz2 db db3 dta duckdb feather h5 hdf hdf5 htm html json jsonl lz4 mat mdf mdf4
    mf4z nc ndjson npy npz ods orc parq pdf pickle pkl png pq rdata rds sav sqlite sqlite3 svg tar tdms tgz
    trc tsv xdf xls xlsb xlsm xlsx xml xz yaml yml zarr zip zst
""".split()  # noqa: SIM905
_BATCH_ROWS = 16_384


def format_of(path: Path | None) -> Format:
    """Standard output, and a name that promises no other format, get CSV."""
    name = path.name.lower() if path else ""
    suffix = Path(name.removesuffix(".gz")).suffix[1:]
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{path}: there is no writer for .{suffix}. Use .csv, .parquet, .mf4 or .mcap.")
    if suffix not in _WRITERS:
        return Format.CSV
    if name.endswith(".gz"):
        raise InputError(f"{path}: a .{suffix} file is packed already. Leave out .gz.")
    if not find_spec(_WRITERS[Format(suffix)].LIBRARY):
        raise InputError(f"Writing .{suffix} needs the extra `{suffix}`: pip install 'lanerisk[{suffix}]'")
    return Format(suffix)


def kind_of(name: str, format: Format) -> Kind:
    """How a table of this name shows that we wrote it."""
    if format is Format.CSV:
        return _CSV_KINDS[name]
    writer = _WRITERS[format]
    title = f"{_CSV_KINDS[name].name} as lanerisk wrote it"
    return Kind(title, re.compile(writer.START, re.DOTALL).match, partial(writer.is_ours, name=name))


def is_binary_result(path: Path) -> bool:
    suffix = path.suffix.lower()[1:]
    return suffix in _WRITERS and any(kind_of(name, Format(suffix)).is_in(path) for name in _CSV_KINDS)


def save_table(table: Table, path: Path | None, outputs: Outputs) -> None:
    """None is standard output. As CSV it writes only codes and numbers, so no text of a user's."""
    format = format_of(path)
    if path is None or format is Format.CSV:
        with outputs.text(path, kind_of(table.name, format)) as text:
            write_rows(table, text)
        return
    with outputs.binary(path, kind_of(table.name, format)) as file:
        start_s = start_of_measurement(outputs.recordings) if format is Format.MF4 else None
        _WRITERS[format].write(table._replace(batches=_even(table.batches), start_s=start_s), file)


def _even(batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
    rows = chain.from_iterable(batches)
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield batch
