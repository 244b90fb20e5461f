"""Most tables are written by programs. Their cells are cut out in bulk, far faster than row by row.

Whatever is not that plain is left to `csv_reader`, which also words every complaint.
"""

import string
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.inputs.csv_reader import Header

_IN_CELLS = (string.ascii_letters + string.digits + "+-.,_").encode()


class Cells(NamedTuple):
    """Those that are not empty, row by row."""

    texts: NDArray[np.object_]
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    row_count: int


def plain_cells(lines: bytes, header: Header) -> Cells | None:
    """None unless each line is as wide as the header, with no quote, space or note. The last ends in LF."""
    delimiter, width = header.delimiter.encode(), len(header.names)
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n")
    if lines.translate(None, _IN_CELLS + delimiter + b"\n"):
        return None
    text = np.frombuffer(lines, np.uint8)
    ends_line = text == ord("\n")
    ends = np.flatnonzero(ends_line | (text == ord(delimiter)))
    count = int(np.count_nonzero(ends_line))
    if len(ends) != count * width or not ends_line[ends[width - 1 :: width]].all():
        return None
    texts = lines.replace(delimiter, b" ").decode().split()
    rows, columns = np.divmod(np.flatnonzero(np.diff(ends, prepend=-1) > 1), width)
    return Cells(np.fromiter(texts, object, len(texts)), rows, columns, count)
