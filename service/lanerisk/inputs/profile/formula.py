"""Arithmetic on a bus's signals, as steps for a small stack machine. NaN means invalid, and spreads."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.jit.decorators import inlined


class Op(IntEnum):
    CONSTANT = 0
    READ = 1
    ADD = 2
    MULTIPLY = 3
    WITHIN = 4
    CHOOSE = 5
    HOLD = 6


class Step(NamedTuple):
    op: Op
    a: float = 0.0
    b: float = 0.0


STEP = np.dtype([("op", np.int64), ("a", np.float64), ("b", np.float64)])

READING = np.dtype([("raw", np.float64), ("time_s", np.float64), ("frame", np.int64), ("changed", np.bool_)])
"""The latest value of one signal, the number of the frame that brought it, and whether it differed."""


@dataclass(frozen=True)
class Formula:
    steps: tuple[Step, ...]

    def __add__(self, other: Formula | float) -> Formula:
        return self if other == 0 else _apply(Step(Op.ADD), self, other)

    def __mul__(self, other: Formula | float) -> Formula:
        return self if other == 1 else _apply(Step(Op.MULTIPLY), self, other)

    def within(self, low: float, high: float) -> Formula:
        """1 or 0. Conditions are joined by + for "or", and by * for "and"."""
        return _apply(Step(Op.WITHIN, low, high), self)

    def choose(self, then: Formula | float, otherwise: Formula | float) -> Formula:
        return _apply(Step(Op.CHOOSE), otherwise, then, self)

    def held(self, duration_s: float) -> Formula:
        """A condition that stays true for a while after it last was."""
        return _apply(Step(Op.HOLD, duration_s, -np.inf), self)


def constant(value: float) -> Formula:
    return Formula((Step(Op.CONSTANT, value),))


def reading(index: int, oldest_s: float) -> Formula:
    """A signal's latest raw value, which is invalid once it is older than that."""
    return Formula((Step(Op.READ, index, oldest_s),))


def _apply(step: Step, *operands: Formula | float) -> Formula:
    formulas = [operand if isinstance(operand, Formula) else constant(operand) for operand in operands]
    return Formula((*(earlier for formula in formulas for earlier in formula.steps), step))


@inlined
def evaluate(
    steps: NDArray[np.void], readings: NDArray[np.void], time_s: float, stack: NDArray[np.float64]
) -> float:
    top = -1
    for index in range(len(steps)):
        step = steps[index]
        if step.op == Op.CONSTANT:
            top += 1
            stack[top] = step.a
        elif step.op == Op.READ:
            top += 1
            latest = readings[int(step.a)]
            stack[top] = latest.raw if abs(time_s - latest.time_s) <= step.b else np.nan
        elif step.op == Op.ADD:
            top -= 1
            stack[top] += stack[top + 1]
        elif step.op == Op.MULTIPLY:
            top -= 1
            stack[top] *= stack[top + 1]
        elif step.op == Op.CHOOSE:
            top -= 2
            if stack[top + 2] != 0:
                stack[top] = np.nan if np.isnan(stack[top + 2]) else stack[top + 1]
        elif np.isnan(stack[top]):
            continue
        elif step.op == Op.WITHIN:
            stack[top] = step.a <= stack[top] <= step.b
        else:  # a hold keeps in b the last time at which its condition was true
            if stack[top] != 0:
                step.b = time_s
            stack[top] = 0 <= time_s - step.b <= step.a
    return stack[0]
