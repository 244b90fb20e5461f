"""Live buses and the sample socket, as samples stamped on arrival. Nothing here can transmit."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from lanerisk.inputs.bus_reader import WAIT_S, BusHealth, BusReader
from lanerisk.inputs.buses import BusConfig, bus_arguments
from lanerisk.inputs.decoder import Decoder
from lanerisk.inputs.frames import Frames, unpack_frames
from lanerisk.inputs.inbox import Inbox
from lanerisk.inputs.profile import Profile
from lanerisk.inputs.sample_socket import Note, SampleSocket
from lanerisk.inputs.values import Marker
from lanerisk.samples import SAMPLE, Quantity, Samples

__all__ = ["BusConfig", "BusHealth", "LiveInputs"]

_TAKES_BETWEEN_CHECKS = 25

log = logging.getLogger(__name__)


class LiveInputs:
    """After each `take`, `frames`, `sent_samples` and `markers` hold what it consumed."""

    def __init__(
        self,
        buses: Sequence[BusConfig],
        profile: Profile,
        clock: Callable[[], float],
        samples_address: str | None = None,
        *,
        bus: str | None = None,
        every_frame: bool = False,
    ) -> None:
        addresses = [] if every_frame else list(dict.fromkeys(tap.address for tap in profile.taps))
        self._stopping = threading.Event()
        self._frame_inbox: Inbox[bytes] = Inbox(clock)
        self._note_inbox: Inbox[Note] = Inbox(clock)
        self._readers = [
            BusReader(bus_arguments(config, addresses), self._frame_inbox, self._stopping) for config in buses
        ]
        self.decoder = Decoder(profile, bus)
        self.frames: Frames = unpack_frames([])
        self.sent_samples: Samples = self.decoder.decode(self.frames)  # compiles before the first cycle
        self.markers: list[Marker] = []
        self.socket = (
            SampleSocket(samples_address, self._note_inbox, self._stopping) if samples_address else None
        )
        self._threads: list[threading.Thread] = [*self._readers, *filter(None, [self.socket])]
        self._sent_quantities: set[Quantity] = set()
        self._takes = 0
        self._contest: str | None = None

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        for reader in self._readers:
            reader.has_tried.wait(WAIT_S)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join(2 * WAIT_S)

    @property
    def health(self) -> list[BusHealth]:
        return [reader.health for reader in self._readers]

    @property
    def dropped(self) -> int:
        return self._frame_inbox.dropped + self._note_inbox.dropped

    def take(self, until_s: float) -> Samples:
        """What has arrived up to that time and has not been taken. It never waits."""
        self.frames = unpack_frames(self._frame_inbox.take(until_s))
        samples = self.decoder.decode(self.frames)
        self._takes += 1
        if self._takes % _TAKES_BETWEEN_CHECKS == 0 and not self._contest:
            self._contest = self.decoder.contest()
            if self._contest:
                log.error("%s Until then it is not used.", self._contest)
        return self._with_notes(samples, self._note_inbox.take(until_s)) if self.socket else samples

    def _with_notes(self, samples: Samples, notes: list[Note]) -> Samples:
        """A quantity that has come over the socket replaces the bus's, as a table's column does a log's."""
        self.markers = [Marker(note.time_s, note.marker) for note in notes if note.marker]
        rows = [(note.time_s, *value) for note in notes for value in note.values]
        self.sent_samples = np.array(rows, SAMPLE)
        self._sent_quantities.update(quantity for _, quantity, _ in rows)
        rows += [row for row in samples.tolist() if row[1] not in self._sent_quantities]
        return np.array(sorted(rows, key=lambda row: row[0]), SAMPLE)
