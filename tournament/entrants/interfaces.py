"""What counts as a policy, and how a class that was written for something else becomes one."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from tournament.contracts.adapter import Adapter
from tournament.contracts.policy import BatchPolicy, Policy, Rules, View
from tournament.records.failure import Failure, MatchFailed

ARMS = re.compile(
    r"((n|num|nb|no|number)_?(of_?)?)?(arm|bandit|action|machine)s?_?(count)?|k", re.I
)
HORIZON = re.compile(r".*horizon|t|(n|num|nb|max|total)_?(rounds|steps|trials)", re.I)
ARM = re.compile(r"((chosen|pulled|selected|last)_?)?(arm|action)_?(index|idx|id)?|a|i", re.I)
REWARD = re.compile(r"(\w+_)?(reward|payoff|outcome)|r", re.I)
"""What people call a parameter that takes each of these."""


def binder(
    function: Callable[..., Any], first: re.Pattern[str], second: re.Pattern[str]
) -> Callable[[Any, Any], Any]:
    """`function` as one that takes two values, which it may want in another order or not at all.

    They go in order to the parameters that have no default, unless the names plainly say otherwise.
    """
    usual = ("num_arms", "horizon") if first is ARMS else ("arm_index", "reward")
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    kinds = {p.kind for p in parameters}
    if not named and inspect.Parameter.VAR_KEYWORD in kinds:  # as the course itself calls it
        return lambda *values: function(**dict(zip(usual, values, strict=True)))
    if len(named) < 2 and inspect.Parameter.VAR_POSITIONAL in kinds:
        return function
    required = [p.name for p in named if p.default is p.empty][:2]
    optional = [p for p in named if p.default is not p.empty]
    one, other = [*required, "", ""][:2]
    straight, crossed = (
        _fit(one, first) + _fit(other, second),
        _fit(one, second) + _fit(other, first),
    )
    if crossed > 1 and not straight:
        one, other = other, one
    # A tuning parameter, such as epsilon=0.1 or T=2.0, must keep its default.
    sizes = [p for p in optional if p.default is None or type(p.default) is int]
    one = one or next(
        (p.name for p in sizes if _fit(p.name, first)), sizes[0].name if sizes else ""
    )
    for parameter in optional:
        large = parameter in sizes and (parameter.default is None or parameter.default >= 50)
        if not other and parameter.name != one and _fit(parameter.name, second) + large > 1:
            other = parameter.name
    if [one, other] == [p.name for p in named[:2] if p.kind is not p.KEYWORD_ONLY]:
        return function
    return lambda *values: function(
        **{n: v for n, v in zip((one, other), values, strict=True) if n}
    )


def _fit(name: str, pattern: re.Pattern[str]) -> int:
    """2 for a name that is spelt out, and 1 for a letter, which could mean anything."""
    return min(len(name), 2) if pattern.fullmatch(name) else 0


class _Foreign(Adapter):
    """A class written for another framework. It is built once the rules are known."""

    methods: ClassVar[tuple[str, str]]
    """The one that names an arm, and the one that takes its reward."""

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1  # these interfaces name one arm a round

    def start(self) -> None:
        self._inner = binder(self.entry, ARMS, HORIZON)(self.rules.n_arms, self.rules.horizon)
        self._ask, tell = (getattr(self._inner, name) for name in self.methods)
        self._tell = binder(tell, ARM, REWARD)

    def choose(self, view: View) -> ArrayLike:
        return self._ask()  # type: ignore[no-any-return]

    def update(self, arm: int, reward: float) -> None:
        self._tell(arm, int(reward) if reward.is_integer() else reward)  # it may index by that


class _Course(_Foreign):
    methods = "give_pull", "get_reward"


class _SMPyBandits(_Foreign):
    methods = "choice", "getReward"

    def start(self) -> None:
        super().start()
        if hasattr(self._inner, "startGame"):
            self._inner.startGame()


_FOREIGN = (_Course, _SMPyBandits)
OWN_METHODS = ("index", "choose")
"""A subclass of one of our own classes plays through one of these."""
FOREIGN_METHODS = tuple(adapter.methods for adapter in _FOREIGN)
CHOOSING_METHODS = (*OWN_METHODS, *(ask for ask, _ in FOREIGN_METHODS))
HOW_TO_BE_A_POLICY = (
    "Write a class that derives from tournament.Policy and has a choose() method, or one with "
    "give_pull() and get_reward()."
)


def has_interface(is_ours: bool, methods: Collection[str], stubs: Collection[str] = ()) -> bool:
    """The one test of what a policy is, for a class and for its source alike."""
    real = set(methods) - set(stubs)
    if is_ours and not real.isdisjoint(OWN_METHODS):
        return True
    return any(ask in real and tell in methods for ask, tell in FOREIGN_METHODS)


def is_policy_class(cls: object) -> bool:
    return isinstance(cls, type) and has_interface(issubclass(cls, Policy | BatchPolicy), dir(cls))


def is_shown_views(cls: type) -> bool:
    """A class that was written for something else is told only its rewards."""
    return cls not in _FOREIGN


def adapter_for(cls: Any) -> type[Adapter] | None:
    """None for a class of our own kind."""
    if not is_policy_class(cls):
        reason = f"has no policy: {getattr(cls, '__name__', cls)} is not one. {HOW_TO_BE_A_POLICY}"
        raise MatchFailed(Failure("error", reason))
    if issubclass(cls, Policy | BatchPolicy):
        return None
    return next(each for each in _FOREIGN if has_interface(False, {*each.methods} & {*dir(cls)}))
