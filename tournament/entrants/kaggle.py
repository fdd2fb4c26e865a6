"""Kaggle's `agent(observation, configuration)`, as in its Santa 2020 competition."""

import inspect
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from tournament.contracts.adapter import Adapter
from tournament.contracts.policy import Rules, View
from tournament.records.failure import Failure, MatchFailed

_OWN_FIELDS = ("lastActions", "agentIndex")


def is_agent(parameters: list[str], name: str, words: Iterable[object]) -> bool:
    """Whether a function's own words say so. One that takes a number of arms, say, is not.

    `words` are the attributes and the constants in its body.
    """
    first, second = (each.lower().lstrip("_") for each in [*parameters, "", ""][:2])
    is_usual = first in ("", "o", "args") or second in ("cfg", "env")
    if first.startswith("obs") or second.startswith("conf"):
        return True
    return (name.lower().endswith("agent") and is_usual) or any(w in _OWN_FIELDS for w in words)


def is_loaded_agent(entry: Any) -> bool:
    """A decorator may have left nothing of it to see but `*args`."""
    if isinstance(entry, type) or not callable(entry):
        return False
    try:
        parameters = inspect.signature(entry).parameters
    except ValueError:  # a function that is written in C
        return False
    inner = inspect.unwrap(getattr(entry, "func", entry))
    code = getattr(inner if inspect.isroutine(inner) else type(inner).__call__, "__code__", None)
    words = (*code.co_names, *code.co_consts) if code else ()
    is_open = any(each.kind is each.VAR_POSITIONAL for each in [*parameters.values()][:1])
    return is_open or is_agent(list(parameters), getattr(inner, "__name__", ""), words)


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
