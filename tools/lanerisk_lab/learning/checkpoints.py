"""Trains to a file, and goes on from where an interrupted training got to."""

import logging
import time
from pathlib import Path

import msgspec
import numpy as np

from lanerisk.errors import InputError
from lanerisk.outputs.files import Outputs
from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers import storage
from lanerisk_lab.learning.recipes import RECIPES
from lanerisk_lab.learning.training import new_state, train
from lanerisk_lab.world.recordings import Recording

CHECKPOINT_ROUNDS = 25

log = logging.getLogger(__name__)


def train_to_file(
    name: str, recordings: list[Recording], seed: int, effort: float, out: Path, outputs: Outputs
) -> None:
    recipe, checkpoint = RECIPES[name].scaled(effort), out.with_name(f"{out.stem}.checkpoint.npz")
    rounds, scenes = sum(stage.rounds for stage in recipe.stages), tuple(one.name for one in recordings)
    label, first = storage.Label(storage.FORMAT, name, seed, scenes, rounds, 0), new_state(recipe, seed)
    if checkpoint.exists():
        found = storage.Stored(checkpoint)
        if msgspec.structs.replace(found.label, rounds_done=0) != label:
            raise InputError(f"{checkpoint} is from another training. Delete it, or give another --out.")
        label, first = found.label, found.part("state", first)
        log.info("Going on from round %d in %s.", label.rounds_done, checkpoint)
    storage.save(checkpoint, outputs, label, policy=first.policy, state=first)  # a bad --out shows now

    began_s, lately = time.monotonic(), []
    training = train(recipe, recordings, seed, first, label.rounds_done)
    for done, (state, news) in enumerate(training, label.rounds_done + 1):
        lately.append(news)
        label = msgspec.structs.replace(label, rounds_done=done)
        if done == rounds:
            storage.save(out, outputs, label, policy=state.policy)
        elif done % CHECKPOINT_ROUNDS == 0:
            storage.save(checkpoint, outputs, label, policy=state.policy, state=state)
            log.info("Round %d of %d, %.0f s: %s", done, rounds, time.monotonic() - began_s, _digest(lately))
            lately.clear()
    checkpoint.unlink()


def _digest(lately: list[dict[str, Array]]) -> str:
    rates = (f"{name} {np.mean([news[name] for news in lately if news]):.2%}" for name in lately[-1])
    return ", ".join(rates) or "cloning"
