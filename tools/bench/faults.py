"""Faults of sensors and buses, done to the samples of a simulated drive."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.monitor.state import PLAUSIBLE
from lanerisk.samples import Quantity, Samples
from lanerisk.setup import Setup
from lanerisk.study.simulation.driver import model_drive
from lanerisk.study.simulation.sensing import as_samples, sense
from lanerisk.study.simulation.truth import Truth, motorway

Chosen = NDArray[np.bool_]
Fault = Callable[[Samples, Chosen], Samples]

SENSORS = {
    "speed": [Quantity.SPEED_MPS],
    "steering": [Quantity.STEERING_RAD],
    "yaw_rate": [Quantity.YAW_RATE_RADPS],
    "left_line": [Quantity.LEFT_LINE_M],
    "right_line": [Quantity.RIGHT_LINE_M],
    "markings": [Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M],
    "heading": [Quantity.HEADING_RAD],
    "curvature": [Quantity.CURVATURE_1PM],
    "gaze": [Quantity.GAZE],
    "turn_signal": [Quantity.TURN_SIGNAL],
    "bus": list(Quantity),
}
LATE_S = 0.1
OFFSETS = {
    Quantity.SPEED_MPS: 8.0,
    Quantity.STEERING_RAD: 0.15,
    Quantity.YAW_RATE_RADPS: 0.05,
    Quantity.LEFT_LINE_M: 0.6,
    Quantity.RIGHT_LINE_M: 0.6,
    Quantity.HEADING_RAD: 0.02,
    Quantity.CURVATURE_1PM: 0.002,
}


def simulated(setup: Setup, duration_s: float, generator: np.random.Generator) -> tuple[Truth, Samples]:
    course = motorway(generator, round(duration_s * STEPS_PER_S) + 1)
    truth = model_drive(setup.model, setup.policy, course, generator)
    return truth, as_samples(sense(truth, setup.model.sensors, generator))


def inflict(fault: Fault, sensor: str, samples: Samples, start_s: float, end_s: float) -> Samples:
    first, end = samples["time_s"].searchsorted([start_s, end_s])
    last = samples["time_s"].searchsorted(end_s + LATE_S)
    span = samples[first:last].copy()
    span = fault(span, np.isin(span["quantity"], SENSORS[sensor]) & (np.arange(first, last) < end))
    return np.concatenate([samples[:first], span[span["time_s"].argsort(kind="stable")], samples[last:]])


def _each_quantity(samples: Samples, chosen: Chosen) -> list[NDArray[np.intp]]:
    return [np.flatnonzero(chosen & (samples["quantity"] == one)) for one in set(samples["quantity"][chosen])]


def silent(samples: Samples, chosen: Chosen) -> Samples:
    return samples[~chosen]


def invalid(samples: Samples, chosen: Chosen) -> Samples:
    samples["value"][chosen] = np.nan
    return samples


def out_of_range(samples: Samples, chosen: Chosen) -> Samples:
    samples["value"][chosen] = np.resize([655.35, -1e30, np.inf], chosen.sum())
    return samples


def frozen(samples: Samples, chosen: Chosen) -> Samples:
    for rows in _each_quantity(samples, chosen):
        samples["value"][rows] = samples["value"][rows[0]]
    return samples


def zero(samples: Samples, chosen: Chosen) -> Samples:
    samples["value"][chosen] = 0.0
    return samples


def offset(samples: Samples, chosen: Chosen) -> Samples:
    samples["value"][chosen] += [OFFSETS[quantity] for quantity in samples["quantity"][chosen]]
    return samples


def scaled(factor: float) -> Fault:
    def scale(samples: Samples, chosen: Chosen) -> Samples:
        samples["value"][chosen] *= factor
        return samples

    return scale


def garbage(samples: Samples, chosen: Chosen) -> Samples:
    """Any value in the valid range."""
    lowest, highest = np.transpose([PLAUSIBLE[quantity] for quantity in samples["quantity"][chosen]])
    samples["value"][chosen] = np.random.default_rng(0).uniform(lowest, highest)
    return samples


def late(samples: Samples, chosen: Chosen) -> Samples:
    """Held back, and then delivered together."""
    samples["time_s"][chosen] += -samples["time_s"][chosen] % LATE_S
    return samples


def repeated(samples: Samples, chosen: Chosen) -> Samples:
    again = samples[chosen]
    again["time_s"] += 0.0003
    return np.concatenate([samples, again])


def out_of_order(samples: Samples, chosen: Chosen) -> Samples:
    """Each pair of a sensor's frames changes places."""
    for rows in _each_quantity(samples, chosen):
        pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2)
        samples["value"][pairs] = samples["value"][pairs[:, ::-1]]
    return samples


LOSSES = silent, invalid, out_of_range
WRONG_VALUES = {
    "at 0": zero,
    "frozen": frozen,
    "offset": offset,
    "flipped": scaled(-1),
    "doubled": scaled(2),
    "in degrees": scaled(57.3),
    "garbage": garbage,
}
DISORDERS = late, repeated, out_of_order
