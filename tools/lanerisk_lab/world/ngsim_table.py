"""Reads NGSIM's US-101 trajectories as a table: the official CSV, or the text files without a header."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from lanerisk.inputs.csv_reader import STRAY_QUOTE, Header, find_header
from lanerisk.inputs.recording import Recording
from lanerisk.inputs.text import text_lines

LARGEST_FILE_GB = 4
POSSIBLE_FT = {"Local_X": (-50, 200), "v_Length": (1, 150), "v_Width": (1, 20), "v_Vel": (-10, 250)}
COLUMNS = [
    "Vehicle_ID", "Frame_ID", "Global_Time", "Local_X", "Local_Y", "v_Length", "v_Width", "v_Vel", "Lane_ID"
]  # fmt: skip

_TEXT_HEADER = (
    "vehicle_id frame_id total_frames global_time local_x local_y global_x global_y v_length v_width v_class "
    "v_vel v_acc lane_id preceding following space_headway time_headway"
)
_OFFICIAL = {name.lower(): name for name in (*COLUMNS, "Global_X", "Location")}
_US101_DAY_MS = 1_118_793_600_000, 1_118_880_000_000  # 15 June 2005
_US101_EASTING_FT = 6_440_000, 6_460_000  # I-80 is at 6,042,000
_LONGEST_SIXTH_LANE_FT = 1100
"""US-101's only joins two ramps, over about 850 ft. I-80's runs through."""


def read_table(path: Path) -> pd.DataFrame:
    """US-101's rows with their COLUMNS, in feet."""
    recording = Recording(path)
    if path.is_file() and path.stat().st_size > LARGEST_FILE_GB * 1e9:
        raise recording.fault(f"it is over {LARGEST_FILE_GB} GB. All of NGSIM is less.")
    kept, count = [], 0
    for block in _blocks(recording):
        is_in_s = (block.Global_Time * 1000).between(*_US101_DAY_MS)
        block.loc[is_in_s, "Global_Time"] *= 1000
        kept.append(block.loc[_is_us101(block), COLUMNS])
        count += len(block)
    table = pd.concat(kept)
    _check_values(table, recording)
    sixth_ft = table.Local_Y[(table.Lane_ID == 6) & (table.Global_Time < _US101_DAY_MS[0])]
    if (count and table.empty) or sixth_ft.max() - sixth_ft.min() > _LONGEST_SIXTH_LANE_FT:
        raise recording.fault(
            "by its Location, date, coordinates or lanes, it is from another site, such as I-80. "
            "The lab has only the road of US-101."
        )
    return table.drop_duplicates()


def _is_us101(rows: pd.DataFrame) -> pd.Series:
    """By its Location. Else by its date and coordinates, unless they count from the scene's own origin."""
    fits = ~(rows.Global_Time > 1e9) | rows.Global_Time.between(*_US101_DAY_MS)
    if "Global_X" in rows:
        fits &= ~(rows.Global_X > 1e6) | rows.Global_X.between(*_US101_EASTING_FT)
    if "Location" not in rows:
        return fits
    names = [name for name in rows.Location.dropna().unique() if re.search(r"(?i)us\W*_?101", str(name))]
    return rows.Location.isin(names) | (rows.Location.isna() & fits)


def _check_values(table: pd.DataFrame, recording: Recording) -> None:
    is_bad = ~np.isfinite(table)
    for name, limits in POSSIBLE_FT.items():
        is_bad[name] |= ~table[name].between(*limits)
    if is_bad.any(axis=None):
        line = is_bad.any(axis=1).idxmax()
        cause = f"{is_bad.loc[line].idxmax()} is missing, not a plain number, or impossible."
        raise recording.fault(f"{cause} Mend or delete the row.", line)
    if table.v_Width.median() < 3:
        raise recording.fault("its cars are under 3 ft wide, so it seems to be in metres. NGSIM is in feet.")


def _blocks(recording: Recording) -> Iterator[pd.DataFrame]:
    """Indexed by line. Millions of rows need pandas' parser."""
    head = recording.head()
    header = _header(head, recording)
    names = [_OFFICIAL.get(name) for name in header.names]
    used = {names.index(name): name for name in names if name}
    if missing := [name for name in COLUMNS if name not in names]:
        raise recording.fault(f"it lacks NGSIM's columns {', '.join(missing)}.")
    heading, *first_rows = head.split("\n")[max(header.line - 1, 0) :]
    has_commas = header.delimiter == ","
    has_decimal_commas = not has_commas and re.search(r"\d,\d", "".join(first_rows))
    line = 1
    for block in recording.line_blocks():
        *lines, _ = text_lines(block).read().split("\n")
        rows = {
            number: text
            for number, text in enumerate(lines, line)
            if number > header.line and text and text[0] != "#" and (text != heading or not header.line)
        }
        line += len(lines)
        if stray := next((number for number, text in rows.items() if text.count('"') % 2), None):
            raise recording.fault(STRAY_QUOTE, stray)
        table = pd.read_csv(
            # A row of the header's width goes first, since pandas takes the width from there.
            io.StringIO("\n".join([header.delimiter.join(map(str, range(len(names)))), *rows.values(), ""])),
            sep=r"\s+" if header.delimiter == " " else header.delimiter,
            decimal="," if has_decimal_commas else ".",
            thousands="," if has_commas else None,
            usecols=list(used),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        table = table.set_axis(list(used.values()), axis=1).set_axis(list(rows)).dropna(how="all")
        numbers = table.columns.drop("Location", errors="ignore")
        yield table.assign(**{name: pd.to_numeric(table[name], "coerce").astype(float) for name in numbers})


def _header(head: str, recording: Recording) -> Header:
    header = find_header(head, _OFFICIAL)
    if header.line:
        return header
    if len(head.strip().partition("\n")[0].split()) != len(names := _TEXT_HEADER.split()):
        raise recording.fault(
            "it is not an NGSIM table: it has neither a header nor the 18 columns of US-101's text files."
        )
    return Header(0, " ", names, names)
