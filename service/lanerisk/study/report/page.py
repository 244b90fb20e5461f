"""Replays a drive and fills the page's template."""

import logging
import math
from collections.abc import Callable
from importlib.metadata import version
from logging.handlers import BufferingHandler
from pathlib import Path

import jinja2
import numpy as np

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.playback.discovery import DriveFiles
from lanerisk.playback.player import open_drive
from lanerisk.setup import Setup
from lanerisk.study.fleet.analysis import Analyst
from lanerisk.study.fleet.job import risks_of
from lanerisk.study.report import tallies, wording
from lanerisk.study.report.chart import chart
from lanerisk.study.report.moments import riskiest_moments
from lanerisk.study.report.trace import trace_drive

SECTION_CYCLES = 120 * STEPS_PER_S
MOST_SECTIONS = 36


def report_page(setup: Setup, drive: DriveFiles, on_progress: Callable[[float], None] | None = None) -> str:
    analyst, remarks, logger = Analyst(drive.name), BufferingHandler(10**6), logging.getLogger("lanerisk")
    remarks.setLevel(logging.WARNING)
    logger.addHandler(remarks)  # whoever is sent the page must also learn that the recording was damaged
    try:
        playback = open_drive(drive.files, setup)
        trace = trace_drive(str(drive.files[0]), risks_of(playback, analyst, on_progress, paths=True))
        (whole, *periods), warnings = analyst.summary()
    finally:
        logger.removeHandler(remarks)

    cycles = range(len(trace.cycles))
    section = SECTION_CYCLES * math.ceil(len(cycles) / SECTION_CYCLES / MOST_SECTIONS)
    # Marked periods follow one another up to the drive's end.
    lengths = [round((period.duration_s or 0) * STEPS_PER_S) for period in periods]
    period_cycles = len(cycles) - np.cumsum(lengths[::-1], dtype=int)[::-1]
    return _template().render(
        version=version("lanerisk"),
        drive=drive,
        config=playback.setup.config,
        vehicles=[Path(name).name for name in playback.setup.config.vehicle],
        remarks=[record.getMessage() for record in remarks.buffer],
        trace=trace,
        breaks=trace.breaks().tolist(),
        whole=whole,
        periods=list(zip(period_cycles.tolist(), periods, strict=True)),
        warnings=list(zip(tallies.warning_cycles(trace, warnings), warnings, strict=True)),
        overview=chart(trace, cycles),
        sections=[chart(trace, cycles[start : start + section]) for start in cycles[::section]],
        moments=[(moment, chart(trace, moment.shown, 6, moment.cycle)) for moment in riskiest_moments(trace)],
        reasons=tallies.seconds_by_reason(trace),
        gazes=tallies.seconds_by_gaze(trace),
        unfinished_glances_s=tallies.unfinished_glances_s(trace),
        glances=tallies.glances_by_length(trace),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= wording.FILTERS
    return environment.get_template("page.html")
