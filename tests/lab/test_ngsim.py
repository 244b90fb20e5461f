import re

import numpy as np
import pytest

from lanerisk.errors import InputError
from lanerisk_lab.world.ngsim import read_recordings
from lanerisk_lab.world.recordings import split, unseen
from support import SHARED, needs_shared

HEADER = (
    "Vehicle_ID,Frame_ID,Total_Frames,Global_Time,Local_X,Local_Y,Global_X,Global_Y,v_length,v_Width,v_Class,"
    "v_Vel,v_Acc,Lane_ID,Preceding,Following,Space_Headway,Time_Headway"
)
I80_MS = 1113433135300
SAME = 0, 0, 15.0, 6.0, 2, "50.00", 0


def rows(began_ms=1118846979700, frames=30):
    """Two cars at 50 ft/s. The second comes a second late, and drifts to the right at 1 ft/s."""
    return [
        [
            car,
            frame,
            30,
            began_ms + 100 * frame,
            f"{x_ft:.3f}",
            f"{y_ft + 5 * frame:.3f}",
            *SAME,
            lane,
            *[0] * 4,
        ]
        for frame in range(1, frames + 1)
        for car, x_ft, y_ft, lane in [(7, 6, 1100, 1), (9, 16 + frame / 10, 1000, 2)][: 1 + (frame > 10)]
    ]


def table(rows, header=HEADER, delimiter=","):
    return (
        "\n".join([header.replace(",", delimiter), *(delimiter.join(map(str, row)) for row in rows)]) + "\n"
    )


def read(tmp_path, text, name="scene.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    return read_recordings(tmp_path / name)


def test_feet_from_the_left_edge_and_bumper_become_metres_from_the_centre(tmp_path):
    [(_, (road, cars), _)] = read(tmp_path, table(rows()))
    assert road.lanes == 5
    assert cars.is_present.sum(axis=0).tolist() == [30, 20]
    np.testing.assert_allclose(cars.across_m[19], [8.75 - 6 * 0.3048, 8.75 - 18 * 0.3048], atol=1e-4)
    np.testing.assert_allclose(np.diff(cars.along_m[:, 0]), 1.524, atol=1e-4)
    np.testing.assert_allclose(cars.along_m[10], [30.48, 0], atol=1e-4)
    np.testing.assert_allclose(cars.heading_rad[10:, 1], -np.arctan(1 / 50), atol=1e-3)
    np.testing.assert_allclose([cars.speed_mps[0, 0], cars.length_m[0, 0]], [15.24, 4.572])


FORMS = {
    "official text": table(rows(), "", "   ").replace("\n", "\r\n  "),
    "official CSV": table(
        [[*row, place] for place in ("i-80", "us-101", "us-101") for row in rows()[::-1]],
        HEADER + ",Location",
    ),
    "thousands marks": table(
        [[*row[:3], f'"{row[3]:,}"', row[4], f'"{float(row[5]):,}"', *row[6:]] for row in rows()]
    ),
    "German spreadsheet": "\ufeff" + table(rows(), delimiter=";").replace(".", ",") + ";" * 17,
    "semicolons and points": table(rows(), HEADER.lower(), ";"),
    "a title": "US-101, 15.06.2005\n\n" + table(rows(), HEADER.replace("_", " ")),
    "two sites, unnamed": table(rows(I80_MS) + rows()),
    "two exports in one": table(rows()[:9]) + "# more\n" + table(rows()[9:]),
    "times in seconds": table([[*row[:3], row[3] / 1000, *row[4:]] for row in rows()]),
    "tabs": table(rows(), delimiter="\t"),
    "rounded times": table([[*row[:3], "1.11885E+12", *row[4:]] for row in rows()]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scene(tmp_path, form):
    [clean], [found] = read(tmp_path, table(rows())), read(tmp_path, FORMS[form])
    np.testing.assert_array_equal(found.scene.cars, clean.scene.cars)


def test_long_recordings_are_cut_and_those_that_reuse_numbers_kept_apart(tmp_path):
    found = read(tmp_path, table(rows(frames=450) + rows(began_ms=1118847879700)))
    assert [len(one.scene.cars.is_present) for one in found] == [200, 200, 50, 30]
    assert len({one.name for one in found}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not an NGSIM table"),
        ("Local_X,speed\n0,1\n", "lacks NGSIM's columns Vehicle_ID"),
        (table(rows()).replace(",6.0,", ",1.8,"), "in metres"),
        (table(rows()).replace(",6.000,", ',"6,000",'), "line 2: Local_X"),
        (HEADER, "no second of traffic"),
        ("1 2 3\n", "nor the 18 columns"),
        (table(rows()).replace("1110.000", "far"), "line 3: Local_Y"),
        (table(rows())[:-40], "line 51: v_Length"),
        (
            table([*rows(), [*rows()[0][:4], 99, *rows()[0][5:]]]),
            "two different rows for vehicle 7 in frame 1",
        ),
        (table([[*row, "i-80"] for row in rows()], HEADER + ",Location"), "another site"),
        (table(rows(I80_MS)), "another site"),
        (table(rows(I80_MS), "", " "), "another site"),
        (table([[*row[:6], 6042842.1, *row[7:]] for row in rows(0)]), "another site"),
        (table([[*row[:13], 6, *row[14:]] for row in rows(0, frames=300)]), "another site"),
        (table(rows()).replace(",0\n", ',"0\n', 2), "line 2: a quote opens"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_tables_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, text)


@needs_shared
def test_real_scenes_that_overlap_stay_on_one_side():
    recordings = read_recordings(SHARED / "us101")
    assert sum(one.scene.cars.is_present.shape[1] for one in recordings) == 780  # one is only on the ramp
    training, held_out = ([one.name for one in side] for side in split(recordings))
    assert [name[6:8] for name in held_out] == ["05", "10", "15", "17", "21", "22"]
    assert [one.name for one in unseen(recordings, training)] == held_out
    assert {one.name[6:8] for one in recordings} - {
        one.name[6:8] for one in unseen(recordings, ["scene-19@0"])
    } == {"19", "25"}
