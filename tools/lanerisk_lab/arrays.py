"""Tuples of arrays that are handled as one."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

Array = Any
"""NumPy's while a scene is put together, and JAX's in compiled code."""


def pick[Tree](tree: Tree, index: Any) -> Tree:
    return jax.tree.map(lambda leaf: leaf[index], tree)


def stack[Tree](trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def as_numpy[Tree](tree: Tree) -> Tree:
    return jax.tree.map(np.asarray, tree)
