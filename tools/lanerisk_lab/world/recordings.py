"""Recorded scenes, and which of them are kept out of training."""

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from lanerisk.errors import InputError
from lanerisk_lab.arrays import Array
from lanerisk_lab.world.simulator import Scene

CHANCE_MARKS, CHANCE_SHARE = 20, 0.03
"""Unrelated scenes share fewer marks than that, or a smaller share of them."""


class Recording(NamedTuple):
    name: str
    scene: Scene
    marks: frozenset[float]
    """They tell where two files show the same driving under other vehicle numbers."""


def split(recordings: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Training and held-out scenes: every third group is held out."""
    is_held_out = _groups(recordings) % 3 == 2
    return list(compress(recordings, ~is_held_out)), list(compress(recordings, is_held_out))


def unseen(recordings: list[Recording], trained_on: Collection[str]) -> list[Recording]:
    groups = _groups(recordings)
    is_seen = np.isin(groups, groups[[one.name in trained_on for one in recordings]])
    if is_seen.all():
        raise InputError("Every one of these scenes was trained on, or overlaps one that was. Give others.")
    return list(compress(recordings, ~is_seen))


def _groups(recordings: list[Recording]) -> Array:
    """Scenes that overlap have the same number."""
    shared = np.array([[len(one.marks & other.marks) for other in recordings] for one in recordings])
    fewer = np.minimum.outer(shared.diagonal(), shared.diagonal())
    return connected_components(shared >= np.maximum(CHANCE_MARKS, CHANCE_SHARE * fewer))[1]
