"""Live buses and pushed samples, as samples stamped on arrival. Nothing here can transmit."""

import functools
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Self

import numpy as np

from lanerisk.errors import InputError
from lanerisk.inputs.frames import ERROR, Frames, bus_label, unpack_frames
from lanerisk.inputs.live.bus_reader import BusHealth, BusReader
from lanerisk.inputs.live.buses import BusConfig
from lanerisk.inputs.live.inbox import WAIT_S, Inbox
from lanerisk.inputs.live.sample_socket import Note, SampleSocket
from lanerisk.inputs.live.sender_clock import SenderClock
from lanerisk.inputs.mapped.row_decoder import RowDecoder
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.loader import Profile
from lanerisk.inputs.profile.overlay import Overlay
from lanerisk.inputs.profile.values import Marker
from lanerisk.samples import SAMPLE, Samples

_TAKES_BETWEEN_CHECKS = 25

log = logging.getLogger(__name__)


class LiveInputs:
    """After each `take`, `frames`, `sent_samples` and `markers` hold what it consumed."""

    def __init__(
        self,
        buses: Sequence[BusConfig],
        profile: Profile,
        clock: Callable[[], float],
        sample_addresses: Sequence[str] = (),
        *,
        bus: str | None = None,
        every_frame: bool = False,
        uses_stamps: bool = False,
    ) -> None:
        _check_names([config.title for config in buses], bus)
        self.decoder = Decoder(profile, bus)
        addresses = [] if every_frame else list(dict.fromkeys(source.address for source in profile.sources))
        wants = functools.lru_cache(4096)(lambda key: every_frame or key == ERROR or self.decoder.wants(key))
        self._stopping = threading.Event()
        self._frame_inbox: Inbox[bytes] = Inbox(clock)
        self._note_inbox: Inbox[Note] = Inbox(clock)
        self._readers = [
            BusReader(config, addresses, wants, self._frame_inbox, self._stopping) for config in buses
        ]
        self.frames: Frames = unpack_frames([])
        self.sent_samples: Samples = self.decoder.decode(self.frames)  # compiles before the first cycle
        self.markers: list[Marker] = []
        for mapped in profile.mapped[:1]:
            RowDecoder(mapped.whole).decode(np.empty(0), np.empty((0, len(mapped.whole.sources))))
        self.sockets: list[SampleSocket] = []
        with ExitStack() as opened:  # if one address is refused, the others are let go
            for address in sample_addresses:
                handover = self._note_inbox, self._stopping
                self.sockets.append(SampleSocket(address, profile.mapped, *handover, uses_stamps=uses_stamps))
                opened.callback(self.sockets[-1].receiver.close)
            opened.pop_all()
        self._sender_clock = SenderClock(self.sockets)
        self._threads: list[threading.Thread] = [*self._readers, *self.sockets]
        self._overlay = Overlay()
        self._takes = 0
        self._remarked: set[str] = set()

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        for reader in self._readers:
            reader.has_tried.wait(2 * WAIT_S)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        give_up_s = time.monotonic() + 2 * WAIT_S  # a driver may hang
        for thread in self._threads:
            thread.join(max(0, give_up_s - time.monotonic()))

    @property
    def health(self) -> list[BusHealth]:
        return [reader.health for reader in self._readers]

    @property
    def dropped(self) -> int:
        """Frames and socket messages that were received and never used."""
        too_old = sum(bus.dropped for bus in self.health) + sum(socket.dropped for socket in self.sockets)
        return too_old + self._frame_inbox.dropped + self._note_inbox.dropped

    def take(self, until_s: float) -> Samples:
        """What has arrived up to that time and has not been taken. It never waits."""
        self.frames = unpack_frames(self._frame_inbox.take(until_s))
        samples = self.decoder.decode(self.frames)
        self._takes += 1
        if self._takes % _TAKES_BETWEEN_CHECKS == 0:
            self._remark_on_frames()
        if not self.sockets:
            return samples
        notes = self._note_inbox.take(until_s)
        self.markers = [Marker(note.time_s, note.content.marker) for note in notes if note.content.marker]
        self.sent_samples = np.array(
            [(note.time_s, *value) for note in notes for value in note.content.values], SAMPLE
        )
        return self._overlay.combine(samples, self.sent_samples)

    def take_stamped(self, timeout_s: float) -> Samples:
        """With `uses_stamps`: all that has been pushed, on its sender's clock. It waits for some."""
        self._note_inbox.wait(timeout_s)
        self.sent_samples, self.markers = self._sender_clock.stamp(self._note_inbox.take(np.inf))
        return self.sent_samples

    def _remark_on_frames(self) -> None:
        remarks = {f"Frames of {title} are too short for its signals." for title in self.decoder.too_short()}
        if contest := self.decoder.contest():
            remarks.add(f"{contest} Until then it is not used.")
        for remark in remarks - self._remarked:
            log.warning("%s", remark)
        self._remarked |= remarks


def _check_names(names: list[str], chosen: str | None) -> None:
    labels = [bus_label(name) for name in names]
    for name, label in zip(names, labels, strict=True):
        if labels.count(label) > 1:
            raise InputError(
                f"Two buses are called {name}. Remove one, or give it a `name` in the config file."
            )
    if chosen and names and bus_label(chosen) not in labels:
        raise InputError(f"There is no bus {chosen}. Choose one of {', '.join(names)} with --bus.")
