import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lanerisk.cli.options import PROFILE, with_config
from lanerisk.cli.progress import progress
from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.catalogue import ForeignDbcError
from lanerisk.inputs.profile import load_profile
from lanerisk.outputs.files import replacing
from lanerisk.study.check.candidates import Candidates
from lanerisk.study.check.report import profile_text, verdict_text
from lanerisk.study.check.traffic import Files, Live
from lanerisk.study.check.verdict import judge

log = logging.getLogger(__name__)


@with_config(*PROFILE, "interface", "channel", "bitrate", "samples")
def check(
    config: Config,
    logs: Annotated[list[Path] | None, Argument(metavar="[LOG]...", help="The files of one drive.")] = None,
    seconds: Annotated[float, Option(min=0.1, max=3600, help="How long to listen to a live bus.")] = 10,
    out: Annotated[Path | None, Option(help="A new file for the draft or the findings.")] = None,
) -> None:
    """Say whether a log or a live bus, and a vehicle profile, are fit to use, and what to change.

    With --dbc and no --vehicle, draft a profile from the DBC's likely signals.
    """
    if out and out.is_file():
        raise InputError(f"{out} is there already, and would be lost. Give another name for --out.")
    is_live = config.interface or config.channel or config.buses or config.samples
    traffic = Files(logs, config) if logs else Live(config, seconds) if is_live else None
    may_draft = config.dbc and config.vehicle == Config().vehicle
    wants_draft = may_draft and (not traffic or (out and out.suffix.lower() == ".toml"))
    try:
        profile = None if wants_draft else load_profile(config.vehicle, config.dbc)
    except ForeignDbcError:
        if not may_draft:
            raise
        profile = None

    problems = []
    if profile is None:
        text = Candidates(config.dbc, traffic.senders() if traffic else set()).draft(
            out.parent if out else Path()
        )
        log.info("Drafted a profile. Nothing is tested until you give it with --vehicle.")
    elif traffic is None:
        text = profile_text(profile)
    else:
        with progress("Checking", traffic.size) as advance:
            verdict = judge(traffic, profile, advance)
        hints = Candidates(config.dbc, traffic.senders()).hints(verdict.survey.tallies) if config.dbc else []
        text, problems = verdict_text(verdict, profile, hints), verdict.problems
    with replacing(out) as file:
        print(text, file=file)
    raise Exit(1 if problems else 0)
