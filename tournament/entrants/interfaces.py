"""What counts as a policy, and how a class that was written for something else becomes one."""

import reprlib
from collections import deque
from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tournament.contracts.adapter import Adapter
from tournament.contracts.policy import BatchPolicy, Policy, Rules, View
from tournament.entrants.arguments import construct, takes_batches, teller
from tournament.entrants.kaggle import KaggleAgent, is_loaded_agent
from tournament.records.failure import Failure, MatchFailed
from tournament.records.moves import refuse, refuse_arm


def _whole_if_possible(reward: float) -> float:
    """Code from a course may index by its reward."""
    return int(reward) if reward.is_integer() else reward


def with_whole_rewards(adapter: type[Adapter]) -> type[Adapter]:
    """The organiser's adapter, given rewards as the interfaces here give them."""

    def update(self: Adapter, arm: int, reward: float) -> None:
        adapter.update(self, arm, _whole_if_possible(reward))

    return type(adapter.__name__, (adapter,), {"update": update, "__module__": adapter.__module__})


class _Foreign(Adapter):
    """A class written for another framework. It is built once the rules are known."""

    methods: ClassVar[tuple[str, str]]
    """The one that names an arm, and the one that takes its reward."""

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1  # these interfaces name one arm a round

    def start(self) -> None:
        self._inner = construct(self.entry, self.rules, course=isinstance(self, _Course))
        self._ask, tell = (getattr(self._inner, name) for name in self.methods)
        self._tell = teller(tell)

    def choose(self, view: View) -> ArrayLike:
        return self._ask()  # type: ignore[no-any-return]

    def update(self, arm: int, reward: float) -> None:
        self._tell(arm, _whole_if_possible(reward))


class _Course(_Foreign):
    methods = "give_pull", "get_reward"


class _CourseBatches(_Course):
    """give_pull() returns a batch's arms and their counts, and get_reward() takes its rewards."""

    def start(self) -> None:
        self._inner = construct(self.entry, self.rules, batched=True)
        self._plan: list[int] = []
        self._waiting: deque[dict[int, list[float]]] = deque()
        self._heard = 0

    def choose(self, view: View) -> ArrayLike:
        if not self._plan:
            arms, counts = self._checked(self._inner.give_pull())
            self._plan = np.repeat(arms, counts)[::-1].tolist()
            self._waiting.append({arm: [] for arm in arms})  # also those with no pulls
        return self._plan.pop()

    def update(self, arm: int, reward: float) -> None:
        self._waiting[0][arm].append(_whole_if_possible(reward))
        self._heard += 1
        if self._heard % self.rules.batch == 0:
            by_arm = self._waiting.popleft().items()
            self._inner.get_reward({a: np.array(r, None if r else int) for a, r in by_arm})

    def _checked(self, answer: Any) -> tuple[list[int], list[int]]:
        rules, t = (
            self.rules,
            (self._heard // self.rules.batch + len(self._waiting)) * self.rules.batch,
        )
        try:
            arms, counts = numbers = np.array([list(each) for each in answer], np.float64)
            is_sound = numbers.ndim == 2 and (numbers % 1 == 0).all() and (counts >= 0).all()
        except (TypeError, ValueError):
            is_sound = False
        if not is_sound:
            refuse(
                f"returned {reprlib.repr(answer)} from give_pull(). Return two lists of whole "
                "numbers that are equally long: the arms, and how often to pull each."
            )
        if counts.sum() != rules.batch:
            refuse(
                f"gave a batch of the wrong size: its counts add up to {counts.sum():.0f}, and "
                f"batch_size is {rules.batch}."
            )
        if len(outside := arms[(arms < 0) | (arms >= rules.n_arms)]):
            refuse_arm(int(outside[0]), rules, t)
        return arms.astype(int).tolist(), counts.astype(int).tolist()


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
    return not issubclass(cls, _Foreign)


def adapter_for(cls: Any) -> type[Adapter] | None:
    """None for a class of our own kind."""
    if is_loaded_agent(cls):
        return KaggleAgent
    if not is_policy_class(cls):
        reason = f"has no policy: {getattr(cls, '__name__', cls)} is not one. {HOW_TO_BE_A_POLICY}"
        raise MatchFailed(Failure("error", reason))
    if issubclass(cls, Policy | BatchPolicy):
        return None
    found = next(each for each in _FOREIGN if has_interface(False, {*each.methods} & {*dir(cls)}))
    return _CourseBatches if found is _Course and takes_batches(cls, cls.get_reward) else found
