import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import PROFILE, Force, Join, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config

log = logging.getLogger(__name__)


@with_config(*PROFILE)
def fit(
    config: Config,
    inputs: Annotated[list[Path], Argument(help="CAN logs, signal tables, or folders of them.")],
    out: Annotated[Path | None, Option(metavar="MODEL", help="The model file to write.")] = None,
    paper: Annotated[bool, Option("--paper", help="Fit only the paper's model.")] = False,
    note: Annotated[str, Option(metavar="TEXT", help="A comment for the file, such as a credit.")] = "",
    join: Join = False,
    force: Force = False,
) -> None:
    """Learn a driver model from recordings."""
    from lanerisk.api import fitting

    fitted = fitting.fit(
        inputs, out=out, paper=paper, note=note, join=join, force=force, progress=progress, config=config
    )
    if out is None:
        print(fitted.text, end="")
    log.info("\n".join(fitted.notes))
