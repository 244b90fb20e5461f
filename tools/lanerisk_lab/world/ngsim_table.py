"""Reads NGSIM's US-101 trajectories as a table: the official CSV, or the text files without a header."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from lanerisk.errors import InputError
from lanerisk.inputs.text import unreadable

LARGEST_FILE_GB = 4
POSSIBLE_FT = {"Local_X": (-50, 200), "v_Length": (1, 150), "v_Width": (1, 20), "v_Vel": (-10, 250)}
TEXT_COLUMNS = {
    "Vehicle_ID": 0,
    "Frame_ID": 1,
    "Global_Time": 3,
    "Local_X": 4,
    "Local_Y": 5,
    "v_Length": 8,
    "v_Width": 9,
    "v_Vel": 11,
    "Lane_ID": 13,
}


def read_table(path: Path) -> pd.DataFrame:
    """The columns of TEXT_COLUMNS, in feet."""
    try:
        if path.stat().st_size > LARGEST_FILE_GB * 1e9:
            raise InputError(f"{path} is over {LARGEST_FILE_GB} GB. All of NGSIM is less.")
        table = _parse(path)
    except OSError as error:
        raise unreadable(path, error) from error
    except ValueError as error:
        raise InputError(f"{path} is not an NGSIM table in UTF-8: {str(error).strip()}") from error

    if missing := [name for name in TEXT_COLUMNS if name not in table]:
        raise InputError(f"{path} lacks NGSIM's columns {', '.join(missing)}.")
    table = table[list(TEXT_COLUMNS)].dropna(how="all").apply(pd.to_numeric, errors="coerce").astype(float)
    is_bad = ~np.isfinite(table)
    for name, limits in POSSIBLE_FT.items():
        is_bad[name] |= ~table[name].between(*limits)
    if is_bad.any(axis=None):
        row = is_bad.any(axis=1).idxmax()
        raise InputError(
            f"{path}, data row {row + 1}: {is_bad.loc[row].idxmax()} is missing, not a plain number, "
            "or impossible. Mend or delete the row."
        )
    if table.v_Width.median() < 3:
        raise InputError(f"{path} has cars under 3 ft wide, so it seems to be in metres. NGSIM is in feet.")
    return table.drop_duplicates()


def _parse(path: Path) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig") as file:
        lines = file.read(10_000).split("\n")
    header = next((n for n, line in enumerate(lines) if re.search("(?i)local[_ ]x", line)), None)
    if header is not None:
        return _parse_csv(path, header, lines[header:])
    count = len(next(filter(str.strip, lines), "").split())
    if count != 18:
        raise ValueError("it has neither a header with Local_X nor the 18 columns of US-101's text files.")
    table = pd.read_csv(path, sep=r"\s+", header=None, usecols=list(TEXT_COLUMNS.values()))
    return table.set_axis(list(TEXT_COLUMNS), axis=1)


def _parse_csv(path: Path, title_lines: int, first_lines: list[str]) -> pd.DataFrame:
    def official(name: str) -> str | None:
        return names.get(name.strip().lower().replace(" ", "_"))

    names = {name.lower(): name for name in (*TEXT_COLUMNS, "Location")}
    delimiter = max(",;\t", key=first_lines[0].count)
    with pd.read_csv(
        path,
        sep=delimiter,
        decimal="," if delimiter != "," and re.search(r"\d,\d", "".join(first_lines)) else ".",
        thousands="," if delimiter == "," else None,
        skiprows=title_lines,
        usecols=official,
        index_col=False,
        skipinitialspace=True,
        chunksize=1_000_000,
        low_memory=False,
    ) as chunks:
        table = pd.concat(_on_us101(chunk.rename(columns=official)) for chunk in chunks)
    return table.loc[:, ~table.columns.duplicated()]


def _on_us101(table: pd.DataFrame) -> pd.DataFrame:
    if "Location" not in table:
        return table
    return table[table.pop("Location").fillna("us-101").astype(str).str.strip().str.lower() == "us-101"]
