"""Shares a long run of cycles among cores.

A forecast changes nothing in the drive, and costs ten times as much as following it. So each core follows
a copy of the drive from the start, and forecasts only its own part.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, repeat

import numpy as np

from lanerisk.model.compiled import Record
from lanerisk.monitor.cycle import Outcomes, run_cycles
from lanerisk.monitor.machine import Machine
from lanerisk.samples import Samples

MOST_CORES = 4
FEWEST_SHARED_CYCLES = 100


def run_shared(
    outcomes: Outcomes, drive: Record, machines: Sequence[Machine], samples: Samples, cycle: int
) -> None:
    """As `run_cycles`, with a machine for each core."""
    if len(machines) == 1 or len(outcomes.values) < FEWEST_SHARED_CYCLES:
        run_cycles(outcomes, drive, machines[0], samples, cycle)
        return
    cuts = np.linspace(0, len(outcomes.values), len(machines) + 1, dtype=int)
    parts = [Outcomes(*(rows[start:end] for rows in outcomes)) for start, end in pairwise(cuts)]
    drives = [*(drive.copy() for _ in machines[1:]), drive]
    with ThreadPoolExecutor(len(machines)) as cores:
        list(cores.map(run_cycles, parts, drives, machines, repeat(samples), repeat(cycle)))
