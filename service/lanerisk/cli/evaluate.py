import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, Force, Join, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config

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
    join: Join = False,
    force: Force = False,
) -> None:
    """Score the probability and the warnings on recordings, beside today's rules."""
    from rich.console import Console

    from lanerisk.api import evaluation
    from lanerisk.study.scoring.tables import flattery

    scores = evaluation.evaluate(
        inputs,
        out=out,
        drivers=drivers,
        refit=refit,
        folds=folds,
        paper=paper,
        join=join,
        force=force,
        progress=progress,
        config=config,
    )
    if json:
        print(scores.json)
    else:
        Console(markup=False, highlight=False).print(scores)
    if json and not paper and scores["fitted_drives"]:
        log.info(flattery(scores["fitted_drives"]))
