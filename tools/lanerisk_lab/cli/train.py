import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from lanerisk.cli.options import Force
from lanerisk.errors import InputError
from lanerisk.inputs.text import counted, did_you_mean
from lanerisk_lab.choices import LEARNT
from lanerisk_lab.cli.options import Scenes, Seed, lab_outputs, real_or_made_up

log = logging.getLogger(__name__)


def train(
    policy: Annotated[str, Option(metavar="NAME", help=f"{', '.join(LEARNT)}.")],
    out: Annotated[Path, Option(help="The policy file to write: NAME.npz.")],
    scenes: Scenes = None,
    seed: Seed = 0,
    effort: Annotated[float, Option(min=0.001, max=100, help="Scales the number of rounds.")] = 1,
    force: Force = False,
) -> None:
    """Train a policy. After an interruption, the same command goes on from its checkpoint."""
    from lanerisk_lab.drivers.storage import POLICY
    from lanerisk_lab.learning.checkpoints import train_to_file
    from lanerisk_lab.learning.recipes import RECIPES
    from lanerisk_lab.world.recordings import split

    if policy not in RECIPES:
        raise InputError(f"{policy} is none of {', '.join(RECIPES)}.{did_you_mean(policy, RECIPES)}")
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise InputError(f"{out}: a policy is a NumPy archive. Give a file name that ends in .npz.")
    outputs = lab_outputs(scenes, [], force)
    outputs.check(out, POLICY)
    training, held_out = split(real_or_made_up(scenes, seed=0))
    log.info("Training on %s, with %d held out.", counted(len(training), "scene"), len(held_out))
    train_to_file(policy, training, seed, effort, out, outputs)
    log.info("Wrote %s.", out)
