"""Each thing that a profile can say, on frames that cantools encodes."""

import math
import re

import cantools
import pytest

from can_logs import samples_of, values_of
from lanerisk.errors import InputError
from lanerisk.inputs.frames import bus_label, key_by_size, pack_frame, unpack_frames
from lanerisk.inputs.profile.decoder import Decoder
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.samples import Gaze, Quantity, TurnSignal
from support import DATA

NAN = math.nan
DBC = """
BO_ 16 CAR: 8 X
 SG_ Speed : 7|16@0+ (0.01,0) [0|250] "mph" X
 SG_ Angle : 16|12@1+ (0.1,0) [0|400] "deg" X
 SG_ Sign : 28|1@1+ (1,0) [0|1] "" X
 SG_ Fraction : 32|4@1- (0.01,0) [0|0] "deg" X
 SG_ Count : 36|4@1+ (1,0) [0|0] "" X
 SG_ Lever : 40|2@1+ (1,0) [0|0] "" X
 SG_ LeftLamp : 42|1@1+ (1,0) [0|0] "" X
 SG_ RightLamp : 43|1@1+ (1,0) [0|0] "" X
 SG_ Bad : 44|1@1+ (1,0) [0|0] "" X
BO_ 32 CAMERA: 32 X
 SG_ Offset : 200|16@1- (1,0) [0|0] "cm" X
 SG_ Width : 216|16@1+ (0.01,0) [0|0] "m" X
 SG_ C2 : 64|32@1- (1,0) [0|0] "1/m" X
 SG_ Level : 0|2@1+ (1,0) [0|0] "" X
BO_ 48 EYES: 8 X
 SG_ Yaw : 0|8@1- (1,0) [0|0] "deg" X
 SG_ Pitch : 8|8@1- (1,0) [0|0] "deg" X
 SG_ Zone : 16|3@1+ (1,0) [0|0] "" X
BO_ 2566844926 CCVS: 8 X
 SG_ Wheel : 8|16@1+ (0.00390625,0) [0|256] "km/h" X
VAL_ 16 Lever 0 "Idle" 1 "Left" 2 "Right" 3 "SNA" ;
VAL_ 48 Zone 0 "NotDetermined" 1 "Windshield" 2 "Mirror" 3 "Other" ;
SIG_VALTYPE_ 32 C2 : 1;
"""
DATABASE = cantools.database.load_string(DBC, "dbc", strict=False)


@pytest.fixture
def profile_of(tmp_path):
    def load(*texts):
        (tmp_path / "car.dbc").write_text(DBC)
        for index, text in enumerate(texts):
            (tmp_path / f"{index}.toml").write_text(f'dbc = "car.dbc"\n{text}')
        return load_profile([str(tmp_path / f"{index}.toml") for index in range(len(texts))])

    return load


def frame(message, time_s=0.0, bus="can0", number=None, **signals):
    message = DATABASE.get_message_by_name(message)
    data = message.encode({signal.name: 0 for signal in message.signals} | signals, strict=False)
    return pack_frame(time_s, key_by_size(number or message.frame_id), len(data), bus_label(bus), data)


def decoded(profile, quantity, *frames):
    whole = values_of(Decoder(profile).decode(unpack_frames(frames)), quantity)
    decoder = Decoder(profile)
    singly = [value for one in frames for value in values_of(decoder.decode(unpack_frames([one])), quantity)]
    assert singly == pytest.approx(whole, nan_ok=True)
    return pytest.approx(whole, nan_ok=True)


def test_units_come_from_the_dbc_unless_the_profile_says(profile_of):
    sent = frame("CAR", Speed=50)
    assert decoded(profile_of('[speed]\nsignal = "Speed"'), Quantity.SPEED_MPS, sent) == [22.352]
    assert decoded(profile_of('[speed]\nsignal = "Speed"\nunit = "km/h"'), Quantity.SPEED_MPS, sent) == [
        50 / 3.6
    ]


def test_sums_sign_bits_and_scales(profile_of):
    text = (
        '[steering]\nsignal = "Angle"\nplus = "Fraction"\nnegative_when = { signal = "Sign", values = [1] }'
    )
    frames = frame("CAR", Angle=10, Fraction=-0.05), frame("CAR", Angle=10, Sign=1)
    expected = [math.radians(-9.95), math.radians(10)]
    assert decoded(profile_of(text + "\nscale = -1"), Quantity.STEERING_RAD, *frames) == expected


