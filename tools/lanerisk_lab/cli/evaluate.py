import logging
from typing import Annotated

import msgspec
from typer import Option

from lanerisk.errors import InputError
from lanerisk_lab.choices import OVAL_RADIUS_M, ROAD_S, SCENE_S, TRAFFIC, Others, RoadKind
from lanerisk_lab.cli.options import Policy, Radius, Scenes, Seed

log = logging.getLogger(__name__)


def evaluate(
    policy: Policy,
    scenes: Scenes = None,
    road: Annotated[RoadKind | None, Option(help="A road with generated traffic.")] = None,
    radius_m: Radius = OVAL_RADIUS_M,
    vehicles: Annotated[
        int | None, Option(min=1, max=200, help=f"1 is alone.  [default: a scene's own, or {TRAFFIC}]")
    ] = None,
    others: Annotated[Others, Option(help="What drives all vehicles but the first.")] = Others.POLICY,
    seconds: Annotated[
        float | None,
        Option(min=1, max=600, help=f"Of each run.  [default: {SCENE_S} in scenes, {ROAD_S} on a road]"),
    ] = None,
    runs: Annotated[int, Option(min=1, max=10_000, help="Rounded up to use each scene equally.")] = 100,
    held_out: Annotated[bool, Option("--held-out", help="Leave out the scenes it was trained on.")] = False,
    seed: Seed = 0,
    json: Annotated[bool, Option("--json", help="Print JSON, with rates as shares of 1.")] = False,
) -> None:
    """Measure one driver in recorded scenes or on a road."""
    from lanerisk_lab.drivers.catalogue import find_driver
    from lanerisk_lab.study.measures import measure
    from lanerisk_lab.study.tables import HEADINGS, cell
    from lanerisk_lab.study.trials import on_recordings, on_road
    from lanerisk_lab.world.ngsim import read_recordings
    from lanerisk_lab.world.recordings import unseen

    entry = find_driver(policy)
    if scenes and not road:
        recordings = read_recordings(scenes)
        if held_out:
            recordings = unseen(recordings, entry.trained_on)
        elif known := sum(one.name in entry.trained_on for one in recordings):
            log.info(
                "It was trained on %d of these %d scenes. --held-out leaves them out.", known, len(recordings)
            )
        trial = on_recordings(recordings, vehicles, others, seconds or SCENE_S, runs, seed)
    elif road and not scenes:
        trial = on_road(road, radius_m, vehicles or TRAFFIC, others, seconds or ROAD_S, runs, seed)
    else:
        raise InputError("Give either --scenes DIR or --road oval, curves or us101.")

    found = measure(entry.driver, trial, seed)
    if json:
        print(msgspec.json.format(msgspec.json.encode(found._asdict())).decode())
        return
    for field, heading in HEADINGS.items():
        if value := cell([found], field):
            print(f"{heading:20}{value:>8}")
