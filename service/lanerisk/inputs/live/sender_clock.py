"""Puts pushed samples on their sender's clock, so that a simulator can pause, slow down or hurry."""

from collections.abc import Sequence

import numpy as np

from lanerisk.inputs.live.sample_socket import Note, SampleSocket
from lanerisk.inputs.profile.values import TIME, Marker
from lanerisk.samples import SAMPLE, Quantity, Samples

_MOST_UNSTAMPED = 100


class SenderClock:
    """The first of the sources that sends times keeps the clock. All else takes its next time."""

    def __init__(self, sources: Sequence[SampleSocket]) -> None:
        self._sources, self._keeper = sources, len(sources)
        self._latest: tuple[float, list[tuple[Quantity, float]]] | None = None
        self._values: dict[Quantity, float] = {}
        self._markers: list[str] = []
        self._unstamped = 0

    def stamp(self, notes: Sequence[Note]) -> tuple[Samples, list[Marker]]:
        samples: list[tuple[float, Quantity, float]] = []
        markers: list[Marker] = []
        for (values, marker, stamp_s), source, _ in notes:
            self._markers += [marker] if marker else []
            if stamp_s is None or self._sources.index(source) > self._keeper:
                self._values.update(values)
                self._unstamped += 1
                if self._unstamped == _MOST_UNSTAMPED and not self._latest:
                    source.reader.say_once(
                        f"no cycle runs until a sample has a {TIME}, or a profile's [time]."
                    )
            elif (stamp_s, values) != self._latest:  # a paused simulator may go on sending
                self._keeper, self._latest = self._sources.index(source), (stamp_s, values)
                samples += [(stamp_s, *value) for value in sorted((dict(values) | self._values).items())]
                markers += [Marker(stamp_s, text) for text in self._markers]
                self._values, self._markers = {}, []
        return np.array(samples, SAMPLE), markers
