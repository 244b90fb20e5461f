"""A pair that disagrees does not say which of the two is wrong. This finds the fewest that explain it all."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lanerisk.samples import Quantity

SUSPECT_COST = 3.0
ODD_VALUE_COST = 1.5
"""For an error that no known mistake gives, such as a scale that is no ratio of two units."""
NEAR_TIE = 1.0

type Errors = dict[Quantity, float]


class Clue(NamedTuple):
    """The weighted sum of some quantities' errors is about `value`, and lies between the bounds."""

    weights: Mapping[Quantity, float]
    value: float
    lowest: float
    highest: float
    text: str
    """What was seen, for a clue that fails."""

    def total(self, errors: Errors) -> float:
        return sum(weight * errors.get(quantity, 0) for quantity, weight in self.weights.items())

    def holds(self, errors: Errors) -> bool:
        return self.lowest <= self.total(errors) <= self.highest

    @property
    def spread(self) -> float:
        return (self.highest - self.lowest) / 4


def explain_signs(
    flips: Mapping[frozenset[Quantity], bool], suspects: Sequence[Quantity]
) -> list[set[Quantity]]:
    """The smallest sets whose flipping turns exactly the flipped pairs, in the order of the suspects."""
    fitting = [
        {*group}
        for group in _groups(suspects)
        if all(len(pair & {*group}) % 2 == is_flipped for pair, is_flipped in flips.items())
    ]
    return [group for group in fitting if len(group) == len(fitting[0])]


def explain(
    clues: Sequence[Clue],
    suspects: Sequence[Quantity],
    usual_errors: Callable[[Quantity], Iterable[float]],
    least_errors: Mapping[Quantity, float],
) -> list[Errors]:
    """The likeliest errors with which every clue holds, then any that are about as likely."""
    costed = []
    for group in _groups(suspects):
        weights = np.array([[clue.weights.get(one, 0) / clue.spread for one in group] for clue in clues])
        if np.linalg.matrix_rank(weights) < len(group):
            continue
        fitted = np.linalg.lstsq(weights, np.array([clue.value / clue.spread for clue in clues]))[0]
        errors = dict(zip(group, fitted.tolist(), strict=True))
        cost = SUSPECT_COST * len(group)
        for quantity in group:
            choices = [errors | {quantity: error} for error in usual_errors(quantity)]
            usual = min(choices, key=lambda choice: _misfit(clues, choice), default=errors)
            if _misfit(clues, usual) <= _misfit(clues, errors) + ODD_VALUE_COST:
                errors = usual
            else:
                cost += ODD_VALUE_COST
        if all(error >= least_errors.get(quantity, -math.inf) for quantity, error in errors.items()):
            costed.append((cost + _misfit(clues, errors), errors))
    least = min((cost for cost, _ in costed), default=math.inf)
    return [
        errors
        for cost, errors in sorted(costed, key=lambda pair: round(pair[0], 6))
        if cost < least + NEAR_TIE
    ]


def _misfit(clues: Sequence[Clue], errors: Errors) -> float:
    if not all(clue.holds(errors) for clue in clues):
        return math.inf
    return sum(((clue.value - clue.total(errors)) / clue.spread) ** 2 for clue in clues)


def _groups(suspects: Sequence[Quantity]) -> Iterator[tuple[Quantity, ...]]:
    for size in range(1, len(suspects) + 1):
        yield from combinations(suspects, size)
