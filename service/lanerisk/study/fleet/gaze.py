"""Where the eyes were in each cycle, with hindsight: ISO 15007's glances, region by region."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanerisk.samples import Gaze
from lanerisk.study.events.glances import LAG_CYCLES, Glance

LONG_GLANCE_S = 2.0
REGIONS = {region.name.lower(): region.value for region in Gaze}

Regions = NDArray[np.int8]


class RegionGlance(NamedTuple):
    region: int
    cycles: range


def dated_back(glance: Glance) -> Glance:
    """To when the eyes moved, so that one that ends at a marker counts before it."""
    lag = min(LAG_CYCLES, glance.cycles.start)
    return glance._replace(cycles=range(glance.cycles.start - lag, glance.cycles.stop - lag))


def regions_by_cycle(published: Regions, glances: Sequence[Glance]) -> Regions:
    """Away from the road in the glances, as `dated_back` places them, and nowhere else."""
    regions = np.where(published == Gaze.ROAD, published, Gaze.UNKNOWN.value)
    for glance in glances:
        cycles = dated_back(glance).cycles
        if glance.has_ended:
            regions[cycles.stop : glance.cycles.stop] = Gaze.ROAD
        elif glance.cycles.stop == len(regions):  # it went on to the end of the recording
            cycles = range(cycles.start, len(regions))
        region = REGIONS[glance.region]
        first = cycles.start
        # A move from one region away to another is published at once. A flicker stays with its neighbour.
        for part in _runs(published[: cycles.stop], glance.cycles.start):
            if part.region > Gaze.ROAD and len(part.cycles) >= LAG_CYCLES:
                region = part.region
                regions[first : part.cycles.stop], first = region, part.cycles.stop
        regions[first : cycles.stop] = region
    return regions


def region_glances(regions: Regions) -> list[RegionGlance]:
    """Those whose end was seen. Data loss is no glance."""
    return [one for one, after in pairwise(_runs(regions)) if one.region and after.region]


def _runs(regions: Regions, start: int = 0) -> list[RegionGlance]:
    changes = (np.flatnonzero(np.diff(regions[start:], prepend=-1)) + start).tolist()
    return [RegionGlance(int(regions[a]), range(a, b)) for a, b in pairwise([*changes, len(regions)])]
