"""Risks as CSV: the message's fields, with lists joined by semicolons and the path left out."""

from collections.abc import Iterable
from operator import attrgetter
from typing import TextIO

import msgspec

from lanerisk.monitor.risk import Risk

COLUMNS = tuple(field for field in Risk.__struct_fields__ if field != "path")

_cells = attrgetter(*COLUMNS)
_LISTS = [COLUMNS.index(name) for name in ("reasons", "p_by_second")]


def write_risks(batches: Iterable[list[Risk]], file: TextIO) -> None:
    # JSON prints numbers ten times faster than the csv module. Every text is a code that needs no quotes.
    encoder = msgspec.json.Encoder()
    file.write(",".join(COLUMNS) + "\n")
    for risks in batches:
        rows = [list(_cells(risk)) for risk in risks]
        for row in rows:
            for column in _LISTS:
                row[column] = encoder.encode(row[column]).decode().replace(",", ";").replace('"', "")
        lines = encoder.encode_lines(rows).replace(b"null", b"")
        file.write(lines.translate(None, b'[]"').replace(b"true", b"1").replace(b"false", b"0").decode())
