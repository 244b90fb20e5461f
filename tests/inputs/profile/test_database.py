"""ARXML, KCD and SYM."""

import math
import random
import subprocess
import sys

import cantools
import pytest

from can_logs import values_of
from databases import Arxml, compare_with_cantools
from lanerisk.errors import InputError
from lanerisk.inputs.frames import bus_label, pack_frame, unpack_frames
from lanerisk.inputs.profile.database import Database
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.samples import Quantity

KCD = """<NetworkDefinition xmlns="http://kayak.2codeornot2code.org/1.0"><Document/>
<Bus name="Chassis"><Message id="0x100" name="CAR" length="8">
  <Signal name="Big" offset="3" length="11" endianess="big">
    <Value type="signed" slope="0.5" intercept="3"/>
  </Signal>
  <Signal name="Single" offset="32" length="32"><Value type="single"/></Signal>
</Message></Bus>
<Bus name="Camera"><Message id="0x100" name="LANE" length="8" format="extended">
  <Multiplex name="Page" offset="0" length="2">
    <MuxGroup count="0"><Signal name="Left" offset="8" length="9"/></MuxGroup>
    <MuxGroup count="1"><Signal name="Right" offset="8" length="12"/></MuxGroup>
    <MuxGroup count="2"><Signal name="Left" offset="8" length="9"/></MuxGroup>
  </Multiplex>
</Message></Bus></NetworkDefinition>"""

SYM = """FormatVersion=6.0 // Do not edit this line!
{ENUMS}
Enum=Faults(65535="Invalid")
{SENDRECEIVE}
[CAR]
ID=100h
Len=8
Var=Speed unsigned 0,16 /u:m/s /f:0.01 /e:Faults
Var=Big signed 18,10 -m /o:-3
Var=Single float 32,32
[LANE]
ID=18FF0001h
Len=8
Mux=Page 0,4 0
Var=Left signed 8,16
[LANE]
Len=8
Mux=Page 0,4 1
Var=Right signed 8,16 -m
"""


def arxml():
    car = Arxml()
    speed = car.signal("Speed", 0, 16, scale=0.01, unit="m/s", top=30_000, names=[(65_530, 65_535, "Error")])
    big, single = (
        car.signal("Big", 20, 11, big=True, encoding="2C"),
        car.signal("Single", 32, 32, encoding="IEEE754"),
    )
    plain = car.frame("CAR", car.pdu(None, speed, big, single))
    paged = car.multiplexed([car.signal("Left", 8, 16)], [car.signal("Right", 15, 16, big=True)])
    wheels = car.pdu("WHEELS", car.signal("Wheel", 8, 8, unit="m/s", invalid=77), header_id=0x010203)
    other = car.pdu("OTHER", car.signal("Double", 7, 64, big=True, encoding="IEEE754"), header_id=5)
    routed = car.frame("ROUTED", car.pdu(None, car.signal("Routed", 0, 8, unit="m/s")))
    box = car.frame("BOX", car.container(wheels, other), 64)
    car.bus("Chassis", {0x100: plain, 0x101: car.frame("LANE", paged), 0x102: box, 0x103: routed})
    car.bus("Body", {0x100: plain, 0x104: routed})
    return str(car)


@pytest.mark.parametrize(
    ("suffix", "text", "count"),
    [("arxml", arxml(), 13), ("kcd", KCD, 5), ("sym", SYM, 6)],
    ids=lambda value: str(value)[:5],
)
def test_every_signal_decodes_as_in_cantools(tmp_path, suffix, text, count):
    (tmp_path / "car.txt").write_text(text)
    signals, generator, compared = Database(tmp_path / "car.txt").signals, random.Random(0), 0
    for message in cantools.database.load_string(text, suffix).messages:
        place = message.bus_name or "", message.frame_id
        ours = [signal for signal in signals if (signal.bus, signal.key % 2**29) == place]
        compared += compare_with_cantools(ours, message, generator)
    assert compared == len(signals) == count


@pytest.fixture
def speeds(tmp_path):
    def decode(text, signal, key, *payloads):
        (tmp_path / "car").write_text(text)
        (tmp_path / "car.toml").write_text(f'[speed]\nsignal = "{signal}"')
        decoder = Decoder(load_profile([str(tmp_path / "car.toml")], [tmp_path / "car"]))
        frames = [pack_frame(0, key, len(data), bus_label(1), data) for data in map(bytes.fromhex, payloads)]
        return pytest.approx(
            values_of(decoder.decode(unpack_frames(frames)), Quantity.SPEED_MPS), nan_ok=True
        )

    return decode


@pytest.mark.parametrize(
    "name", ["Wheel", "WHEELS.Wheel", "BOX.Wheel", "0x102.Wheel", "Chassis.WHEELS.Wheel"]
)
def test_a_contained_pdu_is_found_wherever_it_lies(speeds, name):
    first, second, absent = "01020302 0009", "00000503 010203 01020302 000A 00000000", "00000504 01020302"
    invalid, cut = "01020302 004D", "01020302 00"
    assert speeds(arxml(), name, 0x102, first, second, absent, invalid, cut) == [9, 10, math.nan]


def test_a_signal_on_several_buses_needs_its_bus_only_if_they_differ(speeds):
    assert speeds(arxml(), "Speed", 0x100, "E803", "FBFF") == [10, math.nan]
    assert speeds(arxml(), "Body.ROUTED.Routed", 0x104, "07") == [7]
    with pytest.raises(InputError, match=r"Chassis.ROUTED.Routed \(0x103\) .* Body.ROUTED.Routed \(0x104\)"):
        speeds(arxml(), "Routed", 0x104)


def test_sym_version_5(speeds):
    text = SYM.replace("6.0", "5.0").replace("Len=", "DLC=").replace("Enum=", "enum ")
    assert speeds(text, "Speed", 0x100, "E803", "FFFF") == [10, math.nan]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (arxml()[:999], "as ARXML: "),
        (KCD[:200], "as KCD: "),
        (SYM.replace("0,16", "0"), "as SYM: "),
        ("<html>", "no CAN messages"),
    ],
    ids=range(4),
)
def test_a_broken_database_is_named(speeds, text, cause):
    with pytest.raises(InputError, match=cause):
        speeds(text, "Speed", 0x100)


def test_reading_a_database_loads_no_python_can_and_leaves_cantools_whole():
    program = (
        "import sys; from lanerisk.inputs.profile.signals import parse; parse('BO_ 1 M: 8 X', 'dbc');"
        "assert 'can' not in sys.modules; sys.modules['asammdf'] = None;"
        "import cantools; cantools.tester.Tester, cantools.database.load_string"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("signal", "start", "cause"),
    [
        ({}, 16, "does not start the frame"),
        ({"encoding": "SM"}, 0, "sign-magnitude"),
        ({"scale": "x"}, 0, "cantools says"),
    ],
)
def test_a_frame_that_cantools_refuses_or_would_misread_costs_only_its_own_signals(
    speeds, signal, start, cause
):
    car = Arxml()
    good = car.frame("GOOD", car.pdu(None, car.signal("Good", 0, 8, scale=2, unit="m/s")))
    odd = car.frame("ODD", car.pdu(None, car.signal("Odd", 0, 8, unit="m/s", **signal)), start=start)
    car.bus("Chassis", {1: good, 2: odd})
    text = str(car).replace(">LINEAR<", ">SCALE_LINEAR<")
    assert speeds(text, "Good", 1, "07") == [14]
    with pytest.raises(InputError, match=f"frame T2: Odd cannot be read, because .*{cause}"):
        speeds(text, "Odd", 2)
