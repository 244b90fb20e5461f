"""Drafts a profile from a table's header and values, and tests it. What is uncertain is commented out."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.csv_reader import column_name
from lanerisk.inputs.profile.column_profile import title_of
from lanerisk.inputs.profile.columns import Column
from lanerisk.inputs.profile.loader import Profile, load_profile
from lanerisk.inputs.profile.schema import TABLES
from lanerisk.inputs.profile.units import unit_size, units_of
from lanerisk.inputs.profile.values import COLUMNS, TIME
from lanerisk.samples import Quantity
from lanerisk.study.check.alignment import align, quietly
from lanerisk.study.check.meanings import state_of
from lanerisk.study.check.names import LEFT, RIGHT, Fit, fit_of, has, words
from lanerisk.study.check.proposal import BY_CENTRE, Proposal, comment, doubt_orphans
from lanerisk.study.check.report import draft_findings
from lanerisk.study.check.traffic import Files
from lanerisk.study.check.try_out import try_out
from lanerisk.study.check.unmapped import MOST_ROWS, Unmapped, numbers_of
from lanerisk.study.check.verdict import judge

ROAD_HALF_WIDTH_DEG, ROAD_HALF_HEIGHT_DEG = 15, 10
MOST_ZONES = 60

_ZONE = r"zones?|aois?|regions?|areas?|object name|gaze|glances?|look\w*|behaviou?r|location|target|label"
_NO_ZONE = r"valid\w*|q|qual\w*|conf\w*|[xyz]|angle|tasks?|conditions?|markers?|type"
_SIDEWAYS, _UPWARDS = "yaw|heading|azimuth|horizontal|angle [xh]", "pitch|elevation|vertical|angle [yv]"
_MARKER = "markers?|events?|triggers?|tasks?|conditions?|sync|annotations?|notes?"

log = logging.getLogger(__name__)


def draft_for_columns(source: Unmapped, paths: Sequence[Path], car: Profile, config: Config) -> str:
    """`paths` are the source and the other files of its drive, which `car` reads."""
    gaze, has_car = [*_gaze(source)], len(paths) > 1
    is_for_clock = has_car and bool(gaze)
    signals, marker = _signals(source, is_for_clock=is_for_clock), [*_marker(source)]
    time = ["[time]", *_lines(source.time), *map(comment, filter(None, [source.time_doubt]))]

    def tables() -> list[str]:
        return [*time, *gaze, *(line for one in signals.values() for line in ["", *one.drafted()]), *marker]

    with TemporaryDirectory() as folder, quietly():

        def drafted() -> Profile:
            (path := Path(folder, "draft.toml")).write_text("\n".join(tables()), "utf-8")
            own = load_profile([str(path)])
            return replace(car, mapped=[*car.mapped, *own.mapped], files=[*car.files, *own.files])

        try:
            for alignment in [*align(paths, drafted(), config.bus)][-1:]:
                time += [
                    f"{key} = {value}" for key, value in alignment.settings().items() if alignment.is_off
                ]
                time.append(
                    comment(f"Found {alignment.finding()}." if alignment.is_off else alignment.finding())
                )
            if not is_for_clock and (active := [one for one in signals.values() if not one.doubts]):
                with suppress(InputError):  # the verdict says what is wrong
                    try_out(active, drafted(), Files(paths, config))
                doubt_orphans(signals)
            verdict = judge(Files(paths, config), profile := drafted(), lambda _: None)
            findings = draft_findings(
                verdict, profile, needs_car=has_car or Quantity.SPEED_MPS in verdict.survey.tallies
            )
        except InputError as error:
            findings = [f"It cannot be used yet. {error}"]
        findings = [
            re.sub(re.escape(f"{folder}/draft.toml") + r"(, line \d+)?: ?", "", line) for line in findings
        ]
    if not has_car:
        time.append(
            "# offset_s = 0  # added, to reach the car's clock; check finds it, given the car's log too"
        )
    log.info("\n".join(findings))
    heading = comment(f"A draft for {source.path.name}. Read each choice, then test it with lanerisk check.")
    return "\n".join([heading, "", *tables(), "", "# As it stands, it gives:", *map(comment, findings)])


def _gaze(source: Unmapped) -> Iterator[str]:
    """A shipped profile that fits says when the tracker is lost and the eyes are closed."""
    keys: dict[str, Any] = {}
    when: dict[str, Any] = {}
    for shipped in load_profile(["smart-eye", "openface"]).mapped:
        if column_map := shipped.map_to(source.units):
            known = column_map.tables["gaze"].keys
            keys = {key: known[key] for key in ("signal", "valid") if key in known}
            when = {
                state: known["when"][state] for state in ("eyes_closed", "unknown") if state in known["when"]
            }
            when |= {"off_road": known["when"]["off_road"]} if "off_road" in known["when"] else {}
    if not keys and (quality := _quality(source)):
        keys["valid"] = quality
    zone = title_of(keys.pop("signal", "\0"), source.units) or _zone_column(source)
    if zone:
        notes = [*_name_zones(source.cells([zone], MOST_ROWS)[0], when)]
        keys = {"signal": zone} | keys | ({"otherwise": "off_road"} if [*when] == ["road"] else {})
    elif road := _road_region(source):
        when["road"], keys["otherwise"] = road, "off_road"
        notes = ["The road is centred on the median gaze, which holds if the driver mostly looks at it."]
    else:
        return
    lines = ["[gaze]", *_lines(keys), *_lines({f"when.{state}": tests for state, tests in when.items()})]
    yield from ["", *(lines if when else map(comment, lines)), *map(comment, notes)]


def _zone_column(source: Unmapped) -> str | None:
    """By its title, and by how many of its values are zones that we know."""
    scores = {}
    for title, cells in source.first_cells([*source.units][:1000]).items():
        zones = [*{*cells} - {""}]
        if 0 < len(zones) <= MOST_ZONES and not has(_NO_ZONE, words(title)):
            numbers = numbers_of(zones)
            may_be_zones = np.isnan(numbers).any() or (len(zones) > 1 and not (numbers % 1).any())
            known = sum(state_of(zone, "gaze") not in (None, "unknown") for zone in zones)
            scores[title] = known + 1.5 * (may_be_zones and has(_ZONE, words(title)))
    return max(scores, key=scores.__getitem__) if max(scores.values(), default=0) > 1 else None


def _name_zones(cells: list[str], when: dict[str, Any]) -> Iterator[str]:
    """Adds those whose meaning is plain to `when`, and gives a note on each of the others."""
    for zone, count in Counter(filter(None, cells)).most_common(MOST_ZONES):
        state = state_of(zone, "gaze")
        if state and isinstance(when.setdefault(state, []), list):
            when[state] = [*when[state], zone]
        elif not (state or (zone == "0" and "off_road" in when)):
            yield f"Not named, and so not the road: {_toml(zone)}, in {count / len(cells):.1%} of the rows."
    if "road" not in when:
        yield 'when.road = ["..."]  # give the zones that are the road'


def _road_region(source: Unmapped) -> list[dict[str, Any]]:
    tests = []
    for axis, half_deg in ((_SIDEWAYS, ROAD_HALF_WIDTH_DEG), (_UPWARDS, ROAD_HALF_HEIGHT_DEG)):
        titles = [
            title
            for title in source.units
            if has(axis, words(title)) and not has("rate|veh\\w*|car|lane|head", words(title))
        ]
        titles = [title for title in titles if has("gaze|eyes?|azimuth|elevation", words(title))]
        if not titles:
            return []
        title = min(titles, key=lambda title: has(f"{LEFT}|{RIGHT}", words(title)))
        angles = numbers_of(source.cells([title], MOST_ROWS)[0])
        if not len(angles := angles[np.isfinite(angles) & (angles != 0)]):
            return []
        size = unit_size(source.units[title], "angle") or (
            1.0 if np.abs(angles).max() <= 2 * np.pi else np.pi / 180
        )
        centre, half = float(np.median(angles)), float(np.radians(half_deg) / size)
        tests.append({"signal": title, "min": round(centre - half, 3), "max": round(centre + half, 3)})
    return tests


def _quality(source: Unmapped) -> dict[str, Any] | None:
    titles = [
        title for title in source.units if has(r"qual\w*|conf\w*|q|valid|validity|success|worn", words(title))
    ]
    titles = [title for title in titles if not has("lanes?|lines?|head|pupil|gps", words(title))]
    for title, cells in source.first_cells(
        sorted(titles, key=lambda one: not has("gaze", words(one)))
    ).items():
        if len(values := (numbers := numbers_of(cells))[np.isfinite(numbers)]) and values.min() >= 0:
            top = 1 if values.max() <= 1 else 100
            if top / 2 <= np.median(values) <= top:
                return {"signal": title, "min": top / 2}
    return None


def _signals(source: Unmapped, *, is_for_clock: bool) -> dict[str, Proposal]:
    """The car's own. Beside the car's log, a tracker's copy of them serves only to line up the clocks."""
    chosen = {}
    for table, kind in TABLES.items():
        fits = {}
        for title, unit in source.units.items():
            name = title[: title.rindex(unit)] if unit and unit in title[1:] else title
            name = re.sub(r"(?i)^brak(e|ing)\W*$", "braking", name)
            name = (
                name
                if has(f"{LEFT}|{RIGHT}", words(name))
                else re.sub(r"(?i)pos(ition)?|deviation", " offset ", name)
            )
            column = Column(name, unit)
            column.message, column.length = "vehicle", 16 if kind.dimension not in ("", "share") else 1
            fit = Fit(np.inf, True) if _reads_as_ours(source, title, table) else fit_of(column, [], table)
            if table != "gaze" and fit:
                fits[title] = fit
        if fits and not ("end" in source.time and kind.dimension):
            chosen[table] = max(fits.items(), key=lambda pair: pair[1].score)
    proposals = {}
    for table, (title, fit) in chosen.items():
        proposals[table] = Proposal(table, Column(title, source.units[title]), {"signal": _toml(title)})
        keys, doubts = proposals[table].keys, proposals[table].doubts
        if _reads_as_ours(source, title, table):
            remark = f"Without this table, the column counts as {column_name(title)}. Rename it to drop it."
            proposals[table].remarks.append(remark)
        if not fit.is_plain:
            doubts.append("Its name does not make sure that this is the right column.")
        if not (dimension := TABLES[table].dimension):
            values = {cell.lower() for cell in source.first_cells([title])[title]} - {""}
            switch = ["0", "1", "0.0", "1.0", "true", "false"] * (table != "turn_signal")
            if not values <= {*TABLES[table].codes, *switch}:
                doubts.append("Give the values of each state, with `when`.")
        elif not unit_size(source.units[title], dimension):
            keys["unit"] = _toml(next(iter(units_of(dimension))))
            if not is_for_clock:
                doubts.append(f"Nothing says its unit. Choose from {', '.join(units_of(dimension))}.")
        if table in BY_CENTRE and (is_for_clock or "left_line" in chosen):
            doubts.append("[lane_offset] and [lane_width] go together, in place of the two markings.")
        if is_for_clock:
            keys["clock_only"] = "true"
    doubt_orphans(proposals)
    return proposals


def _reads_as_ours(source: Unmapped, title: str, table: str) -> bool:
    """Such a column is read in any case, and only a table of its own can mend its sign."""
    is_named = TABLES[table].quantities == (COLUMNS.get(column_name(title)),)
    return is_named and column_name(source.time.get("signal", "")) == TIME


def _marker(source: Unmapped) -> Iterator[str]:
    for title in [title for title in source.units if has(_MARKER, words(title))][:1]:
        cells = source.cells([title], MOST_ROWS)[0]
        changes = sum(one != other for one, other in pairwise(cells))
        lines = ["[marker]", *_lines({"signal": title})]
        yield from ["", *(lines if changes <= max(20, len(cells) / 50) else map(comment, lines))]


def _lines(keys: dict[str, Any]) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in keys.items()]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_lines(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
