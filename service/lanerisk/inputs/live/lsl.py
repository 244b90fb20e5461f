"""A Lab Streaming Layer stream, by its name. Its channels' labels are the keys of each message."""

import functools
import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from lanerisk.errors import InputError
from lanerisk.inputs.profile.values import MARKER

THIS_MACHINE = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -3
"""
"""liblsl's settings unless the user has some. Its own would search the whole site by multicast."""

_CONFIG_FILES = "lsl_api.cfg", "~/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg"
_PATIENCE_S, _LONGEST_SILENCE_S = 2.0, 3.0

log = logging.getLogger(__name__)


class LslReceiver:
    def __init__(self, address: str) -> None:
        self.address, self._name = address, address.removeprefix("lsl://")
        self.units: Mapping[str, str] = {}
        if not self._name:
            raise InputError("lsl:// needs the name of a stream, such as lsl://EyeTracker.")
        self._lsl = _library()
        self._resolver = self._lsl.ContinuousResolver(forget_after=_LONGEST_SILENCE_S)
        self._inlet: Any = None
        self._since_s, self._remark = time.monotonic(), ""

    def receive(self, timeout_s: float) -> list[dict[str, object]]:
        try:
            if not (self._inlet or self._connect()):
                time.sleep(timeout_s)
                return []
            values, _ = self._inlet.pull_sample(timeout_s)
        except RuntimeError, TimeoutError:  # pylsl's LostError, and its own TimeoutError
            self._inlet, self._since_s = None, time.monotonic()
            self._say("was lost. It is taken up again when it returns.")
            return []
        except UnicodeDecodeError:
            self._say("sends text that is not UTF-8, which is left out.")
            return []
        return [dict(zip(self.units, values, strict=True))] if values else []

    def close(self) -> None:
        self._inlet = self._resolver = None

    def _connect(self) -> bool:
        streams = self._resolver.results()
        found = [stream for stream in streams if stream.name() == self._name]
        if len(found) != 1:
            names = ", ".join(sorted(stream.name() for stream in streams)) or "none"
            if time.monotonic() > self._since_s + _LONGEST_SILENCE_S:
                self._say(f"needs one stream of that name, and waits for it. Streams found: {names}.")
            return False
        inlet = self._lsl.StreamInlet(found[0], max_buflen=60, recover=False)
        self.units = _channels(inlet.info(_PATIENCE_S), self._lsl.cf_string)
        inlet.open_stream(_PATIENCE_S)
        self._inlet, self._remark = inlet, ""
        log.info("Taking samples from %s.", self.address)
        return True

    def _say(self, remark: str) -> None:
        if remark != self._remark:
            log.warning("%s %s", self.address, remark)
        self._remark = remark


def _channels(info: Any, text_format: int) -> dict[str, str]:
    """Labels and units. A channel without a label of its own goes by its number, from 1."""
    units, channel = {}, info.desc().child("channels").child("channel")
    is_markers = info.channel_count() == 1 and info.channel_format() == text_format
    for number in range(1, info.channel_count() + 1):
        label = channel.child_value("label") or (MARKER if is_markers else "")
        units[label if label and label not in units else str(number)] = channel.child_value("unit")
        channel = channel.next_sibling()
    return units


@functools.cache
def _library() -> ModuleType:
    try:
        import pylsl
    except ImportError as error:
        raise InputError("lsl:// needs the extra `lsl`. Install lanerisk with it.") from error
    except RuntimeError as error:
        raise InputError("pylsl cannot find liblsl on this machine. Install it, or set PYLSL_LIB.") from error
    # liblsl also falls back to its defaults when LSLAPICFG names no file.
    places = os.environ.get("LSLAPICFG", ""), *_CONFIG_FILES
    if not any(
        os.access(path, os.R_OK) and path.is_file() for path in (Path(one).expanduser() for one in places)
    ):
        pylsl.set_config_content(THIS_MACHINE)
    return pylsl
