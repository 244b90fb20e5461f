"""Reads one source of pushed samples, such as an eye tracker, a simulator or an experimenter's markers."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from lanerisk.inputs.live.inbox import WAIT_S, FreshReader, Inbox
from lanerisk.inputs.live.messages import Content, MessageReader
from lanerisk.inputs.live.receivers import Message, open_receiver
from lanerisk.inputs.profile.column_profile import ColumnProfile

MOST_AHEAD = 1000
"""Messages that may wait for the cycles, when the samples are the clock. Then their sender has to wait."""

log = logging.getLogger(__name__)


class Note(NamedTuple):
    content: Content
    source: SampleSocket
    time_s: float
    """Of its arrival."""


class SampleSocket(threading.Thread):
    def __init__(
        self,
        address: str,
        profiles: Sequence[ColumnProfile],
        inbox: Inbox[Note],
        stopping: threading.Event,
        *,
        uses_stamps: bool = False,
    ) -> None:
        super().__init__(name="sample socket", daemon=True)
        self.refused = self.dropped = 0
        self._inbox, self._stopping, self._uses_stamps = inbox, stopping, uses_stamps
        self.receiver = open_receiver(address)
        self.address = self.receiver.address
        self.reader = MessageReader(self.address, profiles, uses_stamps=uses_stamps)

    def run(self) -> None:
        fresh = FreshReader(lambda timeout_s: [*self.receiver.receive(timeout_s)], self._keep_markers)
        with closing(self.receiver):
            while not self._stopping.is_set():
                if self._uses_stamps and len(self._inbox) >= MOST_AHEAD:
                    time.sleep(0.001)
                    continue
                # A sample that brings its own time cannot be late.
                for message in self.receiver.receive(WAIT_S) if self._uses_stamps else fresh.receive():
                    self._accept(message)

    def _keep_markers(self, backlog: list[Message]) -> None:
        for message in backlog:
            self._accept(message, is_late=True)

    def _accept(self, message: Message, *, is_late: bool = False) -> None:
        """A late sample would pass for new, and another follows it. A marker comes only once."""
        try:
            content = self.reader.read(message, self.receiver.units)
        except (ValueError, RecursionError) as error:
            content = None
            log.warning("Refused a message at %s (%d so far): %s", self.address, self.refused + 1, error)
        if content is None:
            self.refused += 1
        elif not is_late:
            self._inbox.put(partial(Note, content, self))
        else:
            self.dropped += bool(content.values)
            if content.marker:
                self._inbox.put(partial(Note, content._replace(values=[]), self))
