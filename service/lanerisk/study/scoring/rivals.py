"""Every warning rule at every threshold, as `Warner` would sound it, judging each rule only once."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat
from typing import NamedTuple

import msgspec
import numpy as np

from lanerisk.jit.decorators import Floats, Integers, Mask
from lanerisk.message import Risk
from lanerisk.warning.departure_rules import CALM, LineCrossing, Rule, SpeedBand, Urgency, speed_band
from lanerisk.warning.gaze_rules import AttenD, DownwardGlance, EuroNcap
from lanerisk.warning.own_policy import OWN, OwnPolicy, WarningPolicy
from lanerisk.warning.policy import Latch, Warner, WarningConfig, may_warn, new_latches, new_rule, release_of
from lanerisk.warning.tuning import LONGEST_GLANCE_S

OURS = "lanerisk"
LEVELS = {"none": 0, "caution": 1, "alert": 2}
USUAL = {"line_crossing": 1.0, "attend": 2.0, "eyes_off": LONGEST_GLANCE_S, "euro_ncap": 1.0}
OUR_THRESHOLDS = 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8


class Setting(NamedTuple):
    rule: str
    threshold: float
    is_default: bool


class _Family(NamedTuple):
    """Settings whose urgencies are those of one rule, divided by a number each."""

    name: str
    rule: Rule
    divisors: dict[float, float]
    """By threshold."""


class _Calm:
    """Under this rule, our warner gives only the warnings that no threshold moves."""

    def judge(self, risk: Risk, band: SpeedBand) -> Urgency:
        return CALM


def ours_at(config: WarningConfig, threshold: float) -> WarningConfig:
    """Of the kind that the config has for cautions."""
    closing_p = threshold if config.caution_p else None
    return msgspec.structs.replace(
        config,
        rule=OURS,
        caution_departure_p=threshold,
        alert_departure_p=threshold,
        caution_p=closing_p,
        alert_p=closing_p,
    )


def _families(config: WarningConfig) -> list[_Family]:
    ours = {p: p for p in OUR_THRESHOLDS if p != config.caution.p}
    glances = {s: s / LONGEST_GLANCE_S for s in (LONGEST_GLANCE_S, 0.5, 1, 1.5, 2, 2.5)}
    return [
        _Family(OURS, new_rule(ours_at(config, 1.0)), ours),
        _Family("line_crossing", LineCrossing(), {s: 1 / s for s in (1.0, 0.5, 1.5, 2, 2.5, 3, 4, 6)}),
        *(
            _Family("attend", AttenD(s), {s: 1.0}) for s in (2.0, 0.5, 1, 1.5, 3)
        ),  # each buffer fills its own way
        _Family("eyes_off", DownwardGlance(), glances),
        _Family("euro_ncap", EuroNcap(), {share: share for share in (1.0, 0.2, 0.35, 0.5, 0.75)}),
    ]


class Rivals:
    """Hears one drive's risks. All rules get the same filtered state, hysteresis, hold and cool-down."""

    def __init__(self, config: WarningConfig, own: WarningPolicy | None = None) -> None:
        config = msgspec.structs.replace(config, release=release_of(config))
        self._config, self._families, self._band = config, _families(config), SpeedBand.SLOW
        self._ours = None if config.rule == OURS else Warner(msgspec.structs.replace(config, rule=OURS))
        self._backstop = Warner(ours_at(config, 1.0), _Calm())
        self._own = None if own is None else OwnPolicy(own)
        self._has_side = [False] * len(self._families)
        self._cycles: list[Floats] = []
        self._urgencies: list[list[Floats]] = [[] for _ in self._families]

    @property
    def settings(self) -> list[Setting]:
        swept = ((family.name, threshold) for family in self._families for threshold in family.divisors)
        return [
            Setting(OURS, self._config.caution.p, True),
            *([Setting(OWN, np.nan, True)] if self._own else []),
            *(Setting(name, threshold, threshold == USUAL.get(name)) for name, threshold in swept),
        ]

    def hear(self, risks: Sequence[Risk]) -> None:
        """The risks carry the warnings of this config."""
        bands = [*accumulate(risks, lambda band, risk: speed_band(risk, band), initial=self._band)][1:]
        self._band = bands[-1]
        for number, family in enumerate(self._families):
            urgencies = [*map(family.rule.judge, risks, bands, strict=True)]
            rows = [[one.alert for one in urgencies]]
            if family.name == OURS:
                rows += [one.caution for one in urgencies], [one.alert_ceiling for one in urgencies]
            self._urgencies[number].append(np.array(rows))
            self._has_side[number] = self._has_side[number] or any(one.side for one in urgencies)
        columns = (
            [risk.time_s for risk in risks],
            _levels(self._ours, risks) if self._ours else [LEVELS[risk.warning] for risk in risks],
            _levels(self._backstop, risks),
            _levels(self._own, risks) if self._own else [0] * len(risks),
            *([*map(may_warn, risks, bands, repeat(has_side))] for has_side in (False, True)),
        )
        self._cycles.append(np.array(columns, float))

    def levels(self) -> Integers:
        """[cycle, setting]"""
        times_s, ours, backstop, own, *may_sound = np.hstack(self._cycles)
        rows = [ours, own] if self._own else [ours]
        for family, urgencies, has_side in zip(self._families, self._urgencies, self._has_side, strict=True):
            floor = backstop if family.name == OURS else 0
            for levels in self._swept(family, times_s.tolist(), *np.hstack(urgencies)):
                rows.append(np.maximum(levels * may_sound[has_side], floor).astype(np.int8))
        return np.array(rows, np.int8).T

    def urgency(self, name: str) -> Floats:
        """Of a rival's alert, at its usual threshold."""
        return np.hstack(self._urgencies[[family.name for family in self._families].index(name)])[0]

    def _swept(
        self, family: _Family, times_s: list[float], alert: Floats, *caution_and_ceiling: Floats
    ) -> Iterator[Integers]:
        caution, ceiling = caution_and_ceiling or (0 * alert, np.inf)
        for divisor in family.divisors.values():
            urgencies = caution / divisor, np.minimum(alert / divisor, ceiling)
            is_caution, is_alert = map(_latched, new_latches(self._config), repeat(times_s), urgencies)
            yield np.where(is_alert, LEVELS["alert"], is_caution)


def _levels(warner: Warner | OwnPolicy, risks: Sequence[Risk]) -> list[int]:
    return [LEVELS[warner.decide(risk).level] for risk in risks]


def _latched(latch: Latch, times_s: list[float], urgencies: Floats) -> Mask:
    """The latch is shown only the cycles at which it might flip."""
    candidates = np.flatnonzero(urgencies >= 1), np.flatnonzero(urgencies < latch.release)
    flips, is_on, cycle = np.zeros(len(times_s), bool), False, 0
    while True:
        for cycle in candidates[is_on][candidates[is_on].searchsorted(cycle) :]:  # noqa: B020
            if latch.update(times_s[cycle], urgencies.item(cycle)) != is_on:
                flips[cycle], is_on = True, not is_on
                break
        else:
            return np.logical_xor.accumulate(flips)
