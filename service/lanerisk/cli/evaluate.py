import logging
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TextIO

import msgspec
from rich.console import Console
from typer import Argument, Option

from lanerisk.cli.options import SERVICE, Force, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.live.playback import outputs_for
from lanerisk.outputs.kinds import PICTURE, PROTOCOLS, RISKS, SCORES
from lanerisk.setup import Setup
from lanerisk.study.drives import load_drives
from lanerisk.study.fleet.drives import find_drives
from lanerisk.study.fleet.results import result_path
from lanerisk.study.learning.paper import fit_paper
from lanerisk.study.scoring import evaluation, protocols, tables
from lanerisk.study.scoring.figure import draw

log = logging.getLogger(__name__)


@with_config(*SERVICE)
def evaluate(
    config: Config,
    inputs: Annotated[list[Path], Argument(help="CAN logs, signal tables, or folders of them.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write plots, scores and each replay.")
    ] = None,
    drivers: Annotated[
        Path | None,
        Option(metavar="CSV", help="Rows of a drive's name and its driver.  [default: by folder]"),
    ] = None,
    refit: Annotated[
        bool, Option("--refit", help="Score each fold by a model fitted to the others.")
    ] = False,
    folds: Annotated[int, Option(min=2, help="How many folds to share the drivers among.")] = 6,
    paper: Annotated[bool, Option("--paper", help="Run the paper's two protocols instead.")] = False,
    json: Annotated[bool, Option("--json", help="Print JSON, with every threshold's scores.")] = False,
    force: Force = False,
) -> None:
    """Score the probability and the warnings on recordings, beside today's rules."""
    if config.model and (refit or paper):
        raise InputError("--refit and --paper fit models of their own. Leave out --model.")
    setup, sources = Setup(config), find_drives(inputs)
    outputs = outputs_for((source.files for source in sources), setup, force)
    outputs = replace(outputs, settings=[*outputs.settings, *([drivers] if drivers else [])])
    name, kind = ("protocols.json", PROTOCOLS) if paper else ("scores.json", SCORES)
    if out:
        outputs.check(out / name, kind)
    if out and not paper:
        outputs.check(out / "scores.png", PICTURE)
        for source in sources:
            outputs.check(result_path(out / "replays", source.name), RISKS)

    def open_replay(drive: str) -> AbstractContextManager[TextIO]:
        return outputs.text(out and result_path(out / "replays", drive), RISKS)

    with progress("Reading", len(sources)) as advance:
        drives = load_drives(sources, setup, drivers, advance)

    with progress("Scoring", 1) as advance:
        if paper:
            model, snippets, _ = fit_paper(drives)
            comparisons = protocols.run_protocols(model, snippets, lambda: advance(1 / protocols.FITS))
            scores, shown = msgspec.json.encode(comparisons), [tables.describe_protocols(comparisons)]
        else:
            setup = evaluation.common_setup(drives, setup)
            served = None if refit else setup.model
            found = evaluation.evaluate(
                drives, served, setup.settings, folds, advance, open_replay if out else None
            )
            scores, shown = msgspec.json.encode(found), list(tables.describe(found))

    text = msgspec.json.format(scores).decode()
    if out:  # first, so that the work is kept even if nothing can be printed
        with outputs.text(out / name, kind) as file:
            file.write(text + "\n")
    if out and not paper:
        with outputs.binary(out / "scores.png", PICTURE) as picture:
            draw(found, picture)
    if json:
        print(text)
    else:
        Console(markup=False, highlight=False).print(*shown, sep="\n")
    if not (refit or paper):
        log.info("These scores flatter a model that was fitted to the same drives. --refit avoids that.")
