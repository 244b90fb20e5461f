"""How likely the service's own forecasts made what then happened.

Departures are rare, so each moment is also asked about a wider car. The model does not know the car's
width, so a forecast that is true for every width is true for the real one.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.parameters import Model
from lanerisk.driver.policy import tabulate
from lanerisk.forecast.conditional import new_rollout
from lanerisk.jit.decorators import Floats, Integers, Mask, Record
from lanerisk.monitor.compiled_model import CompiledModel, compile_model
from lanerisk.monitor.cycle import Outcomes, new_outcomes, run_cycles
from lanerisk.monitor.state import new_monitor_state
from lanerisk.monitor.status import NO_FORECAST
from lanerisk.study.drives import Drive

HORIZON_S = 5
STRIDE_STEPS = 8
WIDEST_SHARE = 0.6
"""The wider car takes a random share of the present margin, up to this."""
LEAST_HAZARD = 3e-3
"""Cameras fail in ways that no driver model covers. This keeps such moments from ruling the fit."""


class Questions(NamedTuple):
    drive: Drive
    cycles: Integers
    car_widths_m: Floats
    left_lane: Mask
    """[moment, second]: whether that car first left the lane in this second."""
    is_asked: Mask
    """[moment, second]: it was still in the lane, and the lane was still seen."""


def pose_questions(drive: Drive, generator: np.random.Generator) -> Questions:
    keeping = drive.keeping
    steps = np.flatnonzero(keeping.is_moment)[::STRIDE_STEPS]
    widening_m = keeping.margin_m[steps] * WIDEST_SHARE * generator.random(len(steps))
    padded_m = np.r_[keeping.lasting_margin_m[1:], np.full(HORIZON_S * STEPS_PER_S, np.nan)]
    ahead_m = sliding_window_view(padded_m, HORIZON_S * STEPS_PER_S)[steps].reshape(
        -1, HORIZON_S, STEPS_PER_S
    )
    is_out = (ahead_m < widening_m[:, None, None]).sum(axis=2) > 0
    is_seen = is_out | (np.isfinite(ahead_m).mean(axis=2) > 0.5)
    is_asked = np.logical_and.accumulate(is_seen, axis=1) & (is_out.cumsum(axis=1) - is_out == 0)
    return Questions(drive, drive.cycles[steps], drive.vehicle.width_m + 2 * widening_m, is_out, is_asked)


def forecast_at(
    model: Model, compiled: CompiledModel, drive: Drive, cycles: Integers, car_widths_m: float | Floats
) -> Outcomes:
    outcomes = new_outcomes(cycles, car_widths_m, compiled.rollout)
    state = new_monitor_state(model, compiled.bank, drive.vehicle)
    run_cycles(outcomes, state, compiled, drive.samples, drive.cycles[0])
    outcomes.p_by_second[outcomes.values["status_flags"] & NO_FORECAST != 0] = np.nan
    return outcomes


def watch(model: Model, drives: Iterable[Drive]) -> Iterator[Record]:
    """The outcome of every cycle of each drive, without forecasts."""
    policy = tabulate(model)
    compiled = compile_model(model, policy, new_rollout(policy, 10, HORIZON_S, 0))
    return (forecast_at(model, compiled, drive, drive.cycles, np.nan).values for drive in drives)


def hazards(model: Model, compiled: CompiledModel, questions: Questions) -> Floats:
    """The chance of leaving in each second that is asked about, given that the car has stayed so far."""
    outcomes = forecast_at(model, compiled, questions.drive, questions.cycles, questions.car_widths_m)
    stayed = 1 - np.c_[np.zeros(len(questions.cycles)), outcomes.p_by_second] + 1e-6
    hazard = np.nan_to_num(1 - stayed[:, 1:] / stayed[:, :-1], nan=0.05)[questions.is_asked]
    return LEAST_HAZARD + (1 - 4 * LEAST_HAZARD) * hazard.clip(0, 1)
