"""A warning policy of the user's own, which `policy=` takes."""

from collections.abc import Callable
from typing import Any, get_args

from lanerisk.errors import InputError
from lanerisk.message import Level, Risk, Side
from lanerisk.warning.policy import Decision

type Answer = str | tuple[str, str | None] | tuple[str, str | None, str | None] | None
type WarningPolicy = Callable[[Risk], Answer] | type[Callable[[Risk], Answer]]

OWN = "policy"
"""The cause of its warnings unless it gives one, and its name among the scores."""

_LEVELS, _SIDES = get_args(Level), (*get_args(Side), None)


class OwnPolicy:
    """For one drive. A class is made anew for each, so that no state passes from one to the next."""

    def __init__(self, policy: WarningPolicy) -> None:
        self._policy: Any = policy() if isinstance(policy, type) else policy
        if not callable(self._policy):
            raise InputError(f"policy cannot be {policy!r}. Give a function from a Risk to a warning.")

    def decide(self, risk: Risk) -> Decision:
        match answer := self._policy(risk):
            case None | "none" | ("none" | None, *_):
                return Decision()
            case str(level) if level in _LEVELS:
                return Decision(level, None, OWN)  # type: ignore[arg-type]
            case (level, side) if level in _LEVELS and side in _SIDES:
                return Decision(level, side, OWN)
            case (level, side, str() | None as cause) if level in _LEVELS and side in _SIDES:
                return Decision(level, side, cause)
        raise InputError(
            f"At {risk.time_s} s the policy returned {answer!r}. Return "
            '"none", "caution" or "alert", or a tuple such as ("alert", "left", "my_cause").'
        )

    def apply(self, risks: list[Risk]) -> list[Risk]:
        """Puts its warnings in place of ours, which it gets to see."""
        for risk in risks:
            decision = self.decide(risk)
            risk.warning, risk.warning_side, risk.warning_cause = (
                decision.level,
                decision.side,
                decision.cause,
            )
        return risks
