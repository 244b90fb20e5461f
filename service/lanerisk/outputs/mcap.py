"""A table as MCAP: one topic of JSON messages, with a JSON Schema."""

from pathlib import Path
from typing import Any, BinaryIO, get_args

import msgspec

from lanerisk.errors import InputError
from lanerisk.outputs.columns import Column, Table

LIBRARY, START = "mcap", rb"\x89MCAP0\r\n"

_TYPES = {float: "number", int: "integer", bool: "boolean", str: "string"}
_HEADER_BYTES = 256


def write(table: Table, file: BinaryIO) -> None:
    from mcap.writer import Writer

    names, encode = [column.name for column in table.columns], msgspec.json.Encoder().encode
    writer = Writer(file)
    writer.start(library=_library(table.name))
    schema = writer.register_schema(f"lanerisk.{table.name.title()}", "jsonschema", encode(_schema(table)))
    channel = writer.register_channel(f"/lanerisk/{table.name}", "json", schema)
    for rows in table.batches:
        for row in rows:
            message = dict(zip(names, row, strict=True))
            if table.is_sparse:
                message = {name: value for name, value in message.items() if value is not None}
            if (time_s := message["time_s"]) < 0:
                raise InputError(f"MCAP has no times before 0, such as {time_s} s. Use .parquet or .mf4.")
            time_ns = round(time_s * 1e6) * 1000  # a float holds Unix time to a microsecond
            writer.add_message(channel, time_ns, encode(message), time_ns, message.get("seq", 0) % (1 << 32))
    writer.finish()


def is_ours(path: Path, name: str) -> bool:
    with path.open("rb") as file:
        return _library(name).encode() in file.read(_HEADER_BYTES)


def _library(name: str) -> str:
    return f"lanerisk ({name})"


def _schema(table: Table) -> dict[str, Any]:
    """Foxglove's parser refuses a list of types, which is how JSON Schema allows null.

    So each field has its plain type, for Foxglove, beside a `$ref`, which alone counts in draft 7.
    """
    fields = {column.name: _field(column) for column in table.columns}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"lanerisk.{table.name.title()}",
        "type": "object",
        "properties": {name: field | {"$ref": f"#/definitions/{name}"} for name, field in fields.items()},
        "definitions": {name: field | {"type": [field["type"], "null"]} for name, field in fields.items()},
    }


def _field(column: Column) -> dict[str, Any]:
    unit = f" [{column.unit}]" if column.unit else ""
    about = {"description": column.meaning + unit} | ({"unit": column.unit} if unit else {})
    if items := get_args(column.type):
        return {"type": "array", "items": {"type": _TYPES[items[0]]}} | about
    return {"type": _TYPES[column.type]} | about
