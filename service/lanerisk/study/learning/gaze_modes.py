"""Fits the gaze modes by the likelihood of the looks and glances that the service itself makes out."""

import math

import msgspec
import numpy as np
import scipy.optimize
from scipy.special import expit, logsumexp, softmax

from lanerisk.driver.dynamics import STEPS_PER_S
from lanerisk.driver.gaze_hmm import NO_REGION, REGIONS, Dwell, GazeHmm, gaze_hmm_of, weigh_dwell
from lanerisk.driver.parameters import Gaze, Mode, Model
from lanerisk.driver.policy import SPEEDS_MPS, Policy, solve_steering, tabulate_gaze
from lanerisk.jit.decorators import Floats, Record, entry
from lanerisk.monitor.attention import REGION_OF
from lanerisk.monitor.gaze_debounce import UNKNOWN
from lanerisk.monitor.status import StatusFlag

DWELL = np.dtype(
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


def find_dwells(outcomes: Record) -> Record:
    """From the outcome of every cycle of a drive."""
    is_driving = outcomes["status_flags"] & (StatusFlag.LOW_SPEED | StatusFlag.NO_SPEED) == 0
    rows = np.flatnonzero(is_driving & (outcomes["gaze"] != UNKNOWN))
    seen = outcomes[rows]
    follows = np.diff(rows, append=-1) == 1
    lasts = np.flatnonzero(~follows | (np.diff(seen["dwell_since_s"], append=np.nan) != 0))
    last, dwells = seen[lasts], np.zeros(len(lasts), DWELL)
    until_s = np.where(follows[lasts], np.roll(last["dwell_since_s"], -1), last["cycle"] / STEPS_PER_S)
    dwells["steps"] = np.rint((until_s - last["dwell_since_s"]) * STEPS_PER_S).clip(1)
    dwells["region"], dwells["speed_mps"] = np.take(REGION_OF, last["gaze"]), last["speed_mps"]
    dwells["is_away"], dwells["has_ended"] = last["eyes_off_s"] > 0, follows[lasts]
    dwells["is_first"] = ~np.roll(follows[lasts], 1)
    return dwells


def fit_modes(model: Model, policy: Policy, dwells: Record) -> Model:
    costs = np.array(
        [
            solve_steering(model, speed).glance_cost
            for speed in SPEEDS_MPS[_ROWS_PER_SPEED // 2 :: _ROWS_PER_SPEED]
        ]
    )
    used = min(int(np.searchsorted(SPEEDS_MPS, dwells["speed_mps"].max())) // _ROWS_PER_SPEED + 1, len(costs))
    usual_cost = solve_steering(model, float(np.median(dwells["speed_mps"]))).glance_cost
    rows = (np.arange(used * _ROWS_PER_SPEED + 1) // _ROWS_PER_SPEED).clip(0, used - 1)
    dwells = dwells.copy()
    dwells["speed_mps"] = dwells["speed_mps"].clip(0, SPEEDS_MPS[: len(rows)][-1] - 1e-6)
    prior_counts = np.array(
        [[4.0 if name in likely else 0.2 for name in REGIONS] for likely in _LIKELY_REGIONS]
    )
    counts, chances = prior_counts, np.empty((len(dwells), len(NAMES)))

    def model_at(point: Floats) -> Model:
        values = _FIRST_GUESS + _DOUBT * point[1:].reshape(_DOUBT.shape)
        return msgspec.structs.replace(
            model, gaze=Gaze(float(expit(1 + point[0])), _modes(values, counts, usual_cost))
        )

    def cost(point: Floats) -> float:
        trial = model_at(point)
        log_survival, on_road_next = (table[rows] for table in tabulate_gaze(costs[:used], trial.modes))
        tables = policy._replace(log_survival=log_survival, on_road_next=on_road_next)
        return float(
            point @ point / 2 - log_likelihood(chances, gaze_hmm_of(trial), tables, dwells)
        ) / math.sqrt(len(dwells))

    point = np.zeros(1 + _DOUBT.size)
    bounds = [(-4, 4)] * len(point)
    bounds[-2] = -2, 2  # an absorbed driver's glances do end
    for _ in range(3):
        point = scipy.optimize.minimize(cost, point, bounds=bounds, options={"maxiter": 20}).x
        cost(point)
        is_placed = dwells["is_away"] & (dwells["region"] != NO_REGION)
        counts = prior_counts + chances[is_placed].T @ np.eye(len(REGIONS))[dwells["region"][is_placed]]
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
def log_likelihood(chances: Floats, gaze_hmm: GazeHmm, policy: Policy, dwells: Record) -> float:
    """Also fills chances[dwell, mode] with what the service would believe during each dwell."""
    total, before = 0.0, gaze_hmm.shares.copy()
    for row, dwell in enumerate(dwells):
        if dwell.is_first:
            before = gaze_hmm.shares.copy()
        seen = Dwell(dwell.is_away, dwell.steps, dwell.region)
        weigh_dwell(chances[row], before, gaze_hmm, policy, dwell.speed_mps, seen, False)
        total += weigh_dwell(before, before, gaze_hmm, policy, dwell.speed_mps, seen, dwell.has_ended)
    return total
