from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lanerisk.cli.options import SERVICE, with_config
from lanerisk.config import Config
from lanerisk.inputs.drive import drive_stem, is_recording, read_drive
from lanerisk.monitor import replay as timeline
from lanerisk.outputs.csv_rows import write_risks
from lanerisk.outputs.files import replacing
from lanerisk.setup import Setup


@with_config(*SERVICE)
def replay(
    config: Config,
    inputs: Annotated[list[Path], Argument(help="CAN logs, signal tables, or folders of them.")],
    out: Annotated[Path | None, Option(help="A CSV file; for several inputs, a folder.")] = None,
) -> None:
    """Run the service over recordings."""
    setup = Setup(config)
    is_one = len(inputs) == 1 and not inputs[0].is_dir()
    for source in inputs:
        for path in filter(is_recording, sorted(source.iterdir())) if source.is_dir() else [source]:
            with replacing(out if is_one or not out else out / f"{drive_stem(path)}.csv", [path]) as file:
                samples = read_drive([path], setup.profile, config.bus)
                write_risks(timeline.replay(samples, setup.new_monitor()), file)
