from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import ROLLOUT, Force, with_config
from lanerisk.config import Config
from lanerisk.errors import InputError


@with_config("vehicle", "dbc", *ROLLOUT)
def predict(
    config: Config,
    situations: Annotated[Path, Argument(help="A CSV table with a row for each situation.")],
    out: Annotated[
        Path | None, Option(metavar="TABLE", help="The same table with the forecasts, as .csv or .parquet.")
    ] = None,
    force: Force = False,
) -> None:
    """Give p_departure for situations that are known exactly."""
    from lanerisk.forecast.predictor import Predictor
    from lanerisk.outputs.files import Outputs
    from lanerisk.outputs.formats import Format, format_of, save_table
    from lanerisk.outputs.kinds import FORECASTS
    from lanerisk.setup import Setup
    from lanerisk.study.situations import forecast_table, read_situations, write_forecasts

    if (format := format_of(out)) not in (Format.CSV, Format.PARQUET):
        raise InputError(f"{out}: .{format} is for signals over time. Use .csv or .parquet.")
    setup, table = Setup(config), read_situations(situations)
    predictor = Predictor(
        setup.model, setup.profile.vehicle.width_m, config.trajectories, config.horizon, config.seed
    )
    outputs = Outputs([situations], setup.files(), force)
    if format is Format.CSV:
        with outputs.text(out, FORECASTS) as file:
            write_forecasts(table, predictor.predict(table.values), file)
    else:
        save_table(forecast_table(table, predictor.predict(table.values)), out, outputs)
