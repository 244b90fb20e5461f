"""The few layers that the lab needs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import jax
import numpy as np

from lanerisk_lab.arrays import Array


class Layer(NamedTuple):
    weights: Array
    bias: Array

    def __call__(self, inputs: Array) -> Array:
        return inputs @ self.weights + self.bias


def new_layer(inputs: int, outputs: int, generator: np.random.Generator, scale: float = 1) -> Layer:
    weights = generator.normal(0, scale / np.sqrt(inputs), (inputs, outputs))
    return Layer(weights.astype(np.float32), np.zeros(outputs, np.float32))


def new_scorer(sizes: Sequence[int], generator: np.random.Generator) -> list[Layer]:
    """A perceptron with one output."""
    return [new_layer(*pair, generator) for pair in pairwise([*sizes, 1])]


def score(layers: list[Layer], inputs: Array) -> Array:
    for layer in layers[:-1]:
        inputs = jax.nn.relu(layer(inputs))
    return layers[-1](inputs)[..., 0]
