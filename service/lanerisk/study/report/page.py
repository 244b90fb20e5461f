"""Replays a drive and fills the page's template."""

import math
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import jinja2

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.playback.discovery import DriveFiles
from lanerisk.playback.player import open_drive
from lanerisk.playback.remarks import kept_remarks
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst
from lanerisk.study.lane_keeping import DEPARTURE_S, DISTRACTION_WINDOW_S
from lanerisk.study.report import tallies, wording
from lanerisk.study.report.chart import chart
from lanerisk.study.report.moments import riskiest_moments
from lanerisk.study.report.trace import trace_drive

SECTION_CYCLES = 120 * STEPS_PER_S
MOST_SECTIONS = 36


def report_page(setup: Setup, drive: DriveFiles, on_progress: Callable[[float], None] | None = None) -> str:
    with kept_remarks() as remarks:  # whoever is sent the page must also learn of any damage
        playback = open_drive(drive.files, setup)
        analyst = Analyst(drive.name, playback.setup)
        trace = trace_drive(str(drive.files[0]), analyst.replay(playback, on_progress, paths=True))
        whole, *periods = analyst.summary().periods

    account, cycles = analyst.account, range(len(trace.cycles))
    cards, draw = riskiest_moments(trace, account), partial(chart, trace, account)
    section = SECTION_CYCLES * math.ceil(len(cycles) / SECTION_CYCLES / MOST_SECTIONS)
    files = [*drive.files, *playback.setup.files()]
    places = {*(card.moment.cycle for card in cards), *(warning.start for warning in account.warnings)}
    return _template().render(
        version=version("lanerisk"),
        drive=drive,
        config=playback.setup.config,
        vehicles=[Path(name).name for name in playback.setup.config.vehicle],
        remarks=[wording.without_folders(remark.getMessage(), files) for remark in remarks],
        trace=trace,
        account=account,
        whole=whole,
        periods=list(zip(analyst.period_starts, periods, strict=True)),
        places=sorted({*places, *analyst.period_starts, *(gap.cycle for gap in account.gaps)}),
        overview=draw(cycles),
        sections=[draw(cycles[start : start + section]) for start in cycles[::section]],
        cards=[(card, draw(card.shown, 6, card.forecast_at)) for card in cards],
        window_s=DISTRACTION_WINDOW_S,
        departure_s=DEPARTURE_S,
        reasons=tallies.seconds_by_reason(trace),
        gazes=tallies.seconds_by_gaze(trace),
        glances=tallies.glances_by_length(account.glances),
    )


@cache
def _template() -> jinja2.Template:
    return wording.environment().get_template("page.html")
