"""Lays the samples that came over the socket on those of the buses. Live and replay share it."""

import numpy as np

from lanerisk.samples import Quantity, Samples


class Overlay:
    """From its first sample on, a quantity that is sent replaces the bus's."""

    def __init__(self) -> None:
        self._sent_since_s = np.full(len(Quantity), np.inf)

    def combine(self, decoded: Samples, sent: Samples) -> Samples:
        """Both cover the same span of time."""
        np.minimum.at(self._sent_since_s, sent["quantity"], sent["time_s"])
        kept = decoded[decoded["time_s"] < self._sent_since_s[decoded["quantity"]]]
        samples = np.concatenate([sent, kept])
        return samples[np.argsort(samples["time_s"], kind="stable")]
