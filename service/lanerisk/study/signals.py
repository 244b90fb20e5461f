"""A recording's signals with hindsight: each as a whole, or resampled to the 25 Hz grid."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from lanerisk.driver.dynamics import STEP_S
from lanerisk.jit.decorators import Floats, Integers
from lanerisk.monitor.diagnostics.timeout import longest_period_s, stale_after_s
from lanerisk.monitor.diagnostics.tuning import REMEMBERED_INTERVALS
from lanerisk.monitor.state import PLAUSIBLE
from lanerisk.monitor.tuning import LEAST_QUALITY
from lanerisk.playback.sample_clock import first_cycle_from
from lanerisk.samples import Quantity, Samples
from lanerisk.vehicle import Vehicle

_QUALITY_OF = {Quantity.LEFT_LINE_M: Quantity.LEFT_QUALITY, Quantity.RIGHT_LINE_M: Quantity.RIGHT_QUALITY}


@dataclass(frozen=True, eq=False)
class Signals:
    """One stretch of a recording, without a jump in its clock."""

    vehicle: Vehicle
    samples: Samples

    @cached_property
    def cycles(self) -> Integers:
        times_s = self.samples["time_s"]
        return np.arange(first_cycle_from(times_s[0]), first_cycle_from(times_s.max()))

    def readings(self, quantity: Quantity) -> tuple[Floats, Floats]:
        """When each was measured, in order, and its value: NaN where the service would not use it."""
        own = self.samples[self.samples["quantity"] == quantity]
        own = own[np.unique(own["time_s"], return_index=True)[1]]
        lowest, highest = PLAUSIBLE[quantity]
        valid = (lowest <= own["value"]) & (own["value"] <= highest)
        if quantity in _QUALITY_OF:
            times_s, qualities = self.readings(_QUALITY_OF[quantity])
            times_s += self.vehicle.delay_s.get(_QUALITY_OF[quantity], 0) - 1e-6
            valid &= np.r_[1, qualities][np.searchsorted(times_s, own["time_s"])] >= LEAST_QUALITY
        return own["time_s"] - self.vehicle.delay_s.get(quantity, 0), np.where(valid, own["value"], np.nan)

    def resampled(self, quantity: Quantity) -> Floats:
        """At each cycle. Codes are held and measures interpolated; NaN where it is stale or invalid."""
        times_s, values = self.readings(quantity)
        grid_s = self.cycles * STEP_S + 1e-6
        if not len(times_s):
            return np.full(len(grid_s), np.nan)
        latest = np.searchsorted(times_s, grid_s) - 1
        intervals_s = np.diff(times_s, prepend=times_s[0]).clip(max=longest_period_s(quantity))
        periods_s = ndimage.median_filter(
            intervals_s, REMEMBERED_INTERVALS, mode="constant", origin=REMEMBERED_INTERVALS // 2
        )
        stale_s = math.inf if quantity in self.vehicle.sent_on_change else stale_after_s(periods_s[latest])
        on_grid = values[latest] if quantity >= Quantity.GAZE else np.interp(grid_s, times_s, values)
        return np.where((latest >= 0) & (grid_s - times_s[latest] <= stale_s), on_grid, np.nan)
