"""What every learner learns from."""

from typing import NamedTuple

import jax

from lanerisk_lab.arrays import Array
from lanerisk_lab.drivers.features import features_over_time
from lanerisk_lab.drivers.policy import in_units
from lanerisk_lab.world.cars import Action
from lanerisk_lab.world.sight import View


class Steps(NamedTuple):
    """[step, episode, ...]"""

    seen: Array
    actions: Array
    is_valid: Array

    def mean(self, values: Array) -> Array:
        return values.mean(where=self.is_valid)

    def standardised(self, values: Array) -> Array:
        return (values - self.mean(values)) / (values.std(where=self.is_valid) + 1e-6)


def steps_of(view: View, action: Action, is_valid: Array) -> Steps:
    """From [step, scene, car]."""
    steps = Steps(features_over_time(view), in_units(action), is_valid)
    return jax.tree.map(lambda leaf: leaf.reshape(len(leaf), -1, *leaf.shape[3:]), steps)
