"""Tuples of arrays that are handled as one."""

from collections.abc import Sequence
from typing import Any, TypeVar

import jax
import numpy as np

Array = Any
"""NumPy's while a scene is put together, and JAX's in compiled code."""
Tree = TypeVar("Tree")


def pick(tree: Tree, index: Any) -> Tree:
    return jax.tree.map(lambda leaf: leaf[index], tree)


def stack(trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def as_numpy(tree: Tree) -> Tree:
    return jax.tree.map(np.asarray, tree)
