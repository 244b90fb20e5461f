"""A table of codes and numbers as CSV, with lists joined by semicolons."""

from typing import TextIO, get_args

import msgspec

from lanerisk.outputs.columns import Table

_SEMICOLONS = bytes.maketrans(b",", b";")


def write_rows(table: Table, file: TextIO) -> None:
    # JSON prints numbers ten times faster than the csv module. Every text is a code that needs no quotes.
    encoder = msgspec.json.Encoder()
    lists = [place for place, column in enumerate(table.columns) if get_args(column.type)]
    file.write(",".join(column.name for column in table.columns) + "\n")
    for rows in table.batches:
        for place in lists:
            cells = (
                encoder.encode_lines([row[place] for row in rows]).translate(_SEMICOLONS, b'"').splitlines()
            )
            for row, cell in zip(rows, map(msgspec.Raw, cells), strict=True):
                row[place] = cell
        lines = encoder.encode_lines(rows).replace(b"null", b"")
        file.write(lines.translate(None, b'[]"').replace(b"true", b"1").replace(b"false", b"0").decode())
