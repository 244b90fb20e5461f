"""How to open each python-can interface so that it only listens."""

import logging
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from lanerisk.errors import InputError
from lanerisk.inputs.text import did_you_mean

if TYPE_CHECKING:  # it would load numba into the bridge
    from lanerisk.inputs.profile.rules import Address

type Options = dict[str, Any]

_LISTEN_ONLY = {"cantact", "kvaser", "pcan", "seeedstudio", "slcan"}
_MODE_SET_ELSEWHERE = {"socketcan", "socketcand", "serial", "udp_multicast", "virtual"}
"""Their controller, if they have one, is set up by `ip link` or at the far end."""
_WINDOWS_ONLY = {"etas", "ixxat", "nican", "nixnet", "systec", "usb2can", "vector"}
_CLASSIC_ONLY = {"cantact", "seeedstudio"}
_FD_CLOCK_HZ, _SAMPLE_POINT_PERCENT = 80_000_000, 80
_PCAN_DEFAULT_BITRATE = 500_000

log = logging.getLogger(__name__)


class BusConfig(Struct, frozen=True, forbid_unknown_fields=True):
    interface: str
    channel: str | int
    bitrate: int | None = None
    fd: bool = False
    acknowledge: bool = False
    """Lets the adapter acknowledge frames, which a bus with a single sender needs. It still sends none."""
    data_bitrate: int | None = None
    """Of the data phase of CAN FD."""
    name: str | None = None
    """What profiles, --bus and recordings call it. By default, its channel."""
    options: Options = {}
    """Further arguments for the python-can interface."""

    @property
    def title(self) -> str:
        return "_".join((self.name or str(self.channel)).split())

    @property
    def is_fd(self) -> bool:
        return self.fd or bool(self.data_bitrate)


@contextmanager
def _without_asammdf() -> Iterator[None]:
    """Where it is installed, python-can imports it: 45 MB that a live service has no use for."""
    is_hidden = sys.modules.setdefault("asammdf", None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules["asammdf"]


def bus_arguments(config: BusConfig, addresses: Iterable[Address]) -> Options:
    """The arguments for `can.Bus` that receive at least these messages, or all if there are none."""
    from lanerisk.inputs.frames import EXTENDED, ID_BITS  # at the top, `--help` would load NumPy

    with _without_asammdf():
        import can
    interface = config.interface
    if interface in _WINDOWS_ONLY:
        raise InputError(
            f"python-can has {interface} only on Windows. If Linux has its driver, use socketcan."
        )
    if interface not in can.VALID_INTERFACES:
        known = sorted(can.VALID_INTERFACES - _WINDOWS_ONLY)
        remedy = did_you_mean(interface, known) or f" Use one of {', '.join(known)}."
        raise InputError(f"python-can has no interface {interface}.{remedy}")
    if not (config.acknowledge or interface in _LISTEN_ONLY | _MODE_SET_ELSEWHERE):
        raise InputError(
            f"python-can cannot open {interface} listen-only. Use the adapter through socketcan, or let it "
            "acknowledge frames with `acknowledge = true` for this bus in the config file."
        )
    arguments: Options = {"interface": interface, "channel": config.channel, "ignore_config": True}
    if config.bitrate:
        arguments["bitrate"] = config.bitrate
    if config.data_bitrate:
        arguments["data_bitrate"] = config.data_bitrate
    if config.is_fd or interface == "socketcan":  # without it, SocketCAN drops FD frames in silence
        arguments["fd"] = True
    arguments |= _own_arguments(config)
    if interface == "socketcan":  # elsewhere python-can would filter, and `recv` stop at an unwanted frame
        arguments["can_filters"] = [
            {"can_id": key & ID_BITS, "can_mask": mask & ID_BITS, "extended": bool(key & EXTENDED)}
            for key, mask, _ in addresses
        ]
    is_silent = interface in _LISTEN_ONLY and not config.acknowledge
    return arguments | config.options | ({"listen_only": True} if is_silent else {})


def warn_if_active(config: BusConfig) -> None:
    """A SocketCAN controller's mode is root's to set, so all that the service can do is look."""
    if config.interface == "socketcan" and not config.acknowledge:
        with suppress(OSError):
            command = ["ip", "-details", "link", "show", "dev", str(config.channel)]
            link = subprocess.run(command, capture_output=True, check=False).stdout
            if b" bitrate " in link and b"LISTEN-ONLY" not in link:
                remedy = f"Take it down and run: ip link set {config.channel} up type can listen-only on"
                log.warning("Bus %s is not listen-only, so it acknowledges frames. %s", config.title, remedy)


def _own_arguments(config: BusConfig) -> Options:
    """Refuses what python-can would ignore, replace without a word, or fail on at every attempt."""
    if config.is_fd and config.interface in _CLASSIC_ONLY:
        raise InputError(f"Bus {config.title}: {config.interface} has no CAN FD. Remove fd and data_bitrate.")
    match config.interface:
        case "slcan":
            from can.interfaces.slcan import slcanBus

            _require_listed(config, config.bitrate, slcanBus._BITRATES)
            _require_listed(config, config.data_bitrate, slcanBus._DATA_BITRATES)
            if not config.data_bitrate:
                return {"sleep_after_open": 0}
            if not config.bitrate:
                raise InputError(f"Bus {config.title}: slcan sets data_bitrate only with bitrate. Give both.")
            return {"sleep_after_open": 0, "timing": _fd_timing(config, config.bitrate)}
        case "pcan" if not config.is_fd:
            from can.interfaces.pcan.basic import PCAN_BITRATES

            _require_listed(config, config.bitrate, PCAN_BITRATES)
        case "pcan" if "nom_brp" not in config.options:  # which would be the user's own timing
            return {"timing": _fd_timing(config, config.bitrate or _PCAN_DEFAULT_BITRATE)}
        case "seeedstudio":
            from can.interfaces.seeedstudio import SeeedBus

            _require_listed(config, config.bitrate, SeeedBus.BITRATE)
        case "socketcand" if not config.options.keys() >= {"host", "port"}:
            example = 'options = { host = "127.0.0.1", port = 29536 }'
            raise InputError(f"Bus {config.title}: name its server in the config file, as in {example}.")
    return {}


def _require_listed(config: BusConfig, bitrate: int | None, listed: Collection[int]) -> None:
    if bitrate and bitrate not in listed:
        choices = ", ".join(map(str, sorted(filter(None, listed))))
        raise InputError(
            f"Bus {config.title}: {config.interface} cannot run at {bitrate} bit/s. Use one of {choices}."
        )


def _fd_timing(config: BusConfig, bitrate: int) -> object:
    from can import BitTimingFd

    data_bitrate = config.data_bitrate or bitrate
    try:
        return BitTimingFd.from_sample_point(
            _FD_CLOCK_HZ, bitrate, _SAMPLE_POINT_PERCENT, data_bitrate, _SAMPLE_POINT_PERCENT
        )
    except ValueError as error:
        raise InputError(
            f"Bus {config.title}: {config.interface} cannot run at {bitrate} bit/s with a data phase of "
            f"{data_bitrate} bit/s. Check both rates."
        ) from error
