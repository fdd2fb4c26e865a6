"""Make every supported kind of policy look like a batch policy, the only kind the engine knows."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tournament.adapters.history import read_only
from tournament.adapters.moves import single_moves
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView, Policy, View
from tournament.records.failure import Failure, MatchFailed


class Supply(Protocol):
    """Hands out one policy per episode, and keeps the episodes from sharing state."""

    def new(self, episode: int) -> Policy: ...

    def enter(self, episode: int) -> None:
        """Called before that episode's code runs."""

    def finish(self) -> None:
        """Called after the last round."""


class Lockstep(BatchPolicy):
    """One plain policy per episode, asked in turn."""

    def __init__(self, supply: Supply, seed: int, on_started: Callable[[], None]) -> None:
        self._supply, self._seed, self._on_started = supply, seed, on_started
        self._policies: list[Policy] = []
        self._base_names = {*vars(Policy), "__slotnames__", "__annotations__"}

    def start(self) -> None:
        for episode in range(self.n_episodes):
            self._supply.enter(episode)
            policy = self._supply.new(episode)
            policy.rules, policy.rng = self.rules, np.random.default_rng([self._seed, episode])
            policy.start()
            self._policies.append(policy)
            self._on_started()
        updates = (getattr(policy.update, "__func__", None) for policy in self._policies)
        self._learns = any(update is not Policy.update for update in updates)

    def finish(self) -> None:
        self._supply.finish()
        if added := sorted(vars(Policy).keys() - self._base_names):
            reason = (
                f"keeps state in `Policy.{added[0]}`, which all episodes share. Keep it on self."
            )
            raise MatchFailed(Failure("error", reason))

    def choose(self, view: BatchView) -> Ints:
        # Copies, so that a view which a policy keeps does not change under it.
        rows = zip(
            [view.t] * len(view.episodes),
            view.budget.tolist(),
            read_only(view.pulls.copy()),
            read_only(view.totals.copy()),
            read_only(view.means.copy()),
            strict=True,
        )
        enter, policies, answers = self._supply.enter, self._policies, []
        for episode, seen in zip(view.episodes.tolist(), map(View._make, rows), strict=True):
            enter(episode)
            answers.append(policies[episode].choose(seen))
        return single_moves(answers, self.rules, view.t)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        if self._learns:
            enter, policies = self._supply.enter, self._policies
            pulls = zip(episodes.tolist(), arms.tolist(), rewards.tolist(), strict=True)
            for episode, arm, reward in pulls:
                enter(episode)
                policies[episode].update(arm, reward)


class _Foreign(Policy):
    """A class written for another framework. It is built once the rules are known."""

    def __init__(self, build: Callable[..., Any]) -> None:
        self._build = build

    @staticmethod
    def _plain(reward: float) -> float:
        return int(reward) if reward.is_integer() else reward  # such code indexes by its reward


class _Course(_Foreign):
    def start(self) -> None:
        self._inner = self._build(num_arms=self.rules.n_arms, horizon=self.rules.horizon)

    def choose(self, view: View) -> ArrayLike:
        return self._inner.give_pull()  # type: ignore[no-any-return]

    def update(self, arm: int, reward: float) -> None:
        self._inner.get_reward(arm_index=arm, reward=self._plain(reward))


class _SMPyBandits(_Foreign):
    def start(self) -> None:
        wants_horizon = "horizon" in inspect.signature(self._build).parameters
        extra = {"horizon": self.rules.horizon} if wants_horizon else {}
        self._inner = self._build(self.rules.n_arms, **extra)
        if hasattr(self._inner, "startGame"):
            self._inner.startGame()

    def choose(self, view: View) -> ArrayLike:
        return self._inner.choice()  # type: ignore[no-any-return]

    def update(self, arm: int, reward: float) -> None:
        self._inner.getReward(arm, self._plain(reward))


def _adapter(cls: object) -> type[_Foreign] | None:
    if hasattr(cls, "give_pull") and hasattr(cls, "get_reward"):
        return _Course
    return _SMPyBandits if hasattr(cls, "choice") and hasattr(cls, "getReward") else None


def is_policy_class(cls: object) -> bool:
    return isinstance(cls, type) and bool(issubclass(cls, Policy | BatchPolicy) or _adapter(cls))


def plain_policy(cls: type, build: Callable[..., Any]) -> Policy:
    """One episode's policy. `build` makes an instance of `cls`."""
    if issubclass(cls, Policy):
        policy: Policy = build()
        return policy
    if adapter := _adapter(cls):
        return adapter(build)
    reason = (
        f"{cls.__name__} is not a policy. Subclass tournament.Policy, or define "
        "give_pull() and get_reward(), or choice() and getReward()."
    )
    raise MatchFailed(Failure("error", reason))
