"""`evaluate`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TextIO, Unpack

import msgspec
from rich.console import Console, Group, RenderableType

from lanerisk.api.arguments import (
    Drives,
    FileName,
    Options,
    Source,
    drives_of,
    files_of,
    path_of,
    setup_for,
)
from lanerisk.errors import InputError
from lanerisk.outputs.kinds import PICTURE, PROTOCOLS, RISKS, SCORES
from lanerisk.outputs.results_folder import result_path
from lanerisk.playback.discovery import outputs_for
from lanerisk.progress import Progress, no_progress
from lanerisk.study.drives import load_drives
from lanerisk.study.scoring import evaluation, tables
from lanerisk.warning.own_policy import WarningPolicy

if TYPE_CHECKING:
    from pandas import DataFrame


class Scores:
    """Prints as the command's tables. `scores["mean_p"]` reads any key of `json`."""

    def __init__(self, found: object, shown: Sequence[RenderableType]) -> None:
        self.json = msgspec.json.format(msgspec.json.encode(found)).decode()
        self._shown = Group(*shown)

    def __getitem__(self, key: str) -> Any:
        content = msgspec.json.decode(self.json)
        return (content if isinstance(content, dict) else {"protocols": content})[key]

    def __rich__(self) -> RenderableType:
        return self._shown

    def __repr__(self) -> str:
        console = Console(markup=False, highlight=False, color_system=None, width=110, force_jupyter=False)
        with console.capture() as capture:
            console.print(self)
        return capture.get()

    @property
    def probability(self) -> DataFrame:
        """AUC and Brier skill: ours, and those of simple rules. Empty if the car never left its lane."""
        columns = "name", "auc", "auc_interval_90", "brier_skill", "brier_skill_interval_90"
        return self._frame("scores").reindex(columns=columns)

    @property
    def reliability(self) -> DataFrame:
        """How often the car departed, by the probability that was forecast."""
        return self._frame("reliability")

    @property
    def warnings(self) -> DataFrame:
        """A row for each rule and threshold."""
        return self._frame("warnings")

    @property
    def protocols(self) -> DataFrame:
        """The paper's comparisons, which `paper=True` gives in place of the others."""
        return self._frame("protocols")

    def _frame(self, key: str) -> DataFrame:
        from pandas import json_normalize  # which the command does without

        return json_normalize(self[key], sep="_").rename(columns=lambda name: name.removesuffix("_value"))


def evaluate(
    inputs: Drives,
    *,
    policy: WarningPolicy | None = None,
    out: FileName | None = None,
    join: bool = False,
    drivers: Source | None = None,
    refit: bool = False,
    folds: int = 6,
    paper: bool = False,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[Options],
) -> Scores:
    """Scores the probability and the warnings beside today's rules, and `policy` beside ours.

    Each file or DataFrame is a drive, unless `join`. `drivers` is a table of each drive's driver. `refit`
    scores each fold of drivers by a model fitted to the others. `out` is a folder for plots and replays.
    """
    setup, folder = setup_for(evaluate, options), path_of(out) if out else None
    if setup.config.model and (refit or paper):
        raise InputError("--refit and --paper fit models of their own. Leave out --model.")
    if folds < 2 or (paper and policy):
        raise InputError("Give two folds or more." if folds < 2 else "The paper's protocols score no policy.")
    sources, driver_tables = drives_of(inputs, join=join), [] if drivers is None else files_of(drivers)
    outputs = outputs_for((source.files for source in sources), setup, force)
    outputs = replace(outputs, settings=[*outputs.settings, *driver_tables])
    name, kind = ("protocols.json", PROTOCOLS) if paper else ("scores.json", SCORES)
    if folder:
        outputs.check(folder / name, kind)
    if folder and not paper:
        outputs.check(folder / "scores.png", PICTURE)
        for source in sources:
            outputs.check(result_path(folder / "replays", source.name), RISKS)

    def open_replay(drive: str) -> AbstractContextManager[TextIO]:
        return outputs.text(folder and result_path(folder / "replays", drive), RISKS)

    with progress("Reading", len(sources)) as advance:
        drives = load_drives(sources, setup, next(iter(driver_tables), None), advance)
    with progress("Scoring", 1) as advance:
        if paper:
            from lanerisk.study.learning.paper import fit_paper  # these are slow to import
            from lanerisk.study.scoring import protocols

            fitted = fit_paper(drives)
            comparisons = protocols.run_protocols(
                fitted.model, fitted.snippets, lambda: advance(1 / protocols.FITS)
            )
            scores = Scores(comparisons, [tables.describe_protocols(comparisons)])
        else:
            setup = evaluation.common_setup(drives, setup)
            served = None if refit else setup.model
            found = evaluation.evaluate(
                drives, served, setup.settings, folds, advance, open_replay if folder else None, policy
            )
            scores = Scores(found, [*tables.describe(found)])
    if folder:
        with outputs.text(folder / name, kind) as file:
            file.write(scores.json + "\n")
    if folder and not paper:
        from lanerisk.study.scoring.figure import draw  # which is slow to import

        with outputs.binary(folder / "scores.png", PICTURE) as picture:
            draw(found, picture)
    return scores
