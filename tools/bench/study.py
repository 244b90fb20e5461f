"""The whole command `lanerisk study` beside a replay of the same drives, and its tests without an effect."""

import logging
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from bench.figure import Figure
from bench.report import timed
from lanerisk.config import Config
from lanerisk.progress import no_progress
from lanerisk.setup import Setup
from lanerisk.study.experiment.comparisons import ALPHA, compare, participant_means
from lanerisk.study.experiment.run import run_study
from lanerisk.study.experiment.trials import Trial

PARTICIPANTS, MINUTES, TURNS, RELABELLINGS = 12, 9, 2, 1000
CONDITIONS = "baseline", "radio", "phone"


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        drives, out = Path(name, "drives"), Path(name, "out")
        folders = [drives / f"p{number}" for number in range(PARTICIPANTS)]
        markers = "".join(f"{60 * minute},{CONDITIONS[minute % 3]}\n" for minute in range(MINUTES))
        for seed, folder in enumerate(folders, 50):
            timed("simulate", "--minutes", str(MINUTES), "--seed", str(seed), "--out", folder / "drive.log")
            (folder / "markers.csv").write_text(f"time_s,marker\n{markers}")
        turns = [
            (
                *timed("study", drives, "--baseline", "baseline", "--out", out / "study"),
                *timed("replay", *folders, "--join", "--out", out / "replay"),
            )
            for _ in range(TURNS)
        ]
        logging.getLogger("lanerisk").setLevel(logging.ERROR)
        trials = run_study(drives, "baseline", Setup(Config()), no_progress).trials
    wall_s, cpu_s, replay_s, replay_cpu_s = map(min, zip(*turns, strict=True))
    title = f"Study of {PARTICIPANTS} drives of {MINUTES} min"
    for measure, ours_s, theirs_s in (title, wall_s, replay_s), ("Its CPU time", cpu_s, replay_cpu_s):
        ratio = ours_s / theirs_s
        yield Figure(
            measure, f"{ours_s:.1f} s", f"{theirs_s:.1f} s, replay", f"{ratio:.2f}", "< 1.3", ratio < 1.3
        )
    yield from _without_an_effect(trials)


def _without_an_effect(trials: list[Trial]) -> Iterator[Figure]:
    """Each participant's trials are dealt to the conditions at random."""
    rng, studies = random.Random(0), []
    for _ in range(RELABELLINGS):
        for participant in dict.fromkeys(trial.participant for trial in trials):
            own = [trial for trial in trials if trial.participant == participant]
            for place, trial in enumerate(rng.sample(own, len(own))):
                trial.condition = CONDITIONS[place % len(CONDITIONS)]
        studies.append(compare(participant_means(trials), CONDITIONS[0], CONDITIONS[1:]))
    tests = [row for rows in studies for row in rows if row.cohens_dz is not None]
    shares = {
        "Without an effect, tests under 0.05 uncorrected": [
            (row.p_uncorrected or 0) < ALPHA for row in tests
        ],
        "Intervals that miss zero": [(row.low or 0) > 0 or (row.high or 0) < 0 for row in tests],
        "Studies with any significant test": [any(row.is_significant for row in rows) for rows in studies],
    }
    for measure, outcomes in shares.items():
        yield Figure(measure, f"{fmean(outcomes):.1%}", target="5 %", met=fmean(outcomes) < 0.065)
