"""What is checked: the files of a drive, or a while of live traffic."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lanerisk.config import Config
from lanerisk.errors import InputError
from lanerisk.inputs.frames import Sender, senders
from lanerisk.inputs.live.sources import LiveInputs
from lanerisk.inputs.logs.formats import is_log, read_log
from lanerisk.inputs.profile.loader import Profile, load_profile
from lanerisk.inputs.recording import Recording
from lanerisk.live.clock import Clock
from lanerisk.playback.joining import none_wanted, read_drive, size_of, table_columns
from lanerisk.playback.player import Listeners, Playback
from lanerisk.samples import Quantity, Samples
from lanerisk.study.check.alignment import Alignment, align

_TAKE_EVERY_S = 0.04
_BLOCKS_SEARCHED = 20


class Files:
    def __init__(self, paths: Sequence[Path], config: Config) -> None:
        self._paths, self._bus = paths, config.bus
        self.size: float = size_of(paths)
        self.remarks: list[str] = []
        self.clock_faults: list[str] = []

    def columns(self, profile: Profile) -> dict[Quantity, Path]:
        return table_columns(self._paths, profile)

    def alignments(self, profile: Profile) -> list[Alignment]:
        return [*align(self._paths, profile, self._bus)] if profile.mapped and len(self._paths) > 1 else []

    def samples(self, profile: Profile, on_progress: Callable[[float], None]) -> Iterator[Samples]:
        return read_drive(
            self._paths, profile, self._bus, on_progress, on_clock_fault=self.clock_faults.append
        )

    def senders(self) -> set[Sender]:
        logs = [Recording(path) for path in self._paths if is_log(path)]
        blocks = (
            frames for log in logs for _, frames in zip(range(_BLOCKS_SEARCHED), read_log(log), strict=False)
        )
        return set().union(*map(senders, blocks))


class Played(Files):
    """Read as a replay reads them, which for a recorded drive is as the service did."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback.files, playback.setup.config)
        self._playback = playback

    def samples(self, profile: Profile, on_progress: Callable[[float], None]) -> Iterator[Samples]:
        return self._playback.samples(Listeners(on_progress, on_clock_fault=self.clock_faults.append))


class Live:
    def __init__(self, config: Config, duration_s: float) -> None:
        self._config, self.size = config, duration_s
        self._found: set[Sender] = set()
        self.remarks: list[str] = []
        self.clock_faults: list[str] = []

    def columns(self, profile: Profile) -> dict[Quantity, Path]:
        return {}

    def alignments(self, profile: Profile) -> list[Alignment]:
        return []

    def samples(self, profile: Profile, on_progress: Callable[[float], None]) -> Iterator[Samples]:
        has_samples = False
        for samples in self._listen(profile, self.size, on_progress):
            has_samples = has_samples or len(samples) > 0
            yield samples
        if not has_samples:
            raise InputError(f"On the live bus, {none_wanted(self._inputs.decoder, self._found)}")

    def senders(self) -> set[Sender]:
        for _ in () if self._found else self._listen(load_profile([]), min(self.size, 3), lambda _: None):
            pass
        return self._found

    def _listen(
        self, profile: Profile, duration_s: float, on_progress: Callable[[float], None]
    ) -> Iterator[Samples]:
        config, clock, heard = self._config, Clock(), 0
        self._inputs = LiveInputs(
            config.live_buses(), profile, clock.now_s, config.samples, bus=config.bus, every_frame=True
        )
        with self._inputs as inputs:
            end_s = clock.now_s() + duration_s
            while clock.now_s() < end_s:
                time.sleep(_TAKE_EVERY_S)
                samples = inputs.take(clock.now_s())
                self._found |= senders(inputs.frames)
                heard += len(samples) + len(inputs.frames)
                on_progress(_TAKE_EVERY_S)
                yield samples
            self.remarks = [
                f"Bus {bus.channel} gave {bus.frames:,} frames and {bus.errors:,} errors."
                + (f" It is down: {bus.fault.rstrip('.')}." if bus.fault else "")
                for bus in inputs.health
            ]
            if contest := inputs.decoder.contest():
                raise InputError(contest)
        if not heard:
            remedy = "Check the wiring, the bit rate and that the ignition is on."
            raise InputError(" ".join([f"Nothing arrived in {duration_s:g} s.", *self.remarks, remedy]))
