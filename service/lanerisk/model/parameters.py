"""The model file."""

from typing import Annotated, Literal

import msgspec

Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Spread = Annotated[float, msgspec.Meta(ge=0, le=10)]
Utility = Annotated[float, msgspec.Meta(ge=-100, le=100)]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Noise(Table, frozen=True):
    """Standard deviations of the disturbance ε in one step."""

    offset_m: Spread
    heading_rad: Spread
    steering_rad: Spread


class Reward(Table, frozen=True):
    """θ₁ to θ₆: the costs of y², (vφ)², α² and u², and the rewards for eyes off the road and a switch."""

    offset: Positive
    lateral_speed: Annotated[float, msgspec.Meta(ge=0, le=1e9)]
    steering: Annotated[float, msgspec.Meta(ge=0, le=1e9)]
    steering_rate: Positive
    eyes_off: Utility
    switch: Utility


class Sensors(Table, frozen=True):
    """Standard deviations of one sample from each sensor."""

    line_m: Positive = 0.03
    heading_rad: Positive = 0.002
    curvature_1pm: Positive = 1e-4
    steering_rad: Positive = 0.002
    yaw_rate_radps: Positive = 0.003


class Road(Table, frozen=True):
    """Standard deviations of the road's change over 100 m."""

    curvature_1pm: Spread = 3e-4
    width_m: Spread = 0.05


class Model(Table, frozen=True):
    format: Literal[1]
    steering_gain: Annotated[float, msgspec.Meta(ge=1e-3, le=1)]
    noise: Noise
    reward: Reward
    sensors: Sensors = Sensors()
    road: Road = Road()
