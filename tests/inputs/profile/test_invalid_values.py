import math

import pytest

from can_logs import values_of
from lanerisk.inputs.frames import EXTENDED, bus_label, pack_frame, unpack_frames
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.loader import load_profile

NAN = math.nan
KEY = EXTENDED | 0x18FEF100
SPEED = '[speed]\nsignal = "Value"'
BRAKE = '[braking]\nsignal = "Value"\nwhen.on = [1]'


@pytest.fixture
def decoded(tmp_path):
    def decode(profile, bits, raws, names=""):
        (tmp_path / "car.dbc").write_text(
            f'BO_ {KEY} M: 8 X\n SG_ Value : 0|{bits}@1+ (1,0) [0|0] "m/s" X\n'
            f' SG_ One : 63|1@1+ (1,1) [0|0] "m/s" X\nVAL_ {KEY} Value {names};',
            "utf-8",
        )
        (tmp_path / "car.toml").write_text(f'dbc = "car.dbc"\n{profile}')
        loaded = load_profile([str(tmp_path / "car.toml")])
        frames = [pack_frame(0, KEY, 8, bus_label(1), raw.to_bytes(8, "little")) for raw in raws]
        return pytest.approx(
            values_of(Decoder(loaded).decode(unpack_frames(frames)), *loaded.rules), nan_ok=True
        )

    return decode


@pytest.mark.parametrize(
    "name",
    ["SNA", "SignalInvalid", "Sensor failure", "ungültig", "nicht_verbaut", "Not used", "NOT_AVAILABLE"],
)
def test_a_name_that_means_invalid(decoded, name):
    assert decoded(SPEED, 8, [7, 254], f'254 "{name}"') == [7, NAN]


@pytest.mark.parametrize(
    "name",
    ["No fault", "NoError", "NotFaulted", "kein Fehler", "fehlerfrei", "FAULT_NONE", "Default", "Infinite"],
)
def test_a_name_that_does_not(decoded, name):
    assert decoded(BRAKE, 2, [0], f'0 "{name}"') == [0]


@pytest.mark.parametrize(
    ("profile", "bits", "raws", "names", "values"),
    [
        (BRAKE, 2, [0, 1, 2, 3], "", [0, 1, NAN, NAN]),
        (BRAKE, 2, [2, 3], '2 "Held" 3 "Don\'t care"', [0, NAN]),
        (BRAKE.replace("[1]", "[1, 2]"), 2, [2, 3], "", [1, NAN]),
        (BRAKE, 4, [2, 14, 15], "", [0, NAN, NAN]),
        (BRAKE, 8, [250, 251], "", [0, NAN]),
        ('[braking]\nwhen.on = { signal = "Value", values = [1] }', 2, [0, 1, 2, 3], "", [0, 1, NAN, NAN]),
        (
            '[speed]\nsignal = "One"\nnegative_when = { signal = "Value", values = [1] }',
            2,
            [0, 1, 3],
            "",
            [1, -1, NAN],
        ),
        (SPEED, 12, [0xFAF, 0xFB0], "", [0xFAF, NAN]),
    ],
)
def test_j1939_reserves_error_and_not_available(decoded, profile, bits, raws, names, values):
    assert decoded(f"j1939 = true\n{profile}", bits, raws, names) == values
