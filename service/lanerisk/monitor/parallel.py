"""Shares a long run of cycles among cores.

A forecast changes nothing in the state, and costs ten times as much as following it. So each core follows
a copy of the state from the start, and forecasts only its own part.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, repeat

import numpy as np

from lanerisk.jit.decorators import Record
from lanerisk.monitor.compiled_model import CompiledModel
from lanerisk.monitor.cycle import Outcomes, run_cycles
from lanerisk.samples import Samples

MOST_CORES = 4
FEWEST_SHARED_CYCLES = 100


def run_shared(
    outcomes: Outcomes,
    monitor: Record,
    compiled_models: Sequence[CompiledModel],
    samples: Samples,
    cycle: int,
) -> None:
    """As `run_cycles`, with a compiled model for each core."""
    if len(compiled_models) == 1 or len(outcomes.values) < FEWEST_SHARED_CYCLES:
        run_cycles(outcomes, monitor, compiled_models[0], samples, cycle)
        return
    cuts = np.linspace(0, len(outcomes.values), len(compiled_models) + 1, dtype=int)
    parts = [Outcomes(*(rows[start:end] for rows in outcomes)) for start, end in pairwise(cuts)]
    states = [*(monitor.copy() for _ in compiled_models[1:]), monitor]
    with ThreadPoolExecutor(len(compiled_models)) as cores:
        list(cores.map(run_cycles, parts, states, compiled_models, repeat(samples), repeat(cycle)))
