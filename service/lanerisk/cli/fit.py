import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import PROFILE, Force, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.live.playback import outputs_for
from lanerisk.outputs.kinds import MODEL, with_checksum
from lanerisk.setup import Setup
from lanerisk.study.drives import load_drives
from lanerisk.study.fleet.drives import find_drives
from lanerisk.study.learning.full import fit_full
from lanerisk.study.learning.model_file import model_text
from lanerisk.study.learning.paper import fit_paper

log = logging.getLogger(__name__)


@with_config(*PROFILE)
def fit(
    config: Config,
    inputs: Annotated[list[Path], Argument(help="CAN logs, signal tables, or folders of them.")],
    out: Annotated[Path | None, Option(metavar="MODEL", help="The model file to write.")] = None,
    paper: Annotated[bool, Option("--paper", help="Fit only the paper's model.")] = False,
    note: Annotated[str, Option(metavar="TEXT", help="A comment for the file, such as a credit.")] = "",
    force: Force = False,
) -> None:
    """Learn a driver model from recordings."""
    setup, sources = Setup(config), find_drives(inputs)
    outputs = outputs_for((source.files for source in sources), setup, force, with_model=False)
    with outputs.text(out, MODEL) as file:
        with progress("Reading", len(sources)) as advance:
            drives = load_drives(sources, setup, None, advance)
        with progress("Fitting", 1) as advance:
            if paper:
                model, _, notes = fit_paper(drives)
            else:
                model, notes = fit_full(drives, advance)
        file.write(with_checksum(model_text(model, [*note.splitlines(), *notes])))
    log.info("\n".join(notes))
