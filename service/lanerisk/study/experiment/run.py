"""From a folder of participants to a study's tables and page."""

import logging
from collections.abc import Collection
from pathlib import Path

from lanerisk.errors import InputError
from lanerisk.outputs.kinds import starting_with
from lanerisk.playback.discovery import outputs_for
from lanerisk.playback.joining import size_of
from lanerisk.playback.remarks import kept_remarks
from lanerisk.progress import Progress
from lanerisk.setup import Setup
from lanerisk.study.experiment.comparisons import compare, participant_means
from lanerisk.study.experiment.design import arrange, remark_on_data_loss, remark_on_design
from lanerisk.study.experiment.findings import TABLES, Findings
from lanerisk.study.experiment.nhtsa import glance_test
from lanerisk.study.experiment.page import study_page
from lanerisk.study.experiment.participants import find_participants
from lanerisk.study.experiment.trials import trials_of
from lanerisk.study.fleet.analysis import write_rows
from lanerisk.study.fleet.job import Job
from lanerisk.study.fleet.workers import run_jobs

log = logging.getLogger(__name__)

PAGE = "study.html"
KINDS = {f"{name}.csv": table.kind for name, table in TABLES.items()}
KINDS[PAGE] = starting_with("a study's page", rb"\s*<!doctype html>.* lanerisk study</title>")


def run_study(
    folder: Path,
    baseline: str,
    setup: Setup,
    progress: Progress,
    *,
    out: Path | None = None,
    ignore: Collection[str] = (),
    join: bool = False,
    scheduler: str | None = None,
    force: bool = False,
    start_processes: bool = False,
) -> Findings:
    with kept_remarks() as records:
        participants = find_participants(folder, setup, _is_result, join=join)
        drives = [(participant.name, drive) for participant in participants for drive in participant.drives]
        outputs = outputs_for((drive.files for _, drive in drives), setup, force)
        if out:
            for name, kind in KINDS.items():
                outputs.check(out / name, kind)
        jobs = [Job(setup, drive, trials_of) for _, drive in drives]
        with progress(folder.resolve().name, size_of(outputs.recordings)) as advance:
            results = run_jobs(jobs, scheduler, advance, start_processes=start_processes)
        records.sort(key=logging.LogRecord.getMessage)  # the workers finish in any order
        trials = []
        for (name, drive), result in zip(drives, results, strict=True):
            if result.summary is None:
                log.warning("%s is left out, since it could not be replayed.", drive.name)
            for trial in result.summary or ():
                trial.participant = name
                trials.append(trial)
        if not trials:
            raise InputError(f"{folder} holds no trial. Each begins with a marker that names its condition.")
        trials, conditions = arrange(trials, baseline, ignore)
        names = [*dict.fromkeys(trial.participant for trial in trials)]
        remark_on_design(trials, [participant.name for participant in participants], conditions)
        remark_on_data_loss(trials)
        remarks = [*dict.fromkeys(record.getMessage() for record in records)]
    means, (baseline, *tasks) = participant_means(trials), conditions
    tests = [glance_test(task, trials) for task in tasks]
    found = Findings(
        folder.resolve().name,
        names,
        conditions,
        trials,
        means,
        compare(means, baseline, tasks),
        tests,
        remarks,
    )
    if out:
        page = study_page(found, [folder / "participant", *outputs.settings])
        for name, table in TABLES.items():
            write_rows(out / f"{name}.csv", table.kind, table.columns, table.rows(found), outputs)
        with outputs.text(out / PAGE, KINDS[PAGE]) as file:
            file.write(page)
    return found


def _is_result(path: Path) -> bool:
    return path.name in KINDS and KINDS[path.name].is_in(path)
