"""What the command line offers, and its defaults. `--help` reads this, so it imports no JAX."""

from enum import StrEnum

LEARNT = "bc", "gail", "ps-gail", "rail-binary", "rail", "rail-plus"
NAMES = *LEARNT, "rules", "mce"

OVAL_RADIUS_M, TIGHT_RADIUS_M, TRAFFIC = 50, 25, 20
SCENE_S, ROAD_S = 20, 50


class Others(StrEnum):
    POLICY = "policy"
    REPLAY = "replay"
    RULES = "rules"


class RoadKind(StrEnum):
    US101 = "us101"
    OVAL = "oval"
    CURVES = "curves"
