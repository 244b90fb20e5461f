import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lanerisk.cli.options import PROFILE, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config, given_settings

log = logging.getLogger(__name__)


@with_config(*PROFILE, "interface", "channel", "bitrate", "samples")
def check(
    config: Config,
    logs: Annotated[
        list[Path] | None, Argument(metavar="[LOG]...", help="The files of one drive, or a recorded folder.")
    ] = None,
    seconds: Annotated[float, Option(min=0.1, max=3600, help="How long to listen to a live bus.")] = 10,
    out: Annotated[Path | None, Option(help="For the draft or the findings. No profile is replaced.")] = None,
) -> None:
    """Say whether a log or a live bus, and a vehicle profile, are fit to use, and what to change.

    With --dbc and no --vehicle, draft a profile from the DBC's likely signals.
    Given a table that no profile reads, draft one from its header and values.
    """
    from lanerisk.inputs.profile.catalogue import ForeignDbcError
    from lanerisk.outputs.kinds import FINDINGS
    from lanerisk.playback.discovery import find_drive, outputs_for
    from lanerisk.playback.player import open_drive
    from lanerisk.setup import Setup
    from lanerisk.study.check.candidates import Candidates
    from lanerisk.study.check.column_draft import draft_for_columns
    from lanerisk.study.check.draft import draft_profile
    from lanerisk.study.check.report import profile_text, verdict_text
    from lanerisk.study.check.traffic import Files, Live, Played
    from lanerisk.study.check.unmapped import find_unmapped
    from lanerisk.study.check.verdict import judge

    setup, files = Setup(config), find_drive(logs).files if logs else ()
    outputs = outputs_for([files], setup, force=None)
    if out:
        outputs.check(out, FINDINGS)
    playback = open_drive(files, setup)
    is_live = config.interface or config.channel or config.buses or config.samples
    traffic = Played(playback) if logs else Live(config, seconds) if is_live else None
    may_draft = config.dbc and "vehicle" not in given_settings(config)
    wants_draft = may_draft and (not traffic or (out and out.suffix.lower() == ".toml"))
    try:
        profile = None if wants_draft else playback.setup.profile
    except ForeignDbcError:
        if not may_draft:
            raise
        profile = None

    problems = []
    unmapped = next(find_unmapped(files), None) if not (profile and profile.mapped) else None
    if profile is None:
        candidates = Candidates(config.dbc, traffic.senders() if traffic else set(), config.bus)
        others = [file for file in files if not (unmapped and file == unmapped.path)]
        recording = Files(others, config) if logs else traffic  # to be read with the draft
        text = draft_profile(candidates, out.parent if out else Path(), recording)
        log.info("Drafted a profile. Finish it, then test it with --vehicle.")
    elif unmapped:
        text = draft_for_columns(unmapped, files, profile, playback.setup.config)
        log.info("Drafted a profile for %s. Finish it, then test it with --vehicle.", unmapped.path)
    elif traffic is None:
        text = profile_text(profile)
    else:
        with progress("Checking", traffic.size) as advance:
            verdict = judge(traffic, profile, advance)
        dbcs = playback.setup.config.dbc
        hints = Candidates(dbcs, traffic.senders()).hints(verdict.survey.tallies) if dbcs else []
        text, problems = verdict_text(verdict, profile, hints), verdict.problems
    with outputs.text(out, FINDINGS) as file:
        print(text, file=file)
    raise Exit(1 if problems else 0)
