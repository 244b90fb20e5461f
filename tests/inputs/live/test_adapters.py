"""Adapters as their firmware and python-can behave: on a pty, on loopback, or with a fake library."""

import os
import pty
import select
import socket
import threading
import time
import tty
from contextlib import contextmanager, suppress
from unittest.mock import MagicMock

import pytest
from can.interfaces.pcan import basic, pcan

from lanerisk.errors import InputError
from lanerisk.inputs.live import bus_reader, slcan
from lanerisk.inputs.live.buses import BusConfig, bus_arguments
from lanerisk.inputs.live.ports import open_port
from lanerisk.inputs.live.sources import LiveInputs
from lanerisk.inputs.profile.loader import load_profile
from live.rig import eventually

PROFILE = load_profile(["reference"])


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(slcan, "_SET_UP_EVERY_S", 0.15)
    monkeypatch.setattr(bus_reader, "_LONGEST_RESET_S", 0.3)


@contextmanager
def listening(*arguments, **settings):
    with LiveInputs([BusConfig(*arguments, **settings)], PROFILE, time.time) as inputs:
        yield inputs.health[0]


class Lawicel(threading.Thread):
    """Answers each command, and takes only C while it is open. `mode` is the command that opened it."""

    OPENERS, ANSWERS = ("O", "L"), True

    def __init__(self, mode=None, has_traffic=True, is_resetting=False):
        super().__init__()
        self.mode, self.has_traffic, self.is_resetting = mode, has_traffic, is_resetting
        self.commands, self.rates, self._is_plugged_in = [], set(), True
        self._port, self._other_end = pty.openpty()
        tty.setraw(self._other_end)
        self.device = os.ttyname(self._other_end)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._is_plugged_in = False
        self.join()
        os.close(self._port)
        os.close(self._other_end)

    def run(self):
        rest = ""
        while self._is_plugged_in:
            if select.select([self._port], [], [], 0.02)[0]:
                *commands, rest = (rest + os.read(self._port, 1000).decode()).split("\r")
                for command in commands:
                    if not self.is_resetting:
                        answer = b"\r" if self._obey(command) else b"\a"
                        os.write(self._port, answer * self.ANSWERS)
                    self.commands.append(command)
            elif self.mode and self.has_traffic:
                os.write(self._port, b"t1002401F\r")

    def _obey(self, command):
        if self.mode:
            self.mode = None if command == "C" else self.mode
            return command == "C"
        if command in self.OPENERS:
            self.mode = command
        elif command.startswith(("S", "s", "Y")):
            self.rates.add(command)
        else:
            return False
        return True


class StockCanable(Lawicel):
    OPENERS, ANSWERS = ("O",), False


class WithoutListenOnly(Lawicel):
    OPENERS = ("O",)


@pytest.mark.parametrize("firmware", [StockCanable, WithoutListenOnly])
@pytest.mark.parametrize("mode", [None, "O"], ids=["closed", "left open"])
def test_an_adapter_that_cannot_listen_only_is_down_with_a_remedy_and_never_active(firmware, mode, caplog):
    with firmware(mode) as adapter, listening("slcan", adapter.device, 500_000) as bus:
        eventually(lambda: "candleLight" in caplog.text and adapter.commands.count("L") > 6)
        assert not bus.is_up
        assert "acknowledge = true" in bus.fault
        assert "O" not in adapter.commands
        assert adapter.mode is None
    assert caplog.text.count("is down") == 1


def test_a_stock_canable_works_once_it_may_acknowledge():
    with StockCanable() as adapter, listening("slcan", adapter.device, 500_000, acknowledge=True) as bus:
        eventually(lambda: bus.frames and bus.is_up)


def test_an_adapter_that_confirms_is_up_on_a_quiet_bus():
    with Lawicel(has_traffic=False) as adapter, listening("slcan", adapter.device, 500_000) as bus:
        eventually(lambda: bus.is_up)
        assert (bus.frames, bus.errors, bus.fault) == (0, 0, None)


@pytest.mark.parametrize("bitrate", [None, 500_000])
def test_an_adapter_that_was_left_open_stops_acknowledging_and_is_closed_at_the_end(bitrate):
    with Lawicel("O") as adapter:
        with listening("slcan", adapter.device, bitrate) as bus:
            eventually(lambda: adapter.mode == "L" and bus.frames)
        eventually(lambda: adapter.mode is None)


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"bitrate": 250_000}, {"S5"}),
        ({"bitrate": 500_000, "data_bitrate": 2_000_000}, {"S6", "Y2"}),
        ({"options": {"btr": "031C"}}, {"s031C"}),
    ],
)
@pytest.mark.filterwarnings("ignore:The 'btr' argument")
def test_an_adapter_that_resets_with_its_port_is_set_up_again_on_the_same_connection(settings, rates):
    with Lawicel(is_resetting=True) as adapter, listening("slcan", adapter.device, **settings) as bus:
        eventually(lambda: bus.fault and adapter.commands[-1] == "L")
        adapter.is_resetting = False
        eventually(lambda: bus.frames and bus.is_up)
        assert (adapter.mode, adapter.rates, bus.losses) == ("L", rates, 0)


