"""Drafts a profile. What the database and the recording leave uncertain is commented out, with the reason."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lanerisk.errors import InputError
from lanerisk.inputs.profile.loader import Profile, load_profile
from lanerisk.inputs.profile.schema import TABLES, Car
from lanerisk.study.check.candidates import Candidates, describe
from lanerisk.study.check.proposal import (
    BY_CENTRE,
    BY_MARKING,
    UNKNOWN_SIGN,
    Proposal,
    comment,
    doubt_orphans,
)
from lanerisk.study.check.traffic import Files, Live
from lanerisk.study.check.try_out import try_out

log = logging.getLogger(__name__)


def draft_profile(candidates: Candidates, folder: Path, traffic: Files | Live | None = None) -> str:
    """A profile to be saved in `folder`."""
    chosen = {table: proposals[0] for table, proposals in candidates.likely.items() if proposals}
    _choose_lane(chosen)
    if traffic and (readable := [one for one in chosen.values() if _is_readable(one)]):
        try:
            try_out(readable, _as_profile(readable, candidates.dbcs), traffic)
        except InputError as error:
            log.warning("The draft goes by the database alone. %s", error)
    doubt_orphans(chosen)

    paths = [os.path.relpath(path, folder) for path in candidates.dbcs]
    paths = [
        str(dbc.resolve()) if path.startswith("../..") else path
        for dbc, path in zip(candidates.dbcs, paths, strict=True)
    ]
    lines = [
        "# A draft. Read each choice, then test it with lanerisk check. Steering and yaw rate are taken as",
        "# positive to the left, unless the database or the recording says otherwise.",
        _dbc_line(paths),
        "",
        "# # Measure it: no database or recording gives the width, and the forecast depends on it.",
        "# [car]",
        f"# width_m = {Car().width_m}",
    ]
    for table, proposal in chosen.items():
        others = [f"or: {describe(other.signal)}" for other in candidates.likely[table][1:]]
        lines += ["", *proposal.drafted(), *map(comment, others)]
    if missing := [table for table in TABLES if table not in chosen]:
        lines += ["", f"# Nothing likely for: {', '.join(missing)}"]
    return "\n".join(lines)


def _choose_lane(chosen: dict[str, Proposal]) -> None:
    """A profile gives the markings, or the lane's centre and width."""
    by_marking, by_centre = (
        all(table in chosen and _is_readable(chosen[table]) for table in way)
        for way in (BY_MARKING, BY_CENTRE)
    )
    used, unused = (BY_CENTRE, BY_MARKING) if by_centre and not by_marking else (BY_MARKING, BY_CENTRE)
    for table in chosen.keys() & unused:
        chosen[table].doubts.append(
            f"[{'] with ['.join(unused)}] can stand in place of [{'] and ['.join(used)}]."
        )


def _is_readable(proposal: Proposal) -> bool:
    return {*proposal.doubts} <= {UNKNOWN_SIGN}


def _as_profile(proposals: list[Proposal], dbcs: Sequence[Path]) -> Profile:
    lines = [_dbc_line([str(dbc.resolve()) for dbc in dbcs])]
    with TemporaryDirectory() as folder:
        path = Path(folder, "draft.toml")
        path.write_text("\n".join(lines + [line for one in proposals for line in one.lines()]), "utf-8")
        return load_profile([str(path)])


def _dbc_line(paths: list[str]) -> str:
    return f"dbc = {json.dumps(paths[0] if len(paths) == 1 else paths, ensure_ascii=False)}"
