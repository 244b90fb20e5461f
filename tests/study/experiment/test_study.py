"""Scripted participants, from their files to the tables and the page."""

import logging
import math
import shutil

import pytest

import lanerisk
from browser import UNREADABLE_TEXT, chromium, watched_page
from stories import MARKUP
from support import DATA, in_process, read_rows

TASK = f"=1+1 {MARKUP}"
CAR = "time_s,speed_mps,steering_rad,left_line_m,right_line_m"
GLANCES = [(22, 23, "mirror"), (23, 23.6, "side_window"), (26, 29, "console"), (38.8, 40, "console")]


def swaying(time_s, sway_m=0.2):
    return sway_m * math.sin(2 * math.pi * time_s / 10)


def write(
    path, markers, seconds=(0, 60), offset=swaying, glances=GLANCES, columns=f"{CAR},gaze,marker", step=1
):
    """A sample every `step` cycles. `markers` gives the cell for a time."""
    rows = []
    for time_s in (cycle / 25 for cycle in range(25 * seconds[0], 25 * seconds[1], step)):
        offset_m = (offset(time_s) + 1.8) % 3.6 - 1.8
        gaze = next((region for start_s, end_s, region in glances if start_s <= time_s < end_s), "road")
        cells = (
            time_s,
            25,
            swaying(time_s, 0.06),
            1.8 - offset_m,
            -1.8 - offset_m,
            gaze,
            markers(time_s) or "",
        )
        row = dict(zip(f"{CAR},gaze,marker".split(","), cells, strict=True))
        rows.append(",".join(str(row[name]) for name in columns.split(",")))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([columns, *rows, ""]))


def analyse(folder, baseline="calm", **options):
    return lanerisk.analyse_study(folder, baseline=baseline, trajectories=16, **options)