def test_an_unplugged_seeedstudio_is_down():
    adapter, computer = pty.openpty()
    with listening("seeedstudio", os.ttyname(computer)) as bus:
        eventually(lambda: bus.is_up)
        eventually(lambda: os.write(adapter, bytes.fromhex("AAC20001401F55")) and bus.frames)
        os.close(adapter)
        eventually(lambda: bus.losses)
        assert not bus.is_up
    os.close(computer)


def test_socketcand_notices_that_its_server_has_gone_and_tries_once_at_a_time(monkeypatch):
    def serve():
        with server.accept()[0] as client:
            for answer in b"< hi >", b"< ok >":
                client.sendall(answer)
                client.recv(100)
            client.sendall(b"< ok >")
            is_open.wait()
            client.sendall(b"< frame 100 1.0 401F >")

    server, is_open = socket.create_server(("127.0.0.1", 0)), threading.Event()
    options = dict(zip(("host", "port"), server.getsockname(), strict=True))
    arguments = bus_arguments(BusConfig("socketcand", "can0", options=options), [])
    threading.Thread(target=serve, daemon=True).start()
    with server, open_port(arguments) as port:
        is_open.set()
        assert port.receive(60) == [(0x100, b"\x40\x1f")]
        with pytest.raises(OSError, match="gone"):
            eventually(lambda: port.receive(0.01))

    attempts, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda *given: attempts.append(1) or connect(*given))
    with suppress(ConnectionRefusedError), open_port(arguments):
        pytest.fail("There is no server.")
    assert len(attempts) == 1


@pytest.fixture
def peak(monkeypatch):
    """PEAK's library, which agrees to everything."""
    library = MagicMock()
    library.GetValue.return_value = basic.PCAN_ERROR_OK, b"4.9"
    for call in library.Initialize, library.InitializeFD, library.SetValue:
        call.return_value = basic.PCAN_ERROR_OK
    monkeypatch.setattr(pcan, "PCANBasic", lambda: library)
    return library


OWN_TIMING = {"f_clock": 40_000_000, "nom_brp": 1, "nom_tseg1": 63, "nom_tseg2": 16}
OWN_TIMING |= {"data_brp": 1, "data_tseg1": 7, "data_tseg2": 2}


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"bitrate": 250_000, "data_bitrate": 2_000_000}, [250_000, 2_000_000]),
        ({"bitrate": 1_000_000, "fd": True}, [1_000_000, 1_000_000]),
        ({"fd": True, "options": OWN_TIMING}, [500_000, 4_000_000]),
    ],
)
def test_pcan_runs_at_the_fd_rates_that_were_asked_for_and_listens_only(peak, settings, rates):
    with open_port(bus_arguments(BusConfig("pcan", "PCAN_USBBUS1", **settings), [])):
        handle, text = peak.InitializeFD.call_args.args
    given = {key: int(value) for key, value in (pair.split("=") for pair in text.decode().split(", "))}
    quanta = [
        given[f"{of}_brp"] * (1 + given[f"{of}_tseg1"] + given[f"{of}_tseg2"]) for of in ("nom", "data")
    ]
    assert [given["f_clock"] / count for count in quanta] == rates
    peak.SetValue.assert_any_call(handle, basic.PCAN_LISTEN_ONLY, basic.PCAN_PARAMETER_ON)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (BusConfig("pcan", "PCAN_USBBUS1", 666_000), "cannot run at 666000 bit/s. Use one of 5000,"),
        (BusConfig("pcan", "PCAN_USBBUS1", 500_000, data_bitrate=3_000_000), "data phase of 3000000"),
        (BusConfig("seeedstudio", "x", 33_333), "cannot run at 33333"),
        (BusConfig("seeedstudio", "x", fd=True), "no CAN FD"),
        (BusConfig("slcan", "x", data_bitrate=2_000_000), "Give both"),
        (BusConfig("socketcand", "can0"), "name its server"),
        *(
            (BusConfig(name, 0, acknowledge=True), "only on Windows")
            for name in ("vector", "nixnet", "systec")
        ),
    ],
)
def test_what_an_interface_cannot_do_is_refused(config, words):
    with pytest.raises(InputError, match=words):
        bus_arguments(config, [])


@pytest.mark.parametrize("name", ["vektor", "zzz"])
def test_no_interface_of_windows_is_offered(name):
    with pytest.raises(InputError, match="has no interface") as refusal:
        bus_arguments(BusConfig(name, 0), [])
    assert "vector" not in str(refusal.value)
