"""The model file. docs/model.md explains each value."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Positive = Annotated[float, Meta(gt=0, le=1e9)]
Weight = Annotated[float, Meta(ge=0, le=1e9)]
Spread = Annotated[float, Meta(ge=0, le=10)]
Share = Annotated[float, Meta(ge=0, le=1)]
Chance = Annotated[float, Meta(gt=0, le=1)]
Utility = Annotated[float, Meta(ge=-100, le=100)]
Memory = Annotated[float, Meta(ge=0.2, le=1e9)]

Region = Literal[
    "periphery", "mirror", "side_window", "cluster", "console", "object", "passenger", "eyes_closed"
]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Noise(Table, frozen=True):
    """Standard deviations of the disturbance ε in one step."""

    offset_m: Spread
    heading_rad: Spread
    steering_rad: Spread


class Reward(Table, frozen=True):
    """θ₁ to θ₆: the costs of y², (vφ)², α² and u², and the rewards for eyes off the road and a switch."""

    offset: Positive
    lateral_speed: Weight
    steering: Weight
    steering_rate: Positive
    eyes_off: Utility
    switch: Utility


class Sensors(Table, frozen=True):
    """Standard deviations of one sample from each sensor, and of their zeros from car to car."""

    line_m: Positive = 0.03
    heading_rad: Positive = 0.002
    curvature_1pm: Positive = 1e-4
    steering_rad: Positive = 0.002
    yaw_rate_radps: Positive = 0.003
    steering_zero_rad: Spread = 0.1
    yaw_rate_zero_radps: Spread = 0.02
    heading_zero_rad: Spread = 0.015
    shared_line_m: Spread = 0.0
    """An error of both markings together, as when the car rolls."""
    shared_line_memory_s: Memory = 0.5


class Road(Table, frozen=True):
    """Standard deviations of the road's change over 100 m."""

    curvature_1pm: Spread = 3e-4
    width_m: Spread = 0.05
    bend_length_m: Annotated[float, Meta(ge=10, le=1e9)] = 1000.0
    """Over this distance, the curvature also changes by about its own size."""


class Level(Table, frozen=True):
    """A factor on all of the driver's noise."""

    spread: Annotated[float, Meta(ge=0, le=2)] = 0.0
    """The standard deviation of its logarithm over trajectories, which gives heavy tails."""


class BankPrior(Table, frozen=True):
    """What is expected of a new driver. Where the first three are absent, they are those of [reward]."""

    frequency_radps: Annotated[float, Meta(ge=0.05, le=3)] | None = None
    damping_ratio: Annotated[float, Meta(ge=0.05, le=5)] | None = None
    lateral_speed_mps: Annotated[float, Meta(ge=0.01, le=2)] | None = None
    """Its standard deviation, which sets the noise."""
    spread: Annotated[float, Meta(ge=0, le=2)] = 0.25
    """What [level]'s spread narrows to, once the driver is known."""
    preference_m: Spread = 0.0
    """The standard deviation of the offset that the driver steers for."""
    preference_memory_s: Memory = 30.0
    lapses_per_s: Share = 0.02
    lapse_s: Annotated[float, Meta(ge=0.2, le=60)] = 1.4
    """Its mean length. With the eyes off the road, a lapse lasts as long as the glance."""
    urgency: Annotated[float, Meta(ge=0, le=5)] = 1.5
    """Heading for a marking, a driver's gains rise by up to this share."""


class Adaptation(Table, frozen=True):
    steering_gain: Share = 0.0
    """The relative standard deviation of a car's steering gain about the given one."""
    sensor_noise: bool = False
    """Whether each sensor's noise follows the scatter of its samples."""
    noise_margin: Annotated[float, Meta(ge=0.1, le=100)] = 1.0
    """A factor on every sensor's variance, for errors that last from one sample to the next."""
    quality_power: Annotated[float, Meta(ge=0, le=4)] = 0.0
    """A marking's variance is divided by this power of its quality."""


class Mode(Table, frozen=True):
    """A way of dividing one's gaze, with its own θ₅ and θ₆."""

    name: str
    share: Chance
    eyes_off: Utility
    switch: Utility
    vigilance: Weight = 1.0
    """The weight of what a glance costs in lane keeping. Whoever is absorbed gives it none."""
    regions: dict[Region, Chance] = {}
    """The chance that a glance goes to each."""


class Gaze(Table, frozen=True):
    persistence: Share
    """The chance that the mode outlasts a glance. Otherwise it is drawn anew, by the shares."""
    modes: Annotated[tuple[Mode, ...], Meta(min_length=1, max_length=4)]


class Model(Table, frozen=True):
    format: Literal[1, 2]
    steering_gain: Annotated[float, Meta(ge=1e-3, le=1)]
    noise: Noise
    reward: Reward
    sensors: Sensors = Sensors()
    road: Road = Road()
    level: Level = Level()
    bank: BankPrior | None = None
    adaptation: Adaptation = Adaptation()
    gaze: Gaze | None = None

    @property
    def disturbance(self) -> tuple[float, float, float]:
        return float(self.noise.offset_m), float(self.noise.heading_rad), float(self.noise.steering_rad)

    @property
    def modes(self) -> tuple[Mode, ...]:
        return self.gaze.modes if self.gaze else (Mode("any", 1, self.reward.eyes_off, self.reward.switch),)

    def without_adaptation(self) -> Model:
        adaptation = msgspec.structs.replace(self.adaptation, steering_gain=0.0, sensor_noise=False)
        return msgspec.structs.replace(self, bank=None, adaptation=adaptation)
