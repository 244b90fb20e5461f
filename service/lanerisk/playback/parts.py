"""Sorts the files of one drive into those that play one after another and those that play side by side."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, combinations, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from lanerisk.inputs.merge import Batch

_EARLIEST_DATE_S = 1e8
"""A time beyond this is a date, and no clock starts afresh there."""


class Part(NamedTuple):
    path: Path
    content: Set[Any] = frozenset()
    """Its quantities, or the senders of its wanted frames."""
    start_s: float = 0.0
    reaches_s: float = 0.0
    """As far as it was read to find its content. It may go on for longer."""
    batches: Iterable[Batch] = ()
    columns: Sequence[str] = ()
    """Of a table, with the empty ones."""

    def runs_beside(self, other: Part) -> bool:
        """By more than the few samples that successive files may share."""
        early, late = sorted([self, other], key=lambda part: (part.start_s, -part.reaches_s))
        return late.start_s <= (early.start_s + early.reaches_s) / 2


class Track(NamedTuple):
    """Parts that hold the same signals, in the order that they play."""

    parts: list[Part]
    starts_afresh: bool

    @property
    def name(self) -> str:
        return str(self.parts[0].path)

    def batches(self) -> Iterator[Batch]:
        return chain.from_iterable(part.batches for part in self.parts)

    def rivals(self) -> Iterator[tuple[Part, Part]]:
        """Files of different sensors that give a signal for the same time."""
        for one, other in combinations(self.parts, 2):
            shared = len(one.content & other.content)
            if one.columns == other.columns and shared == min(len(one.content), len(other.content)):
                continue  # one logger's parts, in one of which a sensor was off
            if 0 < shared <= len(one.content | other.content) / 2 and one.runs_beside(other):
                yield one, other


def natural_order(path: Path) -> list[str | int]:
    """Puts part2 before part10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", str(path)))]


def find_tracks(parts: Sequence[Part]) -> list[Track]:
    """In order of their content, so that names decide nothing but the order of parts that start afresh."""
    groups: list[tuple[set[Any], list[Part]]] = []
    for part in parts:
        linked = [group for group in groups if group[0] & part.content]
        content = {*part.content}.union(*(content for content, _ in linked))
        groups = [group for group in groups if not group[0] & part.content]
        groups.append((content, [part, *(member for _, members in linked for member in members)]))
    return [_track(members) for _, members in sorted(groups, key=lambda group: sorted(group[0]))]


def _track(parts: list[Part]) -> Track:
    by_name = sorted(parts, key=lambda part: natural_order(part.path.absolute()))
    by_time = sorted(by_name, key=lambda part: (part.start_s, part.reaches_s))
    starts_afresh = any(
        late.start_s < _EARLIEST_DATE_S and early.content & late.content and early.runs_beside(late)
        for early, late in pairwise(by_time)
    )
    return Track(by_name if starts_afresh else by_time, starts_afresh)
