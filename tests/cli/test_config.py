import pytest

from lanerisk.config import Config, load_config
from lanerisk.errors import InputError
from lanerisk.setup import Setup
from support import KNOWN_MODEL


def test_the_command_line_overrides_the_file_whose_paths_count_from_its_folder(tmp_path):
    path = tmp_path / "lanerisk.toml"
    path.write_text('vehicle = ["toyota", "camera.toml"]\ndbc = "car.dbc"\nbus = 1\nseed = 4\nhorizon = 3\n')
    config = load_config(path, {"seed": 0})
    assert (config.vehicle, config.dbc) == (
        ("toyota", str(tmp_path / "camera.toml")),
        (tmp_path / "car.dbc",),
    )
    assert (config.bus, config.seed, config.horizon) == ("1", 0, 3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("trajectory = 5", "no key `trajectory` here. Did you mean trajectories"),
        ("[warning]\nalert_p = 12", "at `warning.alert_p`"),
        ("horizon = nan", "at `horizon`"),
        ("model = 3", "at `model`"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_fault_in_a_config_is_named(tmp_path, text, complaint):
    (path := tmp_path / "lanerisk.toml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_config(path, {})


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format = 1", "format = 3", "at `format`"),
        ("steering_rate = 100.0", "steering_rate = 0", "at `reward.steering_rate`"),
        ("switch =", "# switch =", "`switch` is missing"),
        ("[reward]", "[rewards]", "Did you mean reward"),
    ],
)
def test_a_fault_in_a_model_is_named(tmp_path, old, new, complaint):
    (path := tmp_path / "model.toml").write_text(KNOWN_MODEL.read_text().replace(old, new))
    with pytest.raises(InputError, match=complaint):
        Setup(Config(model=path)).new_monitor()
