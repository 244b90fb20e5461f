"""`replay` and `decode` of one drive into a file, batch by batch and without pandas."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from lanerisk.inputs.profile.values import Marker
from lanerisk.inputs.tables import write_table
from lanerisk.inputs.text import counted
from lanerisk.outputs.formats import Format, format_of, save_table
from lanerisk.outputs.kinds import SIGNAL_TABLE
from lanerisk.outputs.signal_table import signal_table
from lanerisk.playback.discovery import DriveFiles, outputs_for
from lanerisk.playback.joining import size_of
from lanerisk.playback.player import Listeners, open_drive
from lanerisk.progress import Progress
from lanerisk.setup import Setup

log = logging.getLogger(__name__)


def save_replay(
    drive: DriveFiles,
    setup: Setup,
    out: Path | None,
    progress: Progress,
    analysis: Path | None,
    publish: str | None,
    speed: float,
    force: bool,
) -> None:
    """The analysis and ZeroMQ are loaded only if they are asked for."""
    outputs = outputs_for([drive.files], setup, force)
    if analysis:
        from lanerisk.study.fleet.analysis import Analyst, check_analysis, write_analysis

        check_analysis(analysis, outputs)
    out = out or (Path(os.devnull) if publish else None)
    with progress(drive.name, size_of(drive.files)) as advance:
        playback = open_drive(drive.files, setup)
        if analysis:
            analyst = Analyst(drive.name, playback.setup)
            risks = analyst.replay(playback, advance, paths=bool(publish))
        else:
            risks = playback.risks(Listeners(advance), paths=bool(publish))
        if publish:
            from lanerisk.outputs.pacing import publish_paced

            risks = publish_paced(risks, publish, speed)
        save_table(playback.table(risks), out, outputs)
    if analysis:
        write_analysis(analysis, [analyst.summary()], outputs)


def save_signals(
    files: Sequence[Path], setup: Setup, out: Path | None, progress: Progress, *, force: bool
) -> None:
    outputs = outputs_for([files], setup, force)
    markers: list[Marker] = []
    with progress("Decoding", size_of(files)) as advance:
        samples = open_drive(files, setup).samples(
            Listeners(advance, on_marker=markers.append), as_written=True
        )
        if format_of(out) is Format.CSV:
            with outputs.text(out, SIGNAL_TABLE) as file:
                write_table(samples, file)
        else:
            save_table(signal_table(samples), out, outputs)
    if markers:
        log.warning(
            "The table leaves out %s. Keep the files that you decoded.", counted(len(markers), "marker")
        )
