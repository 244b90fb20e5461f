"""`fit`."""

from typing import Unpack

from lanerisk.api.arguments import (
    Drives,
    FileName,
    ProfileOptions,
    drives_of,
    path_of,
    setup_for,
)
from lanerisk.api.fitted_model import FittedModel
from lanerisk.outputs.kinds import MODEL, with_checksum
from lanerisk.playback.discovery import outputs_for
from lanerisk.progress import Progress, no_progress
from lanerisk.study.drives import load_drives
from lanerisk.study.fingerprints import fingerprint_comments
from lanerisk.study.learning.full import fit_full
from lanerisk.study.learning.model_file import model_text
from lanerisk.study.learning.paper import fit_paper


def fit(
    inputs: Drives,
    *,
    out: FileName | None = None,
    join: bool = False,
    paper: bool = False,
    note: str = "",
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ProfileOptions],
) -> FittedModel:
    """Learns a driver model from recordings. Each file or DataFrame is a drive, unless `join`.

    `paper` fits only the paper's model. `note` is a comment for the file, which `out` saves.
    """
    setup, sources = setup_for(fit, options), drives_of(inputs, join=join)
    outputs = outputs_for((source.files for source in sources), setup, force, with_model=False)
    if out:
        outputs.check(path_of(out), MODEL)
    with progress("Reading", len(sources)) as advance:
        drives = load_drives(sources, setup, None, advance)
    with progress("Fitting", 1) as advance:
        found = fit_paper(drives) if paper else fit_full(drives, advance)
    text = with_checksum(
        model_text(found.model, [*note.splitlines(), *found.notes, *fingerprint_comments(drives)])
    )
    fitted = FittedModel(text, found.notes, outputs)
    if out:
        fitted.save(out, force=force)
    return fitted
