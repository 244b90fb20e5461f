"""Fits the gaze modes by the likelihood of the looks and glances that the service itself makes out."""

import math

import msgspec
import numpy as np
import scipy.optimize
from scipy.special import expit, logsumexp, softmax

from lanerisk.model.compiled import Floats, Record, entry
from lanerisk.model.dynamics import STEPS_PER_S
from lanerisk.model.modes import NO_REGION, REGIONS, Habits, habits_of, weigh_spell
from lanerisk.model.parameters import Gaze, Mode, Model
from lanerisk.model.policy import SPEEDS_MPS, Policy, solve_steering, tabulate_gaze
from lanerisk.monitor.attention import REGION_OF
from lanerisk.monitor.gaze import UNKNOWN
from lanerisk.monitor.status import Finding

SPELL = np.dtype(
    [(name, int) for name in ("steps", "region")]
    + [("speed_mps", float)]
    + [(name, bool) for name in ("is_away", "has_ended", "is_first")],
    align=True,
)

NAMES = "ordinary", "task", "absorbed"
_FIRST_GUESS = np.array(
    [
        # log share, log glances a second, net reward for a glance of 1 s, log vigilance
        (0.0, -2.3, -1.0, 1.0),
        (-1.0, -0.5, -0.5, 0.0),
        (-3.0, -1.0, -0.3, 0.0),
    ]
)
_DOUBT = np.array([(1, 1, 1, 1), (1, 1, 1, 1), (1, 1, 0.1, 1)])
_LIKELY_REGIONS = (
    ("periphery", "mirror", "side_window", "cluster"),
    ("console", "object", "passenger"),
    ("eyes_closed",),
)
"""Each counts as a few glances seen, so that closed eyes mean absorbed even if the drives had none."""
_ROWS_PER_SPEED = 8
"""The search solves the policy at every eighth speed of the table."""


def find_spells(outcomes: Record) -> Record:
    """From the outcome of every cycle of a drive."""
    is_driving = outcomes["findings"] & (Finding.LOW_SPEED | Finding.NO_SPEED) == 0
    rows = np.flatnonzero(is_driving & (outcomes["gaze"] != UNKNOWN))
    seen = outcomes[rows]
    follows = np.diff(rows, append=-1) == 1
    lasts = np.flatnonzero(~follows | (np.diff(seen["spell_since_s"], append=np.nan) != 0))
    last, spells = seen[lasts], np.zeros(len(lasts), SPELL)
    until_s = np.where(follows[lasts], np.roll(last["spell_since_s"], -1), last["cycle"] / STEPS_PER_S)
    spells["steps"] = np.rint((until_s - last["spell_since_s"]) * STEPS_PER_S).clip(1)
    spells["region"], spells["speed_mps"] = np.take(REGION_OF, last["gaze"]), last["speed_mps"]
    spells["is_away"], spells["has_ended"] = last["eyes_off_s"] > 0, follows[lasts]
    spells["is_first"] = ~np.roll(follows[lasts], 1)
    return spells


def fit_modes(model: Model, policy: Policy, spells: Record) -> Model:
    costs = np.array(
        [
            solve_steering(model, speed).glance_cost
            for speed in SPEEDS_MPS[_ROWS_PER_SPEED // 2 :: _ROWS_PER_SPEED]
        ]
    )
    used = min(int(np.searchsorted(SPEEDS_MPS, spells["speed_mps"].max())) // _ROWS_PER_SPEED + 1, len(costs))
    usual_cost = solve_steering(model, float(np.median(spells["speed_mps"]))).glance_cost
    rows = (np.arange(used * _ROWS_PER_SPEED + 1) // _ROWS_PER_SPEED).clip(0, used - 1)
    spells = spells.copy()
    spells["speed_mps"] = spells["speed_mps"].clip(0, SPEEDS_MPS[: len(rows)][-1] - 1e-6)
    prior_counts = np.array(
        [[4.0 if name in likely else 0.2 for name in REGIONS] for likely in _LIKELY_REGIONS]
    )
    counts, chances = prior_counts, np.empty((len(spells), len(NAMES)))

    def model_at(point: Floats) -> Model:
        values = _FIRST_GUESS + _DOUBT * point[1:].reshape(_DOUBT.shape)
        return msgspec.structs.replace(
            model, gaze=Gaze(float(expit(1 + point[0])), _modes(values, counts, usual_cost))
        )

    def cost(point: Floats) -> float:
        trial = model_at(point)
        log_lasting, on_road_next = (table[rows] for table in tabulate_gaze(costs[:used], trial.modes))
        tables = policy._replace(log_lasting=log_lasting, on_road_next=on_road_next)
        return float(
            point @ point / 2 - log_likelihood(chances, habits_of(trial), tables, spells)
        ) / math.sqrt(len(spells))

    point = np.zeros(1 + _DOUBT.size)
    bounds = [(-4, 4)] * len(point)
    bounds[-2] = -2, 2  # an absorbed driver's glances do end
    for _ in range(3):
        point = scipy.optimize.minimize(cost, point, bounds=bounds, options={"maxiter": 20}).x
        cost(point)
        is_placed = spells["is_away"] & (spells["region"] != NO_REGION)
        counts = prior_counts + chances[is_placed].T @ np.eye(len(REGIONS))[spells["region"][is_placed]]
    return model_at(point)


def _modes(values: Floats, region_counts: Floats, glance_cost: Floats) -> tuple[Mode, ...]:
    """The search moves what can be seen, a glance rate and the shape of its length. θ₅ and θ₆ follow."""
    steps, modes = np.arange(1, len(glance_cost)), []
    for name, share, (_, log_rate, slope, log_vigilance), counts in zip(
        NAMES, softmax(values[:, 0]), values, region_counts, strict=True
    ):
        vigilance = math.exp(log_vigilance)
        if name == "absorbed":  # it can befall anyone, so a long look at the road says nothing of it
            log_rate, vigilance = values[0, 1], 0.0
        rate, extra_cost = math.exp(log_rate) / STEPS_PER_S, vigilance * (glance_cost[1:] - glance_cost[0])
        slope = (slope + extra_cost[STEPS_PER_S - 1]) / STEPS_PER_S
        switch = (math.log(math.expm1(rate)) - logsumexp(slope * steps - extra_cost)) / 2
        average_reward = rate - vigilance * glance_cost[0]
        regions = dict(zip(REGIONS, (counts / counts.sum()).tolist(), strict=True))
        modes.append(
            Mode(name, float(share), float(slope + average_reward), float(switch), vigilance, regions)
        )
    return tuple(modes)


@entry
def log_likelihood(chances: Floats, habits: Habits, policy: Policy, spells: Record) -> float:
    """Also fills chances[spell, mode] with what the service would believe during each spell."""
    total, before = 0.0, habits.shares.copy()
    for row, spell in enumerate(spells):
        if spell.is_first:
            before = habits.shares.copy()
        seen = spell.is_away, spell.steps, spell.region
        weigh_spell(chances[row], before, habits, policy, spell.speed_mps, seen, False)
        total += weigh_spell(before, before, habits, policy, spell.speed_mps, seen, spell.has_ended)
    return total
