"""Start a policy for a block, and hold it to account for what it raises."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tournament.adapters.interfaces import Lockstep
from tournament.adapters.tracebacks import failure_from
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView, Rules
from tournament.records.failure import MatchFailed


@dataclass(frozen=True)
class BlockSpec:
    """All that a policy is told about a block."""

    rules: Rules
    n_episodes: int
    seed: int

    def take(self, policy: BatchPolicy) -> BatchPolicy:
        policy.rules, policy.n_episodes = self.rules, self.n_episodes
        policy.rng = np.random.default_rng(self.seed)
        policy.start()
        return policy


class InProcessPolicy(BatchPolicy):
    """A policy in this process, whose exceptions fail its match and nothing else."""

    def __init__(self, cls: type, start: Callable[[], BatchPolicy]) -> None:
        self._cls, self._round = cls, 0
        self._policy: BatchPolicy = self.attempt(start)

    def attempt(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            when = f"in round {self._round}" if self._round else "while starting"
            raise MatchFailed(failure_from(error, when, self._cls)) from None

    def choose(self, view: BatchView) -> Any:
        self._round = view.t + 1
        return self.attempt(self._policy.choose, view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.attempt(self._policy.update, episodes, arms, rewards)

    def finish(self) -> None:
        if isinstance(self._policy, Lockstep):
            self.attempt(self._policy.finish)
