"""A table as Apache Parquet, through pyarrow, a row group at a time."""

from pathlib import Path
from typing import Any, BinaryIO

from lanerisk.errors import InputError
from lanerisk.outputs.columns import Table

LIBRARY, START = "pyarrow", rb"PAR1"

_SIGNATURE = b"lanerisk"


def write(table: Table, file: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {float: pa.float64(), int: pa.int64(), bool: pa.bool_(), str: pa.string()}
    types |= {list[float]: pa.list_(pa.float64()), list[str]: pa.list_(pa.string())}
    schema = pa.schema(
        pa.field(name, types[kind], metadata={"unit": unit, "description": meaning})
        for name, kind, unit, meaning, _ in table.columns
    )
    if twice := [name for name in schema.names if schema.names.count(name) > 1]:
        raise InputError(f"Parquet cannot hold two columns called {twice[0]}. Rename one.")
    count = 0
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in table.batches:
            writer.write_batch(pa.record_batch(list(zip(*rows, strict=True)), schema))
            count += len(rows)
        writer.add_key_value_metadata({_SIGNATURE: _signature(table.name, count, schema)})


def is_ours(path: Path, name: str) -> bool:
    """The signature holds the table's shape, since pyarrow copies it into a table that a user has changed."""
    try:
        import pyarrow.parquet as pq

        with path.open("rb") as file:
            footer = pq.read_metadata(file)
    except ImportError, ValueError:
        return False
    expected = _signature(name, footer.num_rows, footer.schema.to_arrow_schema())
    return (footer.metadata or {}).get(_SIGNATURE) == expected


def _signature(name: str, rows: int, schema: Any) -> bytes:
    return f"{name}: {rows} rows, {len(schema)} columns".encode()
