"""Kaggle's `agent(observation, configuration)`, as in its Santa 2020 competition."""

import inspect
from typing import Any

from numpy.typing import ArrayLike

from tournament.contracts.adapter import Adapter
from tournament.contracts.policy import Rules, View
from tournament.records.failure import Failure, MatchFailed


def is_agent(parameters: list[str], name: str) -> bool:
    """Whether a function's own words say so. One that takes a number of arms, say, is not."""
    first, second = (each.lower().lstrip("_") for each in [*parameters, "", ""][:2])
    is_named = name.lower().endswith("agent") and first in ("", "o", "args")
    return first.startswith("obs") or second.startswith("conf") or is_named


class _Struct(dict[str, Any]):
    """Its entries are its attributes too."""

    def __init__(self, **entries: Any) -> None:
        super().__init__(entries)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    __setattr__ = dict.__setitem__


class KaggleAgent(Adapter):
    """Seats are alike here, so every agent is told that it is number 0."""

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        if rules.seats == 1:
            reason = "is a Kaggle agent, for duels. Try --suite duels, or give it an --adapter."
            raise MatchFailed(Failure("skipped", reason))
        return True

    def start(self) -> None:
        self._configuration = _Struct(
            episodeSteps=self.rules.horizon + 1,
            banditCount=self.rules.n_arms,
            decayRate=self.rules.extra.get("decay", 1.0),
            sampleResolution=100,
            actTimeout=0.25,
        )
        parameters = inspect.signature(self.entry).parameters.values()
        kinds = [parameter.kind for parameter in parameters]
        in_order = sum(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
        self._count = 2 if inspect.Parameter.VAR_POSITIONAL in kinds else in_order
        self._total = 0.0

    def choose(self, view: View) -> ArrayLike:
        observation = _Struct(
            step=view.t,
            reward=int(self._total) if self._total.is_integer() else self._total,
            agentIndex=0,
            lastActions=[int(self._arm), view.rival_arm] if view.t else [],
            remainingOverageTime=60,
        )
        move: ArrayLike = self.entry(*(observation, self._configuration)[: self._count])
        self._arm: Any = move
        return move

    def update(self, arm: int, reward: float) -> None:
        self._total += self.rules.payoff(reward)
