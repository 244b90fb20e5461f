import csv
import io
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from can_logs import samples_of
from lanerisk.errors import InputError
from lanerisk.inputs import recording
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.inputs.tables import write_table
from lanerisk.inputs.text import read_text
from lanerisk.playback.joining import read_drive
from lanerisk.samples import SAMPLE, Gaze, Quantity

CLEAN = "time_s,speed_mps,gaze,braking\n0.5,22.5,road,0\n1.5,,side_window,1\n2.5,nan,,\n"
SAVED = {
    "clean": CLEAN,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "German": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "title and empty rows": "Drive 7,,,\n,,,\n" + CLEAN + ",,,\n\n",
    "typed": 'Time_s,Braking, "Gaze",Speed_mps\n0.5, FALSE, Road, 22.5\n1.5, TRUE, side window\n2.5,,, #N/A',
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_it_is_really_saved(tmp_path, form):
    (tmp_path / "drive.csv").write_bytes(SAVED[form].encode())
    expected = [
        (0.5, Quantity.SPEED_MPS, 22.5),
        (0.5, Quantity.GAZE, Gaze.ROAD),
        (0.5, Quantity.BRAKING, 0),
        (1.5, Quantity.GAZE, Gaze.SIDE_WINDOW),
        (1.5, Quantity.BRAKING, 1),
        (2.5, Quantity.SPEED_MPS, math.nan),
    ]
    [samples] = read_drive([tmp_path / "drive.csv"], load_profile([]), as_written=True)
    np.testing.assert_array_equal(samples.tolist(), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s,speed_mps\n0,22,5\n", "line 2: this row has 3 cells"),
        ("time_s,speed_mps\n0,fast\n", 'line 2: speed_mps cannot be "fast"'),
        ("time_s,gaze\n0,phone\n", "Write unknown, road"),
        ("time_s,speed_mps\n1.70963E+09,1\n", "has been rounded"),
        ("time_s,speed_mps\n1709631000040,1\n", "seems to be in milliseconds"),
        ("time_s,speed_mps\ns,km/h\n0,1\n", "line 2: this is a row of units"),
        ('time_s,speed_mps\n"1,200",1\n', 'time_s cannot be "1,200"'),
        ("time_s,speed_mps\n00:01.5,1\n", "a time in seconds"),
        ("time_s,speed_mps\n# a note, too\n#REF!,1\n", 'line 3: time_s cannot be "#REF!"'),
        ("time_s,speed_mps\n4,1\n3,1\n2,1\n", "not in order of time"),
        ("time_s,gaze,gaze\n0,road,road\n", "two columns called gaze"),
        ("time_s,p_departure\n0,0\n", "table of results"),
    ],
)
def test_a_doubtful_table_names_the_cause(tmp_path, text, message):
    (tmp_path / "drive.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        samples_of(tmp_path / "drive.csv")


def test_a_misspelt_column_is_not_dropped_in_silence(tmp_path, caplog):
    (tmp_path / "drive.csv").write_text("time_s,speed_mps,left_line\n0,1,2\n")
    samples_of(tmp_path / "drive.csv")
    assert "left_line is not used. Did you mean left_line_m?" in caplog.text


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.1]), st.integers(0, 8), st.floats(allow_infinity=False)), min_size=1
    )
)
def test_a_written_table_reads_back_exactly(tmp_path_factory, rows):
    samples, text = np.array(rows, SAMPLE), io.StringIO()
    samples["time_s"] = 1.7e9 + samples["time_s"].cumsum()
    write_table([samples], text)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(text.getvalue())
    np.testing.assert_array_equal(samples_of(path).tolist(), samples.tolist())


@pytest.mark.parametrize("time", ["1,200.125", "1.200,125", "1\xa0200,125", "1'200.125"])
def test_thousands_marks_beside_a_decimal_mark_are_no_doubt(tmp_path, time):
    (tmp_path / "drive.csv").write_text(f"time_s;speed_mps\n{time};1,250\n", encoding="utf-8")
    assert samples_of(tmp_path / "drive.csv").tolist() == [(1200.125, Quantity.SPEED_MPS, 1.25)]


def test_a_marker_after_a_step_back_comes_after_the_samples_before_it(tmp_path):
    rows = "".join(f"{tenth / 10},28,\n" for tenth in range(200))
    (tmp_path / "drive.csv").write_text(f"time_s,speed_mps,marker\n{rows}0,28,second run\n{rows}")
    markers = []
    batches = read_drive([tmp_path / "drive.csv"], load_profile([]), on_marker=markers.append)
    assert [(len(batch), len(markers)) for batch in batches] == [(200, 0), (201, 1)]


def markers_of(path):
    markers = []
    list(read_drive([path], load_profile([]), on_marker=markers.append))
    return markers


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_even_if_the_first_comes_blocks_later(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(recording, "BLOCK_BYTES", 256)
    rows = "".join(f"{tenth / 10},28,\r\n" for tenth in range(100))
    text = f"time_s,speed_mps,marker\r\n{rows}10,28,Référence – 5°\r\n"
    (tmp_path / "drive.csv").write_bytes(text.encode(encoding))
    assert markers_of(tmp_path / "drive.csv") == [(10, "Référence – 5°")]


def test_a_comment_in_another_script_does_not_spoil_the_rest(tmp_path):
    (tmp_path / "car.dbc").write_bytes('CM_ "車速、単位";\r\nBO_ 1'.encode("shift_jis"))
    assert read_text(tmp_path / "car.dbc", 1).endswith('";\nBO_ 1')


@pytest.mark.parametrize("marker", ["#3", "#N/A", "time_s", "times", "gaze", '5" screen', "two\nlines, here"])
@pytest.mark.parametrize("step", [1, -1])
def test_any_text_is_a_marker_in_the_first_column_or_the_last(tmp_path, marker, step):
    rows = [["time_s", "speed_mps", "marker"][::step], ["# a note", " too"], [0.5, 28, marker][::step]]
    with (tmp_path / "drive.csv").open("w", newline="") as file:
        csv.writer(file).writerows([*rows, rows[0]])
    assert markers_of(tmp_path / "drive.csv") == [(0.5, marker)]


@pytest.mark.parametrize(
    "later", ["2,28,\n", '2,28,rest"\n', '2,28\n3,28,"rest"\n', "2,28,\n" * 30_000], ids=len
)
def test_a_stray_quote_is_named_by_its_line(tmp_path, later):
    (tmp_path / "drive.csv").write_text('time_s,speed_mps,marker\n0,28,\n1,28,"radio\n' + later)
    with pytest.raises(InputError, match="line 3: a quote opens here"):
        samples_of(tmp_path / "drive.csv")
