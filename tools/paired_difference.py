"""Our scores less the best simple rule's, on the 100-Car scoring script's own moments.

usage: paired_difference.py FOLDER_WITH_SCORE_PY REPLAYS
"""

import runpy
import sys
from pathlib import Path

import numpy as np

data, replays = map(Path, sys.argv[1:])
score = runpy.run_path(str(data / "score.py"))
moments, clips = score["read"](data / "moments.csv"), score["read"](data / "clips.csv")
departs, cues = moments["departs"] == "1", score["features"](moments)["both"]
ours = np.nan_to_num(score["product"](replays, moments)[0], nan=departs.mean())
rule = score["logistic"](cues, departs)(cues)

vehicle_of = dict(zip(clips["clip"], clips["vehicle"], strict=True))
vehicles = np.array([vehicle_of[clip] for clip in moments["clip"]])
groups = [np.flatnonzero(vehicles == vehicle) for vehicle in np.unique(vehicles)]
picks = np.random.default_rng(0).integers(len(groups), size=(1000, len(groups)))
draws = [np.arange(len(departs)), *(np.concatenate([groups[one] for one in pick]) for pick in picks)]
for name in "auc", "skill":
    whole, *spread = (
        score[name](ours[rows], departs[rows]) - score[name](rule[rows], departs[rows]) for rows in draws
    )
    print(f"{name}: {whole:+.3f}, 90 % interval {np.percentile(spread, [5, 95]).round(3)}")
