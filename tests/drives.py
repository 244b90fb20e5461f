"""Simulated and scripted drives, and the service's answer to them."""

import functools

import numpy as np

from lanerisk.config import Config
from lanerisk.playback.sample_clock import replay
from lanerisk.samples import SAMPLE, Gaze, Quantity, TurnSignal
from lanerisk.setup import Setup
from lanerisk.study.drives import Drive
from lanerisk.study.simulation.driver import model_drive
from lanerisk.study.simulation.sensing import as_samples, sense
from lanerisk.study.simulation.truth import motorway
from lanerisk.vehicle import Vehicle
from support import KNOWN_MODEL

MARKINGS_ONLY = Quantity.SPEED_MPS, Quantity.LEFT_LINE_M, Quantity.RIGHT_LINE_M, Quantity.GAZE
ROOM_M = 0.85
"""From the centre of a 3.5 m lane until the side of a 1.8 m car is on a marking."""


@functools.cache
def known():
    return Setup(Config(model=KNOWN_MODEL))


@functools.cache
def shipped():
    return Setup(Config())


def simulated(setup, minutes, seed, quantities=Quantity, two_point=None, speed_mps=None):
    """The truth, and the samples."""
    generator = np.random.default_rng(seed)
    course = motorway(generator, round(minutes * 1500), speed_mps)
    truth = model_drive(setup.model, setup.policy, course, generator, two_point)
    return truth, as_samples(sense(truth, known().model.sensors, generator), quantities)


def as_drive(samples, name="drive"):
    return Drive(Vehicle(), samples, name, name)


def answers(samples, setup=None):
    return [risk for risks in replay([samples], (setup or shipped()).new_monitor()) for risk in risks]


def column(risks, name):
    return np.array([getattr(risk, name) for risk in risks], float)


def between(risks, start_s, end_s):
    found = [risk for risk in risks if start_s <= risk.time_s < end_s]
    assert found
    return found


class Story:
    """A steady driver in the middle of a straight lane, until the script says otherwise."""

    def __init__(self, seconds=30, speed_kmh=100):
        self.times_s = np.arange(0, seconds, 0.02).round(2)
        self.speed_mps = speed_kmh / 3.6
        self.lateral_mps = np.zeros(len(self.times_s))
        self.codes = {
            Quantity.GAZE: np.full(len(self.times_s), float(Gaze.ROAD)),
            **{
                quantity: np.zeros(len(self.times_s))
                for quantity in (Quantity.TURN_SIGNAL, Quantity.ASSIST_ACTIVE, Quantity.BRAKING)
            },
        }
        self.silences = []

    def _during(self, start_s, end_s):
        return (self.times_s >= start_s) & (self.times_s < end_s)

    def sets(self, quantity, value, start_s, end_s):
        self.codes[quantity][self._during(start_s, end_s)] = value
        return self

    def looks_at(self, region, start_s, end_s):
        return self.sets(Quantity.GAZE, Gaze[region.upper()], start_s, end_s)

    def signals(self, side, start_s, end_s):
        return self.sets(Quantity.TURN_SIGNAL, TurnSignal[side.upper()], start_s, end_s)

    def moves(self, lateral_mps, start_s, end_s):
        self.lateral_mps[self._during(start_s, end_s)] = lateral_mps
        return self

    def loses(self, quantities, start_s, end_s):
        self.silences.append((quantities, start_s, end_s))
        return self

    @property
    def offset_m(self):
        return np.cumsum(self._smooth_lateral_mps()) * 0.02

    def _smooth_lateral_mps(self):
        window = np.hanning(51)
        return np.convolve(self.lateral_mps, window / window.sum(), "same")

    def samples(self, quantities=Quantity):
        noise = functools.partial(np.random.default_rng(0).normal, size=len(self.times_s))
        heading_rad = self._smooth_lateral_mps() / self.speed_mps
        yaw_rate_radps, in_lane_m = np.gradient(heading_rad, 0.02), (self.offset_m + 1.75) % 3.5 - 1.75
        readings = {
            Quantity.SPEED_MPS: noise(self.speed_mps, 0.01),
            Quantity.STEERING_RAD: noise(yaw_rate_radps * 64 / self.speed_mps, 0.002),
            Quantity.YAW_RATE_RADPS: noise(yaw_rate_radps, 0.002),
            Quantity.LEFT_LINE_M: noise(1.75 - in_lane_m, 0.02),
            Quantity.RIGHT_LINE_M: noise(-1.75 - in_lane_m, 0.02),
            Quantity.HEADING_RAD: noise(heading_rad, 0.002),
            Quantity.CURVATURE_1PM: noise(0, 1e-4),
        } | self.codes
        sent = [quantity for quantity in readings if quantity in quantities]
        samples = np.empty((len(self.times_s), len(sent)), SAMPLE)
        samples["time_s"], samples["quantity"] = self.times_s[:, None], sent
        samples["value"] = np.transpose([readings[quantity] for quantity in sent])
        is_lost = np.zeros(samples.shape, bool)
        for lost, start_s, end_s in self.silences:
            is_lost |= np.outer(self._during(start_s, end_s), np.isin(sent, list(lost)))
        return samples[~is_lost]

    def play(self, setup=None, quantities=Quantity):
        return answers(self.samples(quantities), setup)
