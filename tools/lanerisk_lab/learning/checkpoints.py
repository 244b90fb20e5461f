"""Trains to a file, and goes on from where an interrupted training got to."""

import logging
import time
from collections import deque
from pathlib import Path

import msgspec
import numpy as np

from lanerisk.errors import InputError
from lanerisk_lab.drivers import storage
from lanerisk_lab.learning.recipes import RECIPES
from lanerisk_lab.learning.training import new_state, train
from lanerisk_lab.world.recordings import Recording

CHECKPOINT_ROUNDS = 25

log = logging.getLogger(__name__)


def train_to_file(name: str, recordings: list[Recording], seed: int, effort: float, out: Path) -> None:
    recipe, checkpoint = RECIPES[name].scaled(effort), out.with_name(f"{out.stem}.checkpoint.npz")
    rounds, scenes = sum(stage.rounds for stage in recipe.stages), tuple(one.name for one in recordings)
    label, state = storage.Label(storage.FORMAT, name, seed, scenes, rounds, 0), new_state(recipe, seed)
    if checkpoint.exists():
        found = storage.load_label(checkpoint)
        if msgspec.structs.replace(found, rounds_done=0) != label:
            raise InputError(f"{checkpoint} is from another training. Delete it, or give another --out.")
        label, state = found, storage.load(checkpoint, "state", state)
        log.info("Going on from round %d in %s.", label.rounds_done, checkpoint)
    storage.save(checkpoint, label, policy=state.policy, state=state)  # a bad --out shows now, not at the end

    began_s, lately = time.monotonic(), deque[dict](maxlen=CHECKPOINT_ROUNDS)
    for state, news in train(recipe, recordings, seed, state, label.rounds_done):  # noqa: B020
        label = msgspec.structs.replace(label, rounds_done=label.rounds_done + 1)
        lately.append(news)
        if label.rounds_done % CHECKPOINT_ROUNDS == 0:
            storage.save(checkpoint, label, policy=state.policy, state=state)
            rates = [f"{key} {np.mean([one[key] for one in lately if one]):.2%}" for key in news] or [
                "cloning"
            ]
            elapsed_s = time.monotonic() - began_s
            log.info("Round %d of %d, %.0f s: %s", label.rounds_done, rounds, elapsed_s, ", ".join(rates))
    storage.save(out, label, policy=state.policy)
    checkpoint.unlink()
