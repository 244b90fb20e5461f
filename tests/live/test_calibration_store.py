from contextlib import closing

import pytest

from lanerisk.config import Config
from lanerisk.live.calibration_store import CalibrationStore
from lanerisk.monitor.calibration import Calibration, Estimate
from lanerisk.setup import Setup, vehicle_identities, vehicle_identity
from live.rig import eventually
from support import KNOWN_MODEL

LEARNT = Calibration(Estimate(0.0125, 0.001), Estimate(0, 0.01), Estimate(0, 0.01), Estimate(1, 0.1))


@pytest.fixture
def stored(tmp_path):
    state = CalibrationStore(tmp_path, "this car")
    state.save(LEARNT)
    eventually((tmp_path / "learnt.json").exists)
    state.close()
    return tmp_path / "learnt.json"


def load(folder, vehicle="this car"):
    state = CalibrationStore(folder, vehicle)
    state.close()
    return state.load()


def test_it_comes_back_for_the_same_car_only(stored, caplog):
    assert load(stored.parent) == LEARNT
    assert load(stored.parent, "another car") is None
    assert "from another vehicle" in caplog.text


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:200],
        lambda text: b"\xff" * 99,
        lambda text: text.replace(b"0125", b"9125"),
    ],
    ids=["empty", "cut", "erased", "one digit"],
)
def test_a_damaged_file_is_ignored_with_a_message(stored, damage, caplog):
    stored.write_bytes(damage(stored.read_bytes()))
    assert load(stored.parent) is None
    assert "is damaged" in caplog.text


@pytest.mark.parametrize(("content", "is_replaced"), [(b'{"notes": 1}', False), (bytes(99), True)])
def test_a_damaged_file_is_replaced_but_a_users_own_is_not(tmp_path, content, is_replaced):
    (tmp_path / "learnt.json").write_bytes(content)
    state = CalibrationStore(tmp_path, "this car")
    state.save(LEARNT)
    eventually(lambda: state._writing.finish())
    assert ((tmp_path / "learnt.json").read_bytes() != content) == is_replaced


def test_a_vehicle_is_known_by_its_profile_wherever_that_lies(tmp_path):
    def identity(name, text):
        (tmp_path / name).write_text(text)
        return vehicle_identity(Setup(Config(vehicle=("reference", str(tmp_path / name)))))

    narrow = identity("a.toml", "[car]\nwidth_m = 1.7")
    assert identity("b.toml", "# Ours\n[car]\nwidth_m = 1.70\n") == narrow
    assert identity("a.toml", "[car]\nwidth_m = 1.9") != narrow


def test_what_release_0_1_0_learnt_beside_a_windows_dbc_opens(tmp_path):
    (tmp_path / "car.dbc").write_bytes(
        'BO_ 1 A: 8 X\n SG_ Yaw : 0|16@1- (0.01,0) [0|0] "°/s" X\n'.encode("cp1252")
    )
    (tmp_path / "car.toml").write_text('dbc = "car.dbc"\n[yaw_rate]\nsignal = "Yaw"\nunit = "deg/s"\n')
    setup = Setup(Config(vehicle=(str(tmp_path / "car.toml"),), model=KNOWN_MODEL))
    released = CalibrationStore(tmp_path, "34cd3554442db367")  # as that release computed it
    released.save(LEARNT)
    released.close()
    with closing(CalibrationStore(tmp_path, *vehicle_identities(setup))) as state:
        assert state.load() == LEARNT
