import pytest

from lanerisk.config import Config
from lanerisk.inputs.profile.loader import load_profile
from lanerisk.study.check.report import verdict_text
from lanerisk.study.check.traffic import Files
from lanerisk.study.check.verdict import judge
from support import SHARED, needs_shared

REFERENCE = load_profile([])


def verdict_on(path, profile=REFERENCE):
    return judge(Files([path], Config()), profile, lambda _: None)


def table(tmp_path, columns, row, seconds=100):
    rows = (f"{step / 10},{row(step)}\n" for step in range(10 * seconds))
    (tmp_path / "drive.csv").write_text(f"time_s,{columns}\n{''.join(rows)}")
    return tmp_path / "drive.csv"


@needs_shared
def test_no_real_100_car_drive_is_accused():
    problems = {path.name: verdict_on(path).problems for path in (SHARED / "100car" / "logs").iterdir()}
    assert len(problems) == 114
    assert {name: found for name, found in problems.items() if found} == {}


def test_rate_range_gaps_and_invalid_share(tmp_path):
    def row(step):
        return "," if 100 <= step < 120 else f"{20 + step % 5},{'nan' if step % 4 == 0 else 1.8}"

    text = verdict_text(verdict_on(table(tmp_path, "speed_mps,left_line_m", row)), REFERENCE, [])
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert "speed_mps drive.csv 10 Hz 20 to 24 1, up to 2.1 s 0.0%" in lines
    assert "left_line_m drive.csv 10 Hz 1.8 to 1.8 1, up to 2.1 s 25.0%" in lines
    assert "signs, scales and delays could not be tested" in lines[-1]


@pytest.mark.parametrize(
    ("columns", "row", "advice"),
    [
        ("speed_mps,left_line_m", "100,1.8", "drive.csv: multiply speed_mps by 0.2778"),
        ("speed_mps", "25", "no lane marking arrives"),
        ("speed_mps,left_line_m,left_quality", "25,1.8,0.1", "no lane marking is ever valid"),
        ("speed_mps,left_line_m,gaze", "25,1.8,off_road", "check which values mean the road"),
    ],
)
def test_what_makes_a_drive_unfit(tmp_path, columns, row, advice):
    text = verdict_text(verdict_on(table(tmp_path, columns, lambda _: row)), REFERENCE, [])
    assert advice in text
    assert text.endswith("Not fit to use: 1 problem.")


@needs_shared
def test_an_angle_without_its_sign_bit_is_found(tmp_path):
    (tmp_path / "vw.toml").write_text('[steering]\nsignal = "LWI_Lenkradwinkel"\n')
    (tmp_path / "vw.log").write_text("(1.0) can0 086#0000100000000000\n")
    profile = load_profile([str(tmp_path / "vw.toml")], [SHARED / "opendbc" / "vw_mqb.dbc"])
    text = verdict_text(verdict_on(tmp_path / "vw.log", profile), profile, [])
    assert "vw.toml, line 1: under [steering], set negative_when" in text
