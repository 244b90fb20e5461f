"""Drafts of real cars against what is known of their signals, and of a made-up car with its recording."""

import re
import tomllib

import cantools
import numpy as np
import pytest

from lanerisk.config import Config
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.study.check.candidates import Candidates
from lanerisk.study.check.draft import draft_profile
from lanerisk.study.check.traffic import Files
from lanerisk.study.check.verdict import judge
from support import SHARED, needs_shared


def flag(name, *values):
    return {"signal": name, "values": [*values]}


def lamps(message, left, right):
    return message, {"when": {"left": flag(left, 1), "right": flag(right, 1)}, "flashing": True}


LEVER = {"when": {"left": [1], "right": [2]}}
PRESSED = {"when": {"on": [1]}}
ZONES = {
    "road": [2],
    "off_road": [1],
    "cluster": [3],
    "console": [4],
    "mirror": [5, 6, 7],
    "side_window": [8, 9],
}
CARS = {
    # Every table that may be active: its message, and each key but `signal`.
    "cadillac_ct6_object": {
        "speed": (0x300, {}),
        "steering": (0x106, {}),
        "yaw_rate": (0x300, {}),
        "left_line": (0x350, {}),
        "right_line": (0x350, {"scale": -1}),
    },
    "_toyota_2017": {
        "speed": (0xB4, {}),
        "steering": (0x25, {"plus": "STEER_FRACTION"}),
        "yaw_rate": (0x24, {}),
        "turn_signal": (0x614, LEVER),
        "braking": (0x230, PRESSED),
    },
    "hyundai_canfd": {
        "speed": (0xA0, {}),
        "steering": (0x125, {}),
        "yaw_rate": (0xE5, {}),
        "turn_signal": lamps(0x413, "LEFT_LAMP", "RIGHT_LAMP"),
        "braking": (0x65, PRESSED),
    },
    "tesla_can": {
        "speed": (0x155, {}),
        "steering": (0x0E, {"valid": flag("StW_AnglHP_Sens_Stat", 0)}),
        "turn_signal": (0x45, LEVER | {"not_available": [3]}),
        "braking": (0x20A, {"when": {"on": [2]}}),
    },
    "vw_mqb": {
        "speed": (0xFD, {}),
        "steering": (0x86, {"negative_when": flag("LWI_VZ_Lenkradwinkel", 1)}),
        "yaw_rate": (0x101, {"negative_when": flag("ESP_VZ_Gierrate", 1)}),
        "turn_signal": lamps(0x366, "Left_Turn_Exterior_Bulb_1", "Right_Turn_Exterior_Bulb_1"),
        "braking": (0x3BE, PRESSED),
    },
    "ford_lincoln_base_pt": {
        "speed": (0x415, {"valid": flag("VehVActlBrk_D_Qf", 3)}),
        "steering": (0x7E, {"valid": flag("StePinCompAnEst_D_Qf", 3)}),
        "yaw_rate": (0x91, {"valid": flag("VehYawWActl_D_Qf", 3)}),
        "gaze": (0x450, {"when": ZONES}),
        "turn_signal": (0x83, LEVER),
        "braking": (0x165, {"when": {"on": [2]}, "not_available": [0, 3]}),
    },
}
OFFERED = {
    "cadillac_ct6_object": ["TngntLaneHead", "CurvFrstSeg", "DrvrAttnStat", "LftTrnLmpAtv"],
    "hyundai_canfd": ["Info_LftLnPosVal", "Info_RtLnPosVal", "Info_LftLnQualSta"],
    "tesla_can": ["DAS_virtualLaneC0", "DAS_virtualLaneWidth", 'DAS_virtualLaneC2"\n# scale = 2'],
}


