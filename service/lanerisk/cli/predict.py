from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import ROLLOUT, Force, with_config
from lanerisk.config import Config
from lanerisk.model.predict import Predictor
from lanerisk.outputs.files import Outputs
from lanerisk.outputs.kinds import FORECASTS
from lanerisk.setup import Setup
from lanerisk.study.situations import read_situations, write_forecasts


@with_config("vehicle", "dbc", *ROLLOUT)
def predict(
    config: Config,
    situations: Annotated[Path, Argument(help="A CSV table with a row for each situation.")],
    out: Annotated[Path | None, Option(metavar="CSV", help="The same table with the forecasts.")] = None,
    force: Force = False,
) -> None:
    """Give p_departure for situations that are known exactly."""
    setup, table = Setup(config), read_situations(situations)
    predictor = Predictor(
        setup.model, setup.profile.vehicle.width_m, config.trajectories, config.horizon, config.seed
    )
    with Outputs([situations], setup.files(), force).text(out, FORECASTS) as file:
        write_forecasts(table, predictor.predict(table.values), file)
