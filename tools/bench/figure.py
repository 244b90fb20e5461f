"""One line of the benchmark's table."""

from typing import NamedTuple


class Figure(NamedTuple):
    measure: str
    ours: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    """None where there is no target."""
