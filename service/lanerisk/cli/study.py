import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, Force, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config

log = logging.getLogger(__name__)


@with_config(*SERVICE)
def study(
    config: Config,
    folder: Annotated[Path, Argument(help="It holds a sub-folder for each participant.")],
    baseline: Annotated[str, Option(metavar="NAME", help="The marker of the condition to compare with.")],
    out: Annotated[Path, Option(metavar="DIR", help="For study.html and the tables.")],
    ignore: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A marker that ends a trial and begins none; can be repeated."),
    ] = None,
    join: Annotated[bool, Option("--join", help="The files in each folder are parts of one drive.")] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDR", help="Run on this Dask cluster.")] = None,
    force: Force = False,
) -> None:
    """Measure each trial of a driver study, and compare its conditions."""
    from lanerisk.setup import Setup
    from lanerisk.study.experiment.run import PAGE, run_study

    found = run_study(
        folder,
        baseline,
        Setup(config),
        progress,
        out=out,
        ignore=ignore or (),
        join=join,
        scheduler=scheduler,
        force=force,
        start_processes=True,
    )
    print(found.outline())
    log.info("The page is %s, with the tables beside it.", out / PAGE)