def drafted(folder, dbc, log=None, bus=None):
    """The draft, its active tables without the messages' names, and its profile."""
    traffic = log and Files([log], Config(bus=bus))
    text = draft_profile(Candidates([dbc], traffic.senders() if log else set(), bus), folder, traffic)
    (folder / "car.toml").write_text(text)
    tables = tomllib.loads(re.sub(r'"\w+\.(\w+)"', r'"\1"', text))
    del tables["dbc"]
    return text, tables, load_profile([str(folder / "car.toml")])


@needs_shared
@pytest.mark.parametrize("car", CARS)
def test_no_active_line_is_wrong_for_a_real_car_and_the_rest_is_offered(tmp_path, car):
    text, tables, profile = drafted(tmp_path, SHARED / "opendbc" / f"{car}.dbc")
    messages = {
        profile.table_of(one).name: rule.triggers[0].signal.key for one, rule in profile.rules.items()
    }
    for keys in tables.values():
        keys.pop("signal", None)
    assert {table: (messages[table], keys) for table, keys in tables.items()} == CARS[car]
    assert [name for name in OFFERED.get(car, []) if not re.search(rf'(?m)^# .* = "\w+\.{name}', text)] == []


@needs_shared
@pytest.mark.parametrize(
    "radar", ["toyota_adas", "toyota_radar_dsu_tssp", "ford_fusion_2018_adas", "comma_body"]
)
def test_the_speed_of_something_else_is_not_taken(tmp_path, radar):
    assert drafted(tmp_path, SHARED / "opendbc" / f"{radar}.dbc")[1] == {}


@needs_shared
def test_a_real_recording_keeps_a_right_draft_and_shows_a_signal_that_is_sent_on_change(tmp_path):
    dbc, log = SHARED / "opendbc/_toyota_2017.dbc", SHARED / "toyota/rav4.log.gz"
    tables = drafted(tmp_path, dbc, log, "can0")[1]
    assert tables["steering"] == {"signal": "STEER_ANGLE", "plus": "STEER_FRACTION"}
    assert tables["turn_signal"]["sent_on_change"]


CAR = """
BO_ 1 MOTION: 8 X
 SG_ VehicleSpeed : 0|16@1+ (0.01,0) [0|0] "m/s" X
 SG_ YawRate : 16|16@1- (0.0001,0) [0|0] "rad/s" X
 SG_ SteeringAngle : 32|16@1- (0.0001,0) [0|0] "rad" X
 SG_ LeftBlinker : 48|1@1+ (1,0) [0|0] "" X
 SG_ RightBlinker : 49|1@1+ (1,0) [0|0] "" X
BO_ 2 LANE: 8 X
 SG_ LaneC0 : 0|16@1- (0.001,0) [0|0] "m" X
 SG_ LaneC1 : 16|16@1- (0.00001,0) [0|0] "rad" X
 SG_ LaneC2 : 32|16@1- (0.000001,0) [0|0] "1/m" X
 SG_ LaneWidth : 48|16@1+ (0.001,0) [0|0] "m" X
"""


def record(folder, **factors):
    """A weave with bends and two lane changes. Left is positive, until `factors` say otherwise."""
    (folder / "car.dbc").write_text(CAR)
    times_s, noisy = np.arange(0, 100, 0.05), np.random.default_rng(0).normal
    offset_m = 0.2 * np.sin(0.6 * times_s) + 0.1 * np.sin(1.1 * times_s) + 0.03 * np.sin(2 * times_s)
    offset_m += 1.75 * (np.tanh((times_s - 30) / 2) - np.tanh((times_s - 70) / 2))
    heading_rad, curvature_1pm = np.gradient(offset_m, 0.05) / 25, np.sin(times_s / 5) / 900
    yaw_rate_radps = np.gradient(heading_rad, 0.05) + 25 * curvature_1pm
    columns = {
        "VehicleSpeed": 25 + 0 * times_s,
        "YawRate": noisy(yaw_rate_radps, 0.001),
        "SteeringAngle": noisy(yaw_rate_radps * 2, 0.001),
        "LaneC0": noisy(1.75 - (offset_m + 1.75) % 3.5, 0.01),
        "LeftBlinker": 1.0 * (np.abs(times_s - 29) < 2),
        "RightBlinker": 1.0 * (np.abs(times_s - 69) < 2),
        "LaneC1": noisy(-heading_rad, 0.0005),
        "LaneC2": noisy(curvature_1pm / 2, 2e-5),
        "LaneWidth": 3.5 + 0 * times_s,
    }
    messages = cantools.database.load_string(CAR, "dbc").messages
    with (folder / "drive.log").open("w") as log:
        for row, time_s in enumerate(times_s):
            for message in messages:
                values = {
                    one.name: columns[one.name][row] * factors.get(one.name, 1) for one in message.signals
                }
                print(f"({time_s:.2f}) can0 {message.frame_id:03X}#{message.encode(values).hex()}", file=log)
    return folder / "car.dbc", folder / "drive.log"


