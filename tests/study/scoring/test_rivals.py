import msgspec
import numpy as np
import pandas as pd
import pytest

import lanerisk
from drives import Story, answers, known, simulated
from lanerisk.samples import Quantity
from lanerisk.study.scoring.rivals import LEVELS, OURS, Rivals, ours_at
from lanerisk.warning.departure_rules import LineCrossing
from lanerisk.warning.gaze_rules import AttenD, DownwardGlance, EuroNcap
from lanerisk.warning.policy import Warner, WarningConfig
from paper_drives import Camera, drive
from recovery import TRUTHS

RULES = {"line_crossing": LineCrossing, "attend": AttenD, "eyes_off": DownwardGlance, "euro_ncap": EuroNcap}


def eventful_risks():
    story = Story(50).looks_at("console", 3, 9).moves(0.4, 5, 7).moves(-0.4, 7, 9).signals("left", 6.8, 8)
    story.looks_at("eyes_closed", 20, 23).loses([Quantity.GAZE], 23, 40).moves(-0.5, 32, 34).moves(
        0.5, 34, 36
    )
    return answers(story.samples())


@pytest.mark.parametrize("rule", [OURS, "attend"])
@pytest.mark.parametrize("make", [eventful_risks, lambda: answers(simulated(known(), 1, 3)[1])])
def test_each_setting_sounds_as_a_warner_of_its_own_would(make, rule):
    risks, config = make(), WarningConfig(rule=rule, release=0.4)
    rivals = Rivals(config)
    rivals.hear(risks[:200])
    rivals.hear(risks[200:])
    assert rivals.levels().any(axis=0).mean() > 0.4
    for (name, threshold, is_default), levels in zip(rivals.settings, rivals.levels().T, strict=True):
        if name == OURS:
            warner = Warner(WarningConfig() if is_default else ours_at(config, threshold))
        else:
            warner = Warner(msgspec.structs.replace(config, rule=name), RULES[name](threshold))
        assert levels.tolist() == [LEVELS[warner.decide(risk).level] for risk in risks], (name, threshold)


def test_scores_flatter_only_on_the_drives_of_the_fit_and_silent_rules_are_named(tmp_path):
    generator = np.random.default_rng(0)
    columns = ["time_s", "speed_mps", "left_line_m", "right_line_m"]
    seen, unseen = (pd.DataFrame(drive(TRUTHS[0], 27, 1.5, Camera(), generator))[columns] for _ in range(2))
    model = lanerisk.fit(seen, paper=True)
    seen.assign(time_s=seen.time_s + 100).to_csv(tmp_path / "renamed.csv", index=False)

    scores = lanerisk.evaluate([unseen, tmp_path / "renamed.csv"], model=model)
    assert "flatter a model that was fitted to 1 of the drives" in str(scores)
    shown = " ".join(str(lanerisk.evaluate(unseen, model=model)).split())
    assert "flatter" not in shown
    assert "attend; eyes_off; euro_ncap." in shown.partition("Never fired")[2]
