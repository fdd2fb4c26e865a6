"""What counts as a policy, and how a class that was written for something else becomes one."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from tournament.contracts.adapter import Adapter
from tournament.contracts.policy import BatchPolicy, Policy, View
from tournament.records.failure import Failure, MatchFailed

ARMS = re.compile(
    r"(n|num|nb|no|number)?_?(of)?_?(arms?|bandits?|actions?)_?(count|num)?|k|n", re.I
)
HORIZON = re.compile(r".*horizon|t|(n|num|nb|max|total)?_?(rounds|steps|trials|pulls)", re.I)
ARM = re.compile(r".*(arm|action|index|idx|choice|bandit).*|a|i", re.I)
REWARD = re.compile(r".*(reward|payoff|outcome).*|r", re.I)
"""What people call a parameter that takes each of these."""


def binder(function: Callable[..., Any], *names: re.Pattern[str]) -> Callable[..., Any]:
    """`function` as one that takes a value for each of `names`, in that order.

    A value goes to the parameter whose name fits it, or else to the next that has no default.
    """
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    taken: dict[str, int] = {}
    for place, name in enumerate(names):
        fitting = [p for p in named if p.name not in taken and name.fullmatch(p.name)]
        if fitting:  # a spelt-out name beats a single letter
            taken[max(fitting, key=lambda p: (p.default is p.empty, len(p.name) > 1)).name] = place
    for place in sorted(set(range(len(names))) - set(taken.values())):
        free = [p for p in named if p.name not in taken and _may_take(p, first=not place)]
        if free:
            taken[free[0].name] = place
    leading = [taken.get(p.name) for p in named[: len(taken)] if p.kind is not p.KEYWORD_ONLY]
    if leading == list(range(len(names))):
        return function
    if not named and parameters:  # only *args or **kwargs
        return function
    return lambda *values: function(**{name: values[place] for name, place in taken.items()})


def _may_take(parameter: inspect.Parameter, first: bool) -> bool:
    """An optional `epsilon=0.1` must never be handed the horizon."""
    default = parameter.default
    return default is parameter.empty or (first and (default is None or type(default) is int))


class _Foreign(Adapter):
    """A class written for another framework. It is built once the rules are known."""

    methods: ClassVar[tuple[str, str]]
    """The one that names an arm, and the one that takes its reward."""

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


def adapter_for(cls: Any) -> type[Adapter] | None:
    """None for a class of our own kind."""
    if not is_policy_class(cls):
        reason = f"has no policy: {getattr(cls, '__name__', cls)} is not one. {HOW_TO_BE_A_POLICY}"
        raise MatchFailed(Failure("error", reason))
    if issubclass(cls, Policy | BatchPolicy):
        return None
    return next(each for each in _FOREIGN if has_interface(False, {*each.methods} & {*dir(cls)}))
