"""Reading in bulk gives what reading row by row does."""

import numpy as np
import pytest

from lanerisk.errors import InputError
from lanerisk.inputs import recording, tables
from lanerisk.inputs.recording import Recording

HEADER = "gaze,time_s,note,speed_mps,left_line_m,left_quality,marker"
CELLS = (
    ["", "road", "Mirror", "nan"],
    ["{}", "{}.25", "{}.5e0"],
    ["", "x", "7"],
    ["", "27.777777777777779", "-0", "inf", "NA"],
    ["", "1.5", "1e-3"],
    ["", "1"],
    [""],
)
ODD_ROWS = [
    "", ",,,,,,", "# a note", HEADER, ",{},,,,,start", ',{},"a\nb",1,,,', ",{}, , 2,,,", "road,{}",
    ",{},,fast,,,", ",,,1,,,", ",1.7E+09,,1,,,", ",1700000000000,,1,,,", ",{},,1,,,,9",
]  # fmt: skip


def outcome(path):
    file, markers = Recording(path), []
    try:
        batches = tables.read_table(file, tables.find_header(file.head()), markers.append)
        return np.concatenate(list(batches)).tobytes(), markers
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("odd_row", ODD_ROWS)
@pytest.mark.parametrize(("delimiter", "point", "line_end"), [(",", ".", "\n"), (";", ",", "\r\n")])
def test_a_signal_table(tmp_path, monkeypatch, odd_row, delimiter, point, line_end):
    generator = np.random.default_rng(0)
    rows = [",".join(map(generator.choice, CELLS)).format(second) for second in range(100)]
    text = "\n".join(["A title", HEADER, *rows[:70], odd_row.format(70), *rows[71:], ""])
    path = tmp_path / "table.csv"
    path.write_text(text.replace(",", delimiter).replace(".", point), newline=line_end)
    monkeypatch.setattr(recording, "BLOCK_BYTES", 500)
    cut, in_bulk = tables.plain_cells, []
    monkeypatch.setattr(tables, "plain_cells", lambda *block: in_bulk.append(cut(*block)) or in_bulk[-1])
    result = outcome(path)
    assert all(in_bulk[:2])
    monkeypatch.setattr(tables, "plain_cells", lambda *_: None)
    assert result == outcome(path)
