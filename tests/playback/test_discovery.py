import pytest

from lanerisk.errors import InputError
from lanerisk.outputs.columns import risk_columns
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.results_folder import claim
from lanerisk.playback.discovery import find_drives
from lanerisk.study.fleet.analysis import write_analysis


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("time_s,gaze\n")


def names_of(*inputs, join=False):
    return {drive.name: [file.name for file in drive.files] for drive in find_drives(inputs, join=join)}


def test_namesakes_get_names_of_their_own(tmp_path):
    make(tmp_path, "8540.log.gz", "x.log", "X.asc", "mon/run.log", "tue/run.log", "notes.txt", "._x.log")
    assert names_of(tmp_path, tmp_path / "x.log").keys() == {"8540", "x.log", "X.asc", "mon-run", "tue-run"}


def test_join_makes_a_drive_of_each_folder_and_one_of_the_loose_files(tmp_path):
    make(tmp_path, "p1/car.log", "p1/eyes.csv", "a.log", "b.log")
    found = names_of(tmp_path / "p1", tmp_path / "a.log", tmp_path / "b.log", join=True)
    assert found == {"p1": ["car.log", "eyes.csv"], "a": ["a.log", "b.log"]}


def test_earlier_results_are_not_taken_for_drives(tmp_path):
    make(tmp_path, "a.log")
    claim(tmp_path / "results", {"a": [tmp_path / "a.log"]}, Outputs())
    make(tmp_path, "results/a.csv")
    assert names_of(tmp_path) == {"a": ["a.log"]}


def test_recordings_are_still_found_once_results_lie_among_them(tmp_path):
    make(tmp_path, "ann/a.log")
    claim(tmp_path / "ann", {"a": [tmp_path / "ann/a.log"]}, Outputs())
    (tmp_path / "ann/a.csv").write_text(",".join(column.name for column in risk_columns(5)) + "\n")
    write_analysis(tmp_path / "ann/analysis", [], Outputs())
    assert names_of(tmp_path) == {"a": ["a.log"]}


def test_a_users_own_table_is_never_replaced(tmp_path):
    make(tmp_path, "a.csv")
    with pytest.raises(InputError, match="would be lost"):
        claim(tmp_path, {"a": [tmp_path / "a.log"]}, Outputs())


def test_results_are_replaced_by_the_same_drive_but_not_by_a_namesake(tmp_path):
    monday, tuesday = {"run": [tmp_path / "mon" / "run.log"]}, {"run": [tmp_path / "tue" / "run.log"]}
    claim(tmp_path, monday, Outputs())
    (tmp_path / "run.csv").write_text(",".join(column.name for column in risk_columns(5)) + "\n")
    claim(tmp_path, monday, Outputs())
    with pytest.raises(InputError, match=r"holds the results of .*mon"):
        claim(tmp_path, tuesday, Outputs())
