"""Whether `lanerisk fit` grows linearly from one hour to ten."""

from collections.abc import Iterator

from bench.figure import Figure
from bench.fitting import time_fit


def figures() -> Iterator[Figure]:
    time_fit(3)  # compiles
    (one_s, _), (ten_s, memory) = time_fit(60), time_fit(600)
    ratio = ten_s / one_s
    yield Figure(
        "Fit ten hours",
        f"{ten_s:.0f} s, {memory}",
        f"{one_s:.0f} s for one",
        f"{ratio:.1f}×",
        "10×",
        ratio <= 11,
    )
