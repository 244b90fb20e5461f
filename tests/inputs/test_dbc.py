import math
import random
import re

import cantools
import pytest

from can_logs import speeds_kmh
from lanerisk.errors import InputError
from lanerisk.inputs.dbc import Dbc
from lanerisk.inputs.decoder import Decoder
from lanerisk.inputs.formula import reading
from lanerisk.inputs.frames import bus_label, pack_frame, unpack_frames
from lanerisk.inputs.profile import Profile, load_profile
from lanerisk.inputs.rules import Address, Rule, Tap
from lanerisk.samples import Quantity
from lanerisk.vehicle import Vehicle
from support import DATA, SHARED, needs_shared

MESSY = DATA / "messy"


@pytest.mark.parametrize("name", ["overlap", "unflagged-long-id", "stale-values"])
def test_a_fault_elsewhere_does_not_matter(name):
    assert speeds_kmh(MESSY / "clean.log", profile=load_profile([], [MESSY / f"{name}.dbc"])) == [80, 81, 82]


def test_a_fault_matters_only_to_its_own_signal(tmp_path):
    path = tmp_path / "car.dbc"
    good = ' SG_ Speed : 0|16@1+ (0.01,0) [0|300] "km/h" Ä\r\n'
    text = f'BO_ 256 SPEED: 2 CAR\r\n SG_ Bad : 0|16@3 (1) ""\r\n{good}BO_ 7 0BAD NAME\r\n{good}CM_ "unclosed'
    path.write_bytes(text.encode("latin-1"))
    assert speeds_kmh(MESSY / "clean.log", profile=load_profile([], [path])) == [80, 81, 82]
    with pytest.raises(InputError, match="line 2: Bad is not a well-formed signal"):
        Dbc(path).find("Bad")


def test_j1939_takes_any_source_address():
    assert speeds_kmh(MESSY / "j1939.log", profile=load_profile([], [MESSY / "j1939.dbc"])) == [80]


def test_a_dbc_that_the_profile_does_not_use_is_refused():
    with pytest.raises(InputError, match=r"uses no signal of .*multiplexed\.dbc"):
        load_profile([], [MESSY / "multiplexed.dbc"])


def test_a_dbc_that_matches_by_chance_is_refused(tmp_path):
    text = (
        MESSY / "overlap.dbc"
    ).read_text() + 'BO_ 272 ENGINE: 2 CAR\n SG_ Rpm : 0|16@1+ (1,0) [0|0] "" CAR\n'
    (tmp_path / "car.dbc").write_text(text)
    with pytest.raises(InputError, match=r"YawRate would be read from 0x110, which .* calls ENGINE"):
        load_profile([], [tmp_path / "car.dbc"])


def raw_value(signal, data):
    """Through the real decoder, with no profile to scale it."""
    tap = Tap(signal, Address(signal.key, 0xFFFF_FFFF, None))
    rules = {Quantity.SPEED_MPS: Rule(reading(0, math.inf), (tap,), None)}
    frame = pack_frame(0, signal.key, len(data), bus_label(1), data)
    return Decoder(Profile(Vehicle(), rules, [tap], [], {})).decode(unpack_frames([frame]))["value"][0]


@needs_shared
def test_every_signal_of_every_real_dbc_is_found_and_a_sample_decodes_as_in_cantools():
    generator, compared = random.Random(0), 0
    for path in sorted((SHARED / "opendbc").glob("*.dbc")):
        dbc, lines = Dbc(path), re.findall(r"(?m)^\s*SG_\s+\w.*", path.read_text(errors="replace"))
        assert [dbc.find(str(signal)) for signal in dbc.signals] == [[signal] for signal in dbc.signals]
        plain = [
            pair for pair in zip(dbc.signals, lines, strict=True) if not (pair[0].pages or pair[0].floating)
        ]
        for signal, line in generator.sample(plain, min(len(plain), 15)):
            definition = re.sub(r"SG_\s+\w+[^:]*:(.*?\]).*", r'SG_ S :\1 "" X', line)
            theirs = cantools.database.load_string(f"BO_ 1 M: 64 X\n{definition}\n", "dbc", strict=False)
            data = generator.randbytes(64)
            ours = raw_value(signal, data) * signal.scale + signal.offset
            assert ours == pytest.approx(theirs.decode_message(1, data)["S"]), (path.name, line)
            compared += 1
    assert compared > 800