@pytest.mark.parametrize(("values", "expected"), [(0, [0, NAN]), (1, [NAN, 0])])
def test_validity_of_either_polarity(profile_of, values, expected):
    profile = profile_of(f'[speed]\nsignal = "Speed"\nvalid = {{ signal = "Bad", values = [{values}] }}')
    assert decoded(profile, Quantity.SPEED_MPS, frame("CAR"), frame("CAR", Bad=1)) == expected


def test_a_validity_signal_that_has_stopped_no_longer_vouches(profile_of):
    profile = profile_of('[speed]\nsignal = "Speed"\nvalid = { signal = "Level", min = 2 }')
    frames = frame("CAR"), frame("CAMERA", 1, Level=2), frame("CAR", 1.1), frame("CAR", 5)
    assert decoded(profile, Quantity.SPEED_MPS, *frames) == [NAN, 0, NAN]


def test_not_available_values(profile_of):
    profile = profile_of('[speed]\nsignal = "Speed"\nunit = "m/s"\nnot_available = [0x1234]')
    frames = [frame("CAR", Speed=speed) for speed in (655.35, 46.6, 20)]
    assert decoded(profile, Quantity.SPEED_MPS, *frames) == [NAN, NAN, 20]


def test_a_frozen_counter_gives_no_samples(profile_of):
    profile = profile_of('[speed]\nsignal = "Speed"\nunit = "m/s"\ncounter = "Count"')
    frames = [frame("CAR", Speed=index, Count=count) for index, count in enumerate([14, 15, 0, 0, 0, 1])]
    assert decoded(profile, Quantity.SPEED_MPS, *frames) == [0, 1, 2, 5]


def test_offset_width_polynomial_and_quality_on_can_fd(profile_of):
    profile = profile_of(
        '[lane_offset]\nsignal = "Offset"\noffset = 0.1\n[lane_width]\nsignal = "Width"\n'
        '[curvature]\nsignal = "C2"\nscale = 2\n[left_quality]\nsignal = "Level"\nlevels = [0, 0.1, 0.7]'
    )
    sent = frame("CAMERA", Offset=40, Width=3.6, C2=-0.001, Level=2)
    assert decoded(profile, Quantity.LEFT_LINE_M, sent) == [1.3]
    assert decoded(profile, Quantity.RIGHT_LINE_M, sent) == [-2.3]
    assert decoded(profile, Quantity.CURVATURE_1PM, sent) == [-0.002]
    assert decoded(profile, Quantity.LEFT_QUALITY, sent, frame("CAMERA", Level=3)) == [0.7, NAN]


def test_a_state_that_the_dbc_calls_unavailable_is_not_taken_for_off(profile_of):
    profile = profile_of('[turn_signal]\nsignal = "Lever"\nwhen = { left = ["Left"], right = [2] }')
    frames = [frame("CAR", Lever=value) for value in range(4)]
    assert decoded(profile, Quantity.TURN_SIGNAL, *frames) == [0, TurnSignal.LEFT, TurnSignal.RIGHT, NAN]


def test_a_flashing_lamp_stays_on_between_flashes(profile_of):
    profile = profile_of(
        '[turn_signal]\nflashing = true\nwhen.left = { signal = "LeftLamp", values = [1] }\n'
        'when.right = { signal = "RightLamp", values = [1] }'
    )
    lamps = {0: (1, 0), 0.5: (0, 0), 0.8: (1, 0), 2: (0, 0), 3: (1, 1)}
    frames = [frame("CAR", time_s, LeftLamp=left, RightLamp=right) for time_s, (left, right) in lamps.items()]
    assert decoded(profile, Quantity.TURN_SIGNAL, *frames) == [*[TurnSignal.LEFT] * 3, 0, TurnSignal.HAZARD]


def test_gaze_as_zones(profile_of):
    profile = profile_of(
        '[gaze]\nsignal = "Zone"\nwhen = { road = [1], mirror = [2] }\notherwise = "off_road"'
    )
    frames = [frame("EYES", Zone=zone) for zone in range(4)]
    assert decoded(profile, Quantity.GAZE, *frames) == [NAN, Gaze.ROAD, Gaze.MIRROR, Gaze.OFF_ROAD]


