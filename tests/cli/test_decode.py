from support import DATA, lanerisk, read_rows

MESSY = DATA / "messy"


def test_the_table_goes_out_and_remarks_go_to_standard_error(tmp_path):
    done = lanerisk("decode", MESSY / "cut-line.log", "--out", tmp_path / "table.csv")
    rows = [(row["time_s"], float(row["speed_mps"])) for row in read_rows(tmp_path / "table.csv")]
    assert [(time_s, round(speed * 3.6, 9)) for time_s, speed in rows] == [("1.0", 80), ("1.04", 81)]
    assert "was cut short" in done.stderr
    assert done.stdout == ""


def test_bad_input_leaves_no_table(tmp_path):
    done = lanerisk("decode", MESSY / "two-buses.log", "--out", tmp_path / "table.csv", status=1)
    assert "can0 and bus can1. Choose one with --bus" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_markers_are_not_left_out_in_silence():
    tables = DATA / "messy-2/two-tables"
    assert "leaves out 2 markers" in lanerisk("decode", tables / "car.csv", tables / "tasks.csv").stderr
