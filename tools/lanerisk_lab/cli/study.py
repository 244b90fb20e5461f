from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

from lanerisk.cli.options import Force
from lanerisk.cli.progress import progress
from lanerisk.inputs.text import counted
from lanerisk_lab.choices import NAMES
from lanerisk_lab.cli.options import DRIVER_HELP, Scenes, lab_outputs, real_or_made_up


def study(
    out: Annotated[Path, Option(metavar="DIR", help="For the tables, pictures and figures.")],
    scenes: Scenes = None,
    policy: Annotated[
        list[str] | None, Option(metavar="NAME|FILE", help=f"Repeat it: {DRIVER_HELP}  [default: every name]")
    ] = None,
    seeds: Annotated[int, Option(min=1, max=100)] = 5,
    runs: Annotated[int, Option(min=1, max=1000, help="For each seed, and more where they are small.")] = 18,
    force: Force = False,
) -> None:
    """Run the paper's experiments, on the scenes that none of the drivers was trained on."""
    from lanerisk_lab.drivers.catalogue import find_driver
    from lanerisk_lab.study.experiments import run_study
    from lanerisk_lab.study.pictures import draw_all
    from lanerisk_lab.study.results import FIGURES, RESULTS, TABLES
    from lanerisk_lab.study.tables import markdown
    from lanerisk_lab.world.recordings import unseen

    outputs = lab_outputs(scenes, policy or [], force)
    for name, kind in RESULTS.items():
        outputs.check(out / name, kind)
    entries = list({entry.name: entry for entry in map(find_driver, policy or NAMES)}.values())
    recordings = unseen(real_or_made_up(scenes, seed=1), [name for one in entries for name in one.trained_on])
    source = "real US-101 traffic" if scenes else "the rule-based driver, not of real traffic"
    preface = (
        f"# Study\n\nSimulated, from {counted(len(recordings), 'held-out scene')} of {source}. "
        f"Each cell is the mean and standard deviation over {counted(seeds, 'seed')}."
    )
    with outputs.text(out / "study.md", TABLES) as file, progress("Driving", 1) as advance:
        results = run_study(entries, recordings, seeds, runs, advance)
        text = "\n".join([preface, *markdown(results)])
        print(text, file=file)
    with outputs.text(out / "study.json", FIGURES) as file:
        rows = [one._asdict() | {"seeds": [found._asdict() for found in one.seeds]} for one in results]
        print(msgspec.json.format(msgspec.json.encode(rows)).decode(), file=file)
    draw_all(entries, results, out, outputs)
    print(text)
