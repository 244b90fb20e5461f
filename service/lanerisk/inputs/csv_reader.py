"""The one reader of CSV as a person typed it or a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lanerisk.errors import InputError
from lanerisk.inputs.text import read_text

LARGEST_TABLE_MB = 100
HEAD_CHARACTERS = 65_536
STRAY_QUOTE = "a quote opens here and runs on over other rows. Close it, or remove it."

_DELIMITERS = ";\t|,"  # the comma loses a tie, since it also marks decimals
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]{3,}[!?]|#N/A|###+")
_THOUSANDS = re.compile(r"[-−]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-−]?\d{1,3}(?P<mark>[.,'’\s])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


class Header(NamedTuple):
    line: int
    """0 if no line names a known column."""
    delimiter: str
    titles: list[str]
    names: list[str]
    """The titles as `column_name` spells them."""


class Sheet(NamedTuple):
    header: Header
    rows: dict[int, list[str]]
    """By their line."""


def column_name(title: str) -> str:
    """`Time (s)` is `time_s`."""
    return re.sub(r"""[-\s_()\[\]"'\ufeff]+""", "_", title.lower()).lstrip("#_").rstrip("_")


def find_header(head: str, known: Collection[str]) -> Header:
    """The first of the lines that name the most known columns. Titles and notes may stand above it.

    The delimiter is the one that cuts that line, or else the last, into the most cells.
    """
    lines = head.rstrip().split("\n")
    stems = re.compile("|".join(re.escape(name.split("_")[0]) for name in known))
    headers = (header_of(line, number) for number, line in enumerate(lines, 1) if stems.search(line.lower()))
    return max(
        (header for header in headers if any(name in known for name in header.names)),
        key=lambda header: sum(name in header.names for name in known),
        default=Header(0, header_of(lines[-1], 0).delimiter, [], []),
    )


def data_rows(
    lines: Iterable[str], header: Header, path: Path, measured: Collection[str] = (), after: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each row under the header with its line number, without empty rows, notes and repeats of the header.

    `measured` are the columns that never hold free text. They tell a note from a row that begins with #.
    With `after`, the lines are those that follow this line of the file.
    """
    lines, before = islice(lines, 0 if after else header.line, None), after or header.line
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    width, end = len(header.names), before
    longest_title = max(header.titles, key=len, default="\0")
    try:
        for row in reader:
            line, end, text = end + 1, before + reader.line_num, "".join(row)
            if "\n" in text and _swallows_rows(row, header):
                raise InputError(f"{path}, line {line}: {STRAY_QUOTE}")
            if not (text := text.strip()) or (text[0] == "#" and _is_note(row, header, measured)):
                continue
            if longest_title in text and [*map(column_name, row)] == header.names:
                continue
            if measured and len(row) > width and "\0" not in text and "".join(row[width:]).strip():
                raise InputError(
                    f"{path}, line {line}: this row has {len(row)} cells and the header {width}. "
                    "If commas mark decimals, save it with semicolons."
                )
            yield line, row
    except csv.Error as error:  # a cell of over 128 kB
        raise InputError(f"{path}, line {end + 1}: {STRAY_QUOTE}") from error


def read_rows(path: Path, known: Collection[str], measured: Collection[str] = ()) -> Sheet:
    """A small table whole."""
    text = table_text(path)
    header = find_header(text[:HEAD_CHARACTERS], known)
    return Sheet(header, rows_of(text, header, path, measured))


def table_text(path: Path) -> str:
    text = read_text(path, LARGEST_TABLE_MB)
    if "\0" in text:
        raise InputError(f"{path} is not text. Save it as CSV.")
    return text


def rows_of(text: str, header: Header, path: Path, measured: Collection[str]) -> dict[int, list[str]]:
    """By their line, with trimmed cells, and at least as wide as the header."""
    return {
        line: [*map(str.strip, row)] + [""] * (len(header.names) - len(row))
        for line, row in data_rows(io.StringIO(text), header, path, measured)
    }


def plain_number(cell: str, delimiter: str) -> str:
    """With a decimal point and an ASCII minus. Between commas, a quoted 1,234 could as well be a thousand."""
    if delimiter == "," and "," in cell and _THOUSANDS.fullmatch(cell):
        return cell
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped["mark"], "")
    return cell.replace(",", ".").replace("−", "-")


def header_of(line: str, number: int) -> Header:
    cuts = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for mark in _DELIMITERS}
    delimiter = max(cuts, key=lambda mark: len(cuts[mark]))
    titles = [cell.strip() for cell in cuts[delimiter]]
    return Header(number, delimiter, titles, [*map(column_name, titles)])


def _swallows_rows(row: list[str], header: Header) -> bool:
    """A cell may hold several lines of prose, but not what reads as a row."""
    quoted, mark = "".join(cell for cell in row if "\n" in cell), header.delimiter
    return (
        len(row) != len(header.names)
        or quoted.count(mark) >= len(row) - 1
        or bool(re.search(rf"\n *{_NUMBER.pattern} *{re.escape(mark)}", quoted))
    )


def _is_note(row: list[str], header: Header, measured: Collection[str]) -> bool:
    cells = {name: cell.strip() for name, cell in zip(header.names, row, strict=False) if name in measured}
    if not measured or _SPREADSHEET_ERROR.fullmatch(row[0].strip()):
        return False
    return header.names[0] in measured or not any(map(_NUMBER.fullmatch, cells.values()))
