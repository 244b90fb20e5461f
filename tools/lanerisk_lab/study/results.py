"""The files that a study writes."""

from lanerisk.outputs.kinds import PICTURE, json_with, starting_with
from lanerisk_lab.study.pictures import PICTURES

TABLES = starting_with("a study's tables", rb"# Study\n\nSimulated, from ")
FIGURES = json_with("a study's figures", "experiment", "driver", "seeds")
RESULTS = {"study.md": TABLES, "study.json": FIGURES, **dict.fromkeys(PICTURES, PICTURE)}