def trials_in(study):
    return [(row.condition, row.trial, round(row.duration_s)) for row in study.trials.itertuples()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, markers = tmp_path_factory.mktemp("private") / "pilot", {0: "calm", 20: TASK, 40: TASK}.get
    for name, sway_m in ("p1", 0.3), ("p2", 0.35), (MARKUP, 0.42):
        write(folder / name / "a.csv", markers, offset=lambda t, m=sway_m: swaying(t, 0.2 if t < 20 else m))
    write(folder / "p3" / "a.csv", {0: "Calm "}.get, (0, 20))
    (folder / "p1" / "survey.csv").write_text("age,licence\n31,B\n")
    (folder / "empty").mkdir()
    return folder


@pytest.fixture(scope="module")
def study(folder):
    return analyse(folder, out=folder / "results")


def test_the_measures_of_a_trial_are_those_of_its_script(study):
    calm, task, again = study.trials.query("participant == 'p1'").itertuples()
    assert [(one.condition, one.trial) for one in (calm, task, again)] == [("calm", 1), (TASK, 1), (TASK, 2)]
    assert (task.glances, task.long_glance_share, again.glances, again.total_eyes_off_s) == (3, 1 / 3, 0, 0)
    assert (task.duration_s, task.total_eyes_off_s, task.glance_mean_s) == pytest.approx((20, 5.8, 5.8 / 3))
    assert (calm.sdlp_m, task.sdlp_m) == pytest.approx((0.2 / math.sqrt(2), 0.3 / math.sqrt(2)), rel=0.1)
    assert (task.steering_reversals_per_min, task.lane_exceedances) == (12, 0)
    glances = study.glances.query("participant == 'p1'")
    assert list(zip(glances.time_s, glances.region, strict=True)) == [
        (22, "mirror"),
        (26, "console"),
        (38.8, "console"),
    ]
    regions = study.regions.query("participant == 'p1' and condition == @TASK and trial == 1")
    assert dict(zip(regions.region, regions.total_s, strict=True)) == pytest.approx(
        {"road": 14.2, "mirror": 1, "side_window": 0.6, "console": 4.2}
    )
    assert regions.glances.tolist() == [3, 1, 1, 2]


def test_drives_csv_has_the_same_measures(folder, study, tmp_path):
    in_process("replay", folder / "p1/a.csv", "--trajectories", 16, "--analysis", tmp_path)
    period = read_rows(tmp_path / "drives.csv")[1]
    trial = next(row for row in read_rows(folder / "results/trials.csv") if row["participant"] == "p1")
    shared = period.keys() & trial.keys() - {"drive"}
    assert len(shared) > 30
    assert [trial[name] for name in shared] == [period[name] for name in shared]
    assert trial["sdlp_m"] == period["lane_position_sd_m"]


def test_what_is_missing_or_bad_is_named_and_left_out(study):
    remarks = "\n".join(study.remarks)
    for words in (
        "p1/survey.csv is left out",
        "empty is left out",
        "its comparisons: p3.",
        "'Calm' is taken for",
    ):
        assert words in remarks
    row = study.comparisons.set_index("measure").loc["sdlp_m"]
    assert (row.participants, row.difference) == (3, pytest.approx(0.157 / math.sqrt(2), rel=0.15))
    assert study.nhtsa.verdict.tolist() == ["too few participants"]


def test_the_command_gives_the_same_and_loses_nothing(folder, study, tmp_path):
    (tmp_path / "trials.csv").write_text("my,own,work\n")
    arguments = "study", folder, "--baseline", "calm", "--trajectories", 16, "--out", tmp_path
    with pytest.raises(lanerisk.InputError, match="would be lost"):
        in_process(*arguments)
    assert "too few participants" in in_process(*arguments, "--force")
    for path in (folder / "results").iterdir():
        assert (tmp_path / path.name).read_text() == path.read_text()
    assert read_rows(tmp_path / "comparisons.csv")[0]["condition"] == f"'{TASK}"


def test_the_page_keeps_text_as_text_and_reads_at_every_size(folder, study):
    path = folder / "results" / "study.html"
    assert folder.parent.name not in path.read_text()
    with chromium() as browser, watched_page(browser, path.as_uri()) as page:
        page.goto(path.as_uri())
        assert page.locator("img, script").count() == 0
        assert TASK in page.inner_text("#methods")
        assert [strip.locator("circle").count() for strip in page.locator("#sdlp_m svg").all()] == [4, 3, 3]
        for width, scheme in (320, "light"), (768, "dark"), (1280, "light"):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(UNREADABLE_TEXT, 12) == []


def filled(time_s):
    return "calm" if time_s < 10 else "task" if time_s < 25 or time_s >= 30 else None


@pytest.mark.parametrize(
    "layout",
    ["filled", "sparse rows", "parts", "own table", "own filled table", "mapped", "mapped parts", "decoded"],
)
def test_a_marker_sent_again_begins_a_trial_and_one_that_fills_rows_does_not(layout, tmp_path):
    own, options = tmp_path / "p1", {}
    if layout == "filled":
        write(own / "a.csv", filled, (0, 40))
    elif layout == "parts":
        write(own / "a.csv", filled, (0, 20))
        write(own / "b.csv", filled, (20, 40))
        options = {"join": True}
    else:
        write(own / "car" / "a.csv", filled, (0, 40), columns=CAR)
    if layout in ("sparse rows", "decoded"):
        write(own / "eyes.csv", filled, (0, 40), columns="time_s,gaze,marker", step=125)
    elif layout == "own table":
        (own / "notes.csv").write_text("time_s,marker\n0,calm\n10,task\n10.3,task\n30,task\n")
    elif layout == "own filled table":
        write(own / "notes.csv", filled, (0, 40), columns="time_s,marker", step=25)
    elif layout == "mapped":
        (own / "notes.csv").write_text("Stamp,Event\n0,calm\n10000,task\n30000,task\n")
        (tmp_path / "notes.toml").write_text(
            '[time]\nsignal = "Stamp"\nunit = "ms"\n[marker]\nsignal = "Event"\n'
        )
        options = {"vehicle": ["reference", tmp_path / "notes.toml"]}
    elif layout == "mapped parts":
        for name, span_s in ("a", (0, 20)), ("b", (20, 40)):
            write(own / f"{name}.csv", filled, span_s, columns="time_s,gaze,marker")
            (own / f"{name}.csv").write_text(
                (own / f"{name}.csv").read_text().replace("time_s,gaze,marker", "Stamp,Zone,Task")
            )
        (tmp_path / "eyes.toml").write_text(
            'time.signal = "Stamp"\nmarker.signal = "Task"\n'
            'gaze = { signal = "Zone", when.road = ["road"], otherwise = "off_road" }'
        )
        options = {"vehicle": ["reference", tmp_path / "eyes.toml"]}
    if layout == "decoded":
        signals = lanerisk.decode([own / "car" / "a.csv", own / "eyes.csv"])
        (own / "eyes.csv").unlink()
        signals.to_csv(own / "car" / "a.csv", index=False)
    assert trials_in(analyse(tmp_path, **options)) == [("calm", 1, 10), ("task", 1, 20), ("task", 2, 10)]


@pytest.mark.parametrize("join", [False, True])
def test_a_file_for_each_condition_with_a_clock_of_its_own(join, tmp_path):
    for name, text, length_s in ("a", "calm", 10), ("b", "task", 15), ("c", "task", 12):
        write(tmp_path / "p1" / f"{name}.csv", lambda _, text=text: text, (0, length_s))
    assert trials_in(analyse(tmp_path, join=join)) == [("calm", 1, 10), ("task", 1, 15), ("task", 2, 12)]


def test_a_recorded_folder_is_a_participant_or_one_of_their_drives(tmp_path):
    (recorded,) = (path.parent for path in (DATA / "release-0.1.0").rglob("samples.csv"))
    for place in "p1", "p2/monday", "p2/tuesday":
        shutil.copytree(recorded, tmp_path / place)
    trials = analyse(tmp_path, "radio task").trials
    assert list(zip(trials.drive, trials.trial, strict=True)) == [
        ("p1", 1),
        ("p2/monday", 1),
        ("p2/tuesday", 2),
    ]


def test_an_ignored_marker_ends_a_trial_and_a_mistyped_baseline_is_an_error(tmp_path):
    write(tmp_path / "p1" / "a.csv", {0: "calm", 3: "end"}.get, (0, 6))
    assert trials_in(analyse(tmp_path, ignore="end")) == [("calm", 1, 3)]
    with pytest.raises(lanerisk.InputError, match="Did you mean calm"):
        analyse(tmp_path, "calms")


def test_python_says_what_it_left_out_where_logging_is_not_set_up(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger("lanerisk"), "propagate", False)
    write(tmp_path / "p1" / "a.csv", {}.get, (0, 2))
    with pytest.raises(lanerisk.InputError, match="holds no trial"):
        analyse(tmp_path)
    assert capsys.readouterr().err == "p1/a.csv is left out, since no marker begins a trial in it.\n"


def test_a_lane_change_is_no_exceedance_and_a_drift_is_one(tmp_path):
    def offset(time_s):
        change_m, drift_m = min(max(0.7 * (time_s - 20), 0), 3.6), max(0, 1.2 - 0.4 * abs(time_s - 50))
        return swaying(time_s, 0.1) + change_m + drift_m

    write(tmp_path / "p1" / "a.csv", {0: "calm", 40: "task"}.get, offset=offset)
    calm, task = analyse(tmp_path).trials.itertuples()
    assert (calm.lane_changes, calm.lane_exceedances, calm.other_crossings) == (1, 0, 0)
    assert calm.sdlp_m == pytest.approx(0.1 / math.sqrt(2), rel=0.2)
    assert (task.lane_changes, task.lane_exceedances, task.tlc_min_s) == (0, 1, 0)
    assert calm.tlc_min_s > 1


@pytest.mark.parametrize("dropout", ["unknown", ""])
@pytest.mark.parametrize(("lost_s", "has_ended"), [(0.24, True), (0.48, False), (2.4, False)])
def test_a_dropout_is_no_glance(dropout, lost_s, has_ended, tmp_path):
    """The tracker says that it does not know, or falls silent."""
    glances = [(5, 6.91, "console"), (6.91, 6.91 + lost_s, dropout), (14, 16, dropout), (20, 21, "console")]
    write(tmp_path / "p1" / "a.csv", {0: "calm"}.get, (0, 24), glances=glances)
    study = analyse(tmp_path)
    (row,) = study.trials.itertuples()
    assert (row.glances, row.long_glances, row.unfinished_glances) == (1 + has_ended, 0, 1 - has_ended)
    assert [*study.glances.duration_s, row.total_eyes_off_s] == pytest.approx([1.92, 1, 2.92])
