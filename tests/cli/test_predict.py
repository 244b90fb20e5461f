import numpy as np
import pytest

from lanerisk.errors import InputError
from lanerisk.study.situations import read_situations
from support import DATA, KNOWN_MODEL, lanerisk, read_rows

SITUATIONS = DATA / "known-answers" / "situations.csv"


def test_it_gives_the_known_answers_and_keeps_the_other_columns(tmp_path):
    header, *rows = SITUATIONS.read_text().splitlines()
    table, out = tmp_path / "in.csv", tmp_path / "out.csv"
    table.write_text("\n".join([f"{header},name", *(f"{row},=A1" for row in rows)]))
    lanerisk("predict", table, "--model", KNOWN_MODEL, "--trajectories", 5000, "--out", out)
    for row in read_rows(out):
        assert float(row["p_departure"]) == pytest.approx(float(row["expected_p"]), rel=0.03, abs=3e-4)
        assert row["name"] == "'=A1"


def test_a_german_spreadsheet_reads_the_same(tmp_path):
    table = tmp_path / "in.csv"
    text = SITUATIONS.read_text().replace(",", ";").replace(".", ",")
    table.write_text(f"Situations;;\n{text};;;\n", encoding="utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(read_situations(table).values, read_situations(SITUATIONS).values)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("\n26.8,", "\n96.5,", 'line 2: speed_mps cannot be "96.5"'),
        ("\n26.8,", "\n#N/A,", 'line 2: speed_mps cannot be "#N/A"'),
        ("\n26.8,", "\n,", "line 2: speed_mps cannot be"),
        ("\n26.8,", "\n26,8,", "line 2: this row has 12 cells"),
        ("eyes_off_s", "eyes", "one column for each of: eyes_off_s"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, old, new, complaint):
    (table := tmp_path / "in.csv").write_text(SITUATIONS.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        read_situations(table)
