"""CSV files that are read whole, as a person typed them or a spreadsheet saved them."""

import csv
import io
import re
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.inputs.text import read_text

LARGEST_TABLE_MB = 100

_COMMENT = re.compile("#(?![A-Z]{2}|N/A)")  # a spreadsheet's #N/A or #REF! is a value


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Each row that is neither empty nor a comment, with its line number."""
    text = read_text(path, LARGEST_TABLE_MB).replace("−", "-")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
    # A decimal comma can be as common as the delimiter, but is not on every line.
    lines = text.split("\n", 50)[:50]
    delimiter = max(";\t|,", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Look for an unclosed quote.") from error
    return [(line, cells) for line, cells in rows if any(cells) and not _COMMENT.match(cells[0])]
