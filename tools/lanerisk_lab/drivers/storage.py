"""Policy files and checkpoints: NumPy archives with a JSON label, and no pickles."""

import zipfile
from pathlib import Path

import jax
import msgspec
import numpy as np

from lanerisk.errors import InputError
from lanerisk.inputs.text import unreadable
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import starting_with
from lanerisk_lab.drivers.features import ALL_FEATURES, PAPER_FEATURES
from lanerisk_lab.drivers.policy import Policy, new_policy

FORMAT = 1
"""Stored weights also depend on the features and the network, so a change to those needs a migration."""
LARGEST_MB = 20
POLICY = starting_with("a policy file", rb'PK.{28}label\.npy.*\{"format":\d+,"recipe":')


class Label(msgspec.Struct, frozen=True):
    """How a policy was made."""

    format: int
    recipe: str
    seed: int
    scenes: tuple[str, ...]
    rounds: int
    rounds_done: int


def save(path: Path, outputs: Outputs, label: Label, **parts: object) -> None:
    """Every file has the part `policy`. A checkpoint has the rest of the training's state too."""
    with outputs.binary(path, POLICY) as file:
        np.savez(file, allow_pickle=False, label=msgspec.json.encode(label), **_named(parts))


class Stored:
    """A file's label and arrays."""

    def __init__(self, path: Path) -> None:
        self._path, self._arrays = path, _read(path)
        try:
            self.label = msgspec.json.decode(self._arrays["label"].tobytes(), type=Label)
        except (KeyError, msgspec.DecodeError) as error:
            raise InputError(f"{path} has no label, so `lanerisk-lab train` did not write it.") from error
        if self.label.format != FORMAT:
            raise InputError(
                f"{path} has format {self.label.format}, and this release reads {FORMAT}. Update lanerisk."
            )

    def policy(self) -> Policy:
        sees_all = len(self._arrays.get("policy/encoder/weights", ())) == ALL_FEATURES
        blank = new_policy(ALL_FEATURES if sees_all else PAPER_FEATURES, np.random.default_rng(0))
        return self.part("policy", blank)

    def part[Tree](self, part: str, blank: Tree) -> Tree:
        wanted = _named({part: blank})
        for name, like in wanted.items():
            found = self._arrays.get(name, np.array(None))
            if (found.shape, found.dtype) != (like.shape, like.dtype) or not np.isfinite(found).all():
                raise InputError(
                    f"{self._path} is damaged: {name} is missing, or is not {like.shape} finite numbers."
                )
        return jax.tree.unflatten(jax.tree.structure(blank), [self._arrays[name] for name in wanted])


def _named(parts: dict[str, object]) -> dict[str, np.ndarray]:
    leaves = jax.tree.leaves_with_path(parts)
    return {jax.tree_util.keystr(path, simple=True, separator="/"): np.asarray(leaf) for path, leaf in leaves}


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_MB * 1e6:
                raise InputError(f"{path} holds over {LARGEST_MB} MB, so it is no policy file.")
        with np.load(path) as arrays:
            return {name: np.asarray(arrays[name]) for name in arrays}
    except OSError as error:
        raise unreadable(path, error) from error
    except (zipfile.BadZipFile, ValueError) as error:
        raise InputError(f"{path} is not a whole policy file. `lanerisk-lab train` writes one.") from error
