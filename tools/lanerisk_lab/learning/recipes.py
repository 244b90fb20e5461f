"""What sets the learners apart."""

from math import ceil
from typing import NamedTuple

from lanerisk_lab.drivers.features import ALL_FEATURES, PAPER_FEATURES
from lanerisk_lab.learning import penalties


class Stage(NamedTuple):
    """Rounds of cloning if there are no agents, and otherwise of driving, criticism and TRPO."""

    rounds: int
    agents: int = 0
    scenes: int = 0
    steps: int = 0
    is_replaying: bool = True
    """Whether recorded cars surround the agents. If so, an agent's episode ends with its own recording."""


class Recipe(NamedTuple):
    stages: tuple[Stage, ...]
    penalty: penalties.Penalty = penalties.none
    inputs: int = PAPER_FEATURES
    varies_roads: bool = False

    def scaled(self, effort: float) -> Recipe:
        stages = (stage._replace(rounds=ceil(effort * stage.rounds)) for stage in self.stages)
        return self._replace(stages=tuple(stages))


PENALTY_R = 60.0
"""In standard deviations of the critic's reward."""

_WARM_UP = Stage(30)
_ALONE = Stage(100, agents=1, scenes=256, steps=70)
_ALL = Stage(500, agents=32, scenes=8, steps=200, is_replaying=False)
_GROWING = _WARM_UP, _ALONE, Stage(100, agents=8, scenes=32, steps=70), _ALL

RECIPES = {
    "bc": Recipe((Stage(300),)),
    "gail": Recipe((_WARM_UP, _ALONE._replace(rounds=600))),
    "ps-gail": Recipe(_GROWING),
    "rail": Recipe(_GROWING, penalties.smoothed),
    "rail-binary": Recipe(_GROWING, penalties.binary),
    "rail-plus": Recipe(
        (Stage(60), _ALL._replace(rounds=700, agents=24, scenes=10)),
        penalties.farsighted,
        ALL_FEATURES,
        varies_roads=True,
    ),
}
