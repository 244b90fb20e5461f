"""On every real clip, the page agrees with the replay's rows, with warnings.csv and with `evaluate`."""

import re
from collections import Counter
from itertools import groupby

import numpy as np

from lanerisk.config import Config
from lanerisk.playback.discovery import DriveFiles
from lanerisk.setup import Setup
from lanerisk.study.drives import load_drives
from lanerisk.study.fleet.analysis import Analyst
from lanerisk.study.fleet.periods import Period
from lanerisk.study.fleet.warning_outcomes import outcome_row
from lanerisk.study.lane_keeping import find_departures
from lanerisk.study.report import chart, page, wording
from support import SHARED, needs_shared


def parts(pattern, html):
    """Each one's cycle, from its link to the timeline, and its text."""
    for part in re.findall(pattern, html, re.S):
        cycle = int(re.search(r'href="#at-(\d+)"', part)[1])
        assert f'id="at-{cycle}"' in html
        yield cycle, " ".join(re.sub("<[^>]*>", " ", part).split())


def gravest(rows):
    return next((level for level in ("alert", "caution") if level in {row.warning for row in rows}), None)


def check_warnings(table, rows, departures):
    runs = [list(run) for is_on, run in groupby(rows, lambda row: row.warning != "none") if is_on]
    assert [rows[cycle] for cycle in table] == [run[0] for run in runs]
    for (cycle, text), run in zip(table.items(), runs, strict=True):
        assert f" {gravest(run)} " in text
        assert f" {len(run) / 25:.1f} s " in text
        if "left the lane" in text:
            lead = re.search(r"left the lane.*?(\d+\.\d s (before|after)|as it crossed)", text)[1]
            assert lead.split() in [wording.lead((start - cycle) / 25).split() for start in departures]


def check_card(cycle, text, rows, table, departures):
    before, at = rows[max(cycle - 74, 0) : cycle + 1], rows[cycle]
    gazes = {row.gaze for row in before}
    assert ("Eyes on the road for" in text) <= (gazes == {"road"})
    assert ("Gaze not known" in text) == ("unknown" in gazes or len(before) < 75)
    assert ("in a glance" in text) >= (sum(row.gaze not in ("road", "unknown") for row in before) > 5)
    assert ("Left the lane" in text) == (cycle in departures and ", to the " in text)
    if "no warning" in text:
        assert (
            gravest(rows[cycle : cycle + 8] if ", to the " in text else rows[max(cycle - 99, 0) : cycle + 99])
            is None
        )
    assert (" alert " in text) >= (at.warning == "alert")
    side = re.search(r", to the (left|right)", text)
    if side and at.offset_m is not None and abs(at.offset_m) > 0.6:
        assert side[1] == ("left" if at.offset_m > 0 else "right")
    if first := re.search(r"Warned (\d+\.\d) s (before|after)", text):
        lead = f"{first[1]} s {first[2]}"
        (told,) = (
            row for start, row in table.items() if wording.lead((cycle - start) / 25).split() == lead.split()
        )
        assert re.search(r"\d (.*?), to the", text[2:])[1].lower() in told
        assert lead in told


@needs_shared
def test_cards_and_tables_agree_with_the_rows(monkeypatch):
    setup, rows, analysts, told = Setup(Config(trajectories=10, horizon=2)), [], [], Counter()

    def noting(analyst, *arguments, **options):
        analysts.append(analyst)
        for risks in replay(analyst, *arguments, **options):
            rows.extend(risks)
            yield risks

    replay = Analyst.replay
    monkeypatch.setattr(Analyst, "replay", noting)
    monkeypatch.setattr(chart, "MOST_COLUMNS", 10)  # the outlines are not looked at
    for path in sorted((SHARED / "100car" / "logs").iterdir()):
        rows.clear()
        source = DriveFiles(path.name, (path,))
        html, (drive,) = page.report_page(setup, source), load_drives([source], setup)
        departures = np.setdiff1d(find_departures(drive.keeping, 2)[1], -1).tolist()
        assert [crossing.cycles.start for crossing in analysts[-1].account.departures] == departures

        table = dict(parts(r'<tr>\s*<td><a href="#at-.*?</tr>', html))
        check_warnings(table, rows, departures)
        for warning, text in zip(analysts[-1].account.warnings, table.values(), strict=True):
            assert wording.spelt(outcome_row(warning, Period(drive="")).outcome, "outcomes") in text
        for cycle, text in parts("<figcaption>.*?</figcaption>", html):
            check_card(cycle, text, rows, table, departures)
            told.update(re.findall("Left the lane|Changed lane|no warning|Gaze not known|s after", text))
    assert len(told) == 5