def test_gaze_as_angles(profile_of):
    region = '[{ signal = "Yaw", min = -15, max = 15 }, { signal = "Pitch", min = -8, max = 10 }]'
    profile = profile_of(f'[gaze]\nwhen.road = {region}\notherwise = "off_road"')
    frames = frame("EYES", Yaw=-15), frame("EYES", Yaw=16), frame("EYES", Pitch=-20)
    assert decoded(profile, Quantity.GAZE, *frames) == [Gaze.ROAD, Gaze.OFF_ROAD, Gaze.OFF_ROAD]


def test_j1939_senders_and_reserved_values(profile_of):
    text = '[speed]\nsignal = "Wheel"'
    frames = [
        frame("CCVS", number=0x0CFEF100, Wheel=72),
        frame("CCVS", number=0x18FEF10B, Wheel=36),
        frame("CCVS", number=0x18FEF100, Wheel=254),
    ]
    assert decoded(profile_of(text + "\nsource_address = 0"), Quantity.SPEED_MPS, *frames) == [20, NAN]
    decoder = Decoder(profile_of(text))
    decoder.decode(unpack_frames(frames))
    assert "0x00 and 0x0b" in decoder.contest()


def test_multiplexing(tmp_path):
    (tmp_path / "lane.toml").write_text(
        '[left_line]\nsignal = "Left"\n[right_line]\nsignal = "Right"\n'
        '[left_quality]\nsignal = "Quality"\nscale = 0.1'
    )
    profile = load_profile([str(tmp_path / "lane.toml")], [DATA / "messy" / "multiplexed.dbc"])
    samples = samples_of(DATA / "messy" / "multiplexed.log", profile=profile)
    assert values_of(samples, Quantity.LEFT_LINE_M) == [1.5]
    assert values_of(samples, Quantity.RIGHT_LINE_M) == [-1.5]
    assert values_of(samples, Quantity.LEFT_QUALITY) == pytest.approx([0.3, 0.2])


def test_profiles_combine_across_buses_and_a_later_one_amends(profile_of):
    profile = profile_of(
        'bus = "can0"\n[car]\nwidth_m = 2\nwheelbase_m = 2.5\nsteering_ratio = 16\n[speed]\nsignal = "Speed"',
        'bus = "can1"\n[left_line]\nsignal = "Width"',
        '[speed]\nunit = "m/s"\ndelay_s = 0.1\nsent_on_change = true',
    )
    frames = [
        frame(name, bus=bus, **{signal: value})
        for name, signal in (("CAR", "Speed"), ("CAMERA", "Width"))
        for bus, value in (("can0", 1), ("can1", 2))
    ]
    assert decoded(profile, Quantity.SPEED_MPS, *frames) == [1]
    assert decoded(profile, Quantity.LEFT_LINE_M, *frames) == [2]
    vehicle = profile.vehicle
    assert (vehicle.width_m, vehicle.steering_gain_1pm) == (2, 1 / 40)
    assert (vehicle.delay_s, vehicle.sent_on_change) == ({Quantity.SPEED_MPS: 0.1}, {Quantity.SPEED_MPS})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sped]\nsignal = "Speed"', "line 2: there is no table [sped]. Did you mean speed?"),
        ('[speed]\nsignal = "Sped"', "line 3: [speed] Sped is not in car.dbc. Did you mean Speed?"),
        (
            '[speed]\nsignal = "Speed"\nscael = 2',
            "line 4: [speed] there is no key `scael` here. Did you mean scale?",
        ),
        ('[speed]\nsignal = "Speed"\nscale = "__import__(1)"', "line 4: [speed] `scale` cannot be"),
        ('[speed]\nsignal = "Angle"', 'no known unit of speed. Set unit = "m/s" or "km/h" or "mph"'),
        ('[gaze]\nsignal = "Zone"\nwhen.road = [1]', "can never find the eyes off the road"),
        ('[gaze]\nsignal = "Zone"\nwhen.mirror = ["Miror"]', "Did you mean Mirror?"),
        ('[turn_signal]\nsignal = "Lever"', "needs the meaning of each value"),
        ('[lane_offset]\nsignal = "Offset"', "Add a [lane_width] table"),
        ("[car]\nwidth_m = 180", "line 3: [car] `width_m` cannot be 180"),
    ],
)
def test_a_mistake_names_its_line_and_remedy(profile_of, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        profile_of(text)
