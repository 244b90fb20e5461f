"""The shipped profiles."""

import math

import cantools
import numpy as np
import pytest

from can_logs import samples_of, values_of
from lanerisk.errors import InputError
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.inputs.profile.profile_file import ProfileFile, shipped_profiles
from lanerisk.samples import Gaze, Quantity
from support import SHARED, needs_shared

TOYOTA_DBC = SHARED / "opendbc" / "_toyota_2017.dbc"


def test_each_says_what_has_been_checked():
    assert {"cadillac-ct6", "mobileye", "reference", "smart-eye", "toyota"} <= {*shipped_profiles()}
    assert all(ProfileFile(name).preamble.checked for name in shipped_profiles())


def test_a_car_makers_dbc_is_asked_for():
    with pytest.raises(InputError, match=r"needs _toyota_2017\.dbc\. Give that file with --dbc"):
        load_profile(["toyota"])


@needs_shared
def test_toyota_steering_equals_commas_decoding():
    profile = load_profile(["toyota", "mobileye"], [TOYOTA_DBC])
    samples = samples_of(SHARED / "toyota" / "rav4.log.gz", profile=profile, bus="can0")
    ours = samples[samples["quantity"] == Quantity.STEERING_RAD]
    times_s, steering_rad = np.loadtxt(SHARED / "toyota" / "steering.csv", delimiter=",", skiprows=1).T
    assert ours["time_s"] == pytest.approx(times_s, abs=1.1e-6)  # the two files round differently
    assert ours["value"] == pytest.approx(steering_rad, abs=6e-8)


def test_mobileye(tmp_path):
    def lane_a(quality, position_m, c2_1pm):
        bits = quality << 4 | round(position_m * 256) % 2**16 << 8 | round(c2_1pm * 1_024_000) + 32767 << 24
        return bits.to_bytes(8, "little").hex()

    lines = f"766#{lane_a(3, -1.5, 0.001)}", f"768#{lane_a(1, 2, 0)}", "767#FF7F000000000000"
    (tmp_path / "lane.log").write_text("".join(f"(1.0) can0 {line}\n" for line in lines))
    samples = samples_of(tmp_path / "lane.log", profile=load_profile(["mobileye"]))
    assert {Quantity(quantity).name: value for _, quantity, value in samples.tolist()} == pytest.approx(
        {
            "LEFT_QUALITY": 1,
            "LEFT_LINE_M": 1.5,
            "CURVATURE_1PM": -0.002,
            "RIGHT_QUALITY": 0.1,
            "RIGHT_LINE_M": -2,
            "HEADING_RAD": 0,
        }
    )


@needs_shared
def test_cadillac_markings_and_gaze(tmp_path):
    path = SHARED / "opendbc" / "cadillac_ct6_object.dbc"
    database = cantools.database.load_file(path, strict=False)

    def line(name, **signals):
        message = database.get_message_by_name(name)
        data = message.encode(
            {signal.name: signal.offset for signal in message.signals} | signals, strict=False
        )
        return f"(1.0) can0 {message.frame_id:03X}#{data.hex()}\n"

    lane = {"LnSenseDistToLLnEdge": 1.5, "LnSnsDistToRLnEdge": 2.0}
    lines = [
        line("F_Vision_Environment", **lane),
        line("F_Vision_Environment", **lane, LaneSnsLLnPosValid=1, LaneSenseRollingCount=1),
        *(line("DMS_Eye_AOI_Info_FO", DrvrAttnStat=state) for state in (0, 1, 2, 7)),
    ]
    (tmp_path / "ct6.log").write_text("".join(lines))
    samples = samples_of(tmp_path / "ct6.log", profile=load_profile(["cadillac-ct6"], [path]))
    assert values_of(samples, Quantity.LEFT_LINE_M) == pytest.approx([1.5, math.nan], nan_ok=True)
    assert values_of(samples, Quantity.RIGHT_LINE_M) == pytest.approx([-2, -2])
    assert values_of(samples, Quantity.GAZE) == [Gaze.UNKNOWN, Gaze.ROAD, Gaze.OFF_ROAD, Gaze.UNKNOWN]
