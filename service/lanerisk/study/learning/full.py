"""The whole fit: the paper's, then gaze modes, the bank's prior and the tails on top of it."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from lanerisk.driver.migration import SHARED_LINE_M
from lanerisk.driver.parameters import Adaptation, BankPrior, Level, Model, Noise, Road
from lanerisk.driver.policy import tabulate
from lanerisk.study.drives import Drive
from lanerisk.study.learning import refine
from lanerisk.study.learning.forecasts import watch
from lanerisk.study.learning.gaze_modes import find_dwells, fit_modes
from lanerisk.study.learning.paper import Fit, fit_paper

_PAPER_ROUNDS, _GAZE_ROUNDS = 20, 4
"""Their cost for the progress bar, in rounds of the refinement."""
_ROUNDS = _PAPER_ROUNDS + 2 * _GAZE_ROUNDS + refine.ROUNDS


def fit_full(drives: Sequence[Drive], advance: Callable[[float], None] = lambda share: None) -> Fit:
    """`advance` gets each share of the work as it is done."""
    paper = fit_paper(drives)
    advance(_PAPER_ROUNDS / _ROUNDS)
    note = "The noise and the further tables are then fitted to the service's own forecasts."
    return Fit(fit_beyond(first_guess(paper.model), drives, advance), paper.snippets, [*paper.notes, note])


def fit_beyond(model: Model, drives: Sequence[Drive], advance: Callable[[float], None]) -> Model:
    """What is 0 in the given model stays switched off, and gaze modes that it has are kept."""
    if model.gaze:
        advance(2 * _GAZE_ROUNDS / _ROUNDS)
        return refine.refine(model, tabulate(model), drives, lambda: advance(1 / _ROUNDS))
    policy = tabulate(model)
    dwells = np.concatenate([find_dwells(outcomes) for outcomes in watch(model, drives)])
    model = fit_modes(model, policy, dwells)
    advance(_GAZE_ROUNDS / _ROUNDS)
    model = refine.refine(model, tabulate(model), drives, lambda: advance(1 / _ROUNDS))
    model = fit_modes(model, policy, dwells)  # the new noise has changed what a glance costs
    advance(_GAZE_ROUNDS / _ROUNDS)
    return model


def first_guess(paper: Model) -> Model:
    # The smoother books a camera's slow errors to the car, so its noise is only an upper limit.
    noise = Noise(min(paper.noise.offset_m, 1e-3), min(max(paper.noise.heading_rad, 1e-4), 3e-4), 0.0)
    return msgspec.structs.replace(
        paper,
        format=2,
        noise=noise,
        road=Road(3e-4, 0.2, 200.0),
        sensors=msgspec.structs.replace(paper.sensors, shared_line_m=SHARED_LINE_M),
        level=Level(0.6),
        # About as ordinary drivers move in the UAH-DriveSet (Romera, Bergasa and Arroyo 2016).
        bank=BankPrior(0.55, 0.85, 0.12, preference_m=0.13, preference_memory_s=20.0),
        adaptation=Adaptation(steering_gain=0.3, sensor_noise=True, noise_margin=2.0, quality_power=0.5),
    )