@pytest.mark.parametrize(
    ("factors", "changes"),
    [
        ({}, {}),
        ({"LaneC0": -1}, {"lane_offset": 1}),
        ({"LaneC2": -2}, {"curvature": -1}),
        (
            dict.fromkeys(["YawRate", "SteeringAngle", "LaneC0", "LaneC1", "LaneC2"], -1),
            {"yaw_rate": -1, "steering": -1, "lane_offset": 1, "heading": 1, "curvature": -2},
        ),
        ({"LaneC1": 0}, {"heading": None}),
    ],
)
def test_the_recording_settles_the_signs_and_scales_of_a_lane_polynomial(tmp_path, factors, changes):
    dbc, log = record(tmp_path, **factors)
    _, tables, profile = drafted(tmp_path, dbc, log)
    scales = dict.fromkeys(["speed", "steering", "yaw_rate", "lane_width", "turn_signal"], 1)
    scales |= {"lane_offset": -1, "heading": -1, "curvature": 2} | changes
    assert {table: keys.get("scale", 1) for table, keys in tables.items()} == {
        table: scale for table, scale in scales.items() if scale
    }
    assert judge(Files([log], Config()), profile, float).problems == []


def test_check_fails_on_a_car_that_is_read_as_its_mirror_image(tmp_path):
    profile = drafted(tmp_path, *record(tmp_path))[2]
    _, log = record(tmp_path, YawRate=-1, SteeringAngle=-1, LaneC0=-1, LaneC1=-1, LaneC2=-1)
    (problem,) = judge(Files([log], Config()), profile, float).problems
    assert problem.seen == ["the car changes lane away from its turn signal"]


def test_without_a_recording_a_camera_of_unknown_sign_is_commented_out(tmp_path):
    (tmp_path / "car.dbc").write_text(CAR)
    assert [*drafted(tmp_path, tmp_path / "car.dbc")[1]] == ["speed", "steering", "yaw_rate", "turn_signal"]


@pytest.mark.parametrize(
    ("comment", "scale"),
    [
        ("Positive is right and negative is left", -1),
        ("A turn to the left (counterclockwise) gives positive values and right gives negative ones", 1),
        ("Clockwise positive", -1),
        ("Left or right of centre", 1),
    ],
)
def test_a_sign_that_the_database_states(tmp_path, comment, scale):
    (tmp_path / "car.dbc").write_text(f'{CAR}CM_ SG_ 1 SteeringAngle "{comment}";\n')
    assert drafted(tmp_path, tmp_path / "car.dbc")[1]["steering"].get("scale", 1) == scale


def test_the_words_of_a_database_stay_in_their_comment(tmp_path):
    (tmp_path / "car.dbc").write_text(
        'BO_ 1 BODY: 1 X\n SG_ TurnSignal : 0|2@1+ (1,0) [0|0] "" X\nVAL_ 1 TurnSignal 1 "up\n[car]\x01" ;\n'
    )
    text, tables, _ = drafted(tmp_path, tmp_path / "car.dbc")
    assert tables == {}
    assert "1 up [car]" in text
