"""What the monitor needs to know about a car. A vehicle profile supplies it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lanerisk.samples import Quantity


@dataclass(frozen=True)
class Vehicle:
    width_m: float = 1.8
    steering_gain_1pm: float | None = None
    """Path curvature per radian of steering: 1 / (wheelbase × steering ratio). None takes the model's."""
    delay_s: Mapping[Quantity, float] = field(default_factory=dict)
    """How long before its arrival each quantity was measured."""
    sent_on_change: frozenset[Quantity] = frozenset()
    """Quantities that never go stale, because silence means no change."""
