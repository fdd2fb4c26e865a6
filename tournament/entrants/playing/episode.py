"""One episode's policy, on its own import and its own random streams."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tournament.contracts.arrays import read_only
from tournament.contracts.policy import BatchPolicy, BatchView, Policy, View
from tournament.entrants.loading.copies import Copy
from tournament.entrants.playing.players import BlockSpec, Importer, Stage
from tournament.records.moves import batch_moves, recommended_arms

Rewards = Iterable[tuple[int, float]]
_CHANGEABLE = list, np.ndarray
_ONLY_EPISODE = read_only(np.zeros(1, np.int64))


class Episode:
    def __init__(self, importer: Importer, spec: BlockSpec, number: int, copy: Copy) -> None:
        importer.announce(Stage.STARTING)
        self._copy, self._streams = copy, importer.streams(number)
        self._enter_copy, self._enter_streams = importer.copier.enter, importer.generators.enter
        self._enter_copy(copy)
        importer.generators.begin(self._streams, "start")
        policy = copy.build()
        self._policy = policy = _OneRow(policy) if isinstance(policy, BatchPolicy) else policy
        policy.rules, policy.rng = spec.rules, np.random.default_rng([spec.seed, number])
        policy.start()
        importer.generators.begin(self._streams, "play")
        self.unheard: list[tuple[int, float]] = []
        """Arms and their rewards wait for the next call, so that it is entered once a round."""

    def call(self, method: str = "", view: View | None = None) -> Any:
        self._enter_copy(self._copy)
        self._enter_streams(self._streams)
        policy = self._policy
        for arm, reward in self.unheard:
            policy.update(arm, reward)
        self.unheard.clear()
        answer: Any = getattr(policy, method)(view) if method else None
        return answer.copy() if type(answer) in _CHANGEABLE else answer  # it may reuse one


class _OneRow(Policy):
    """A batch policy whose block is one episode."""

    def __init__(self, policy: BatchPolicy) -> None:
        self._policy = policy

    def start(self) -> None:
        self._policy.rules, self._policy.rng, self._policy.n_episodes = self.rules, self.rng, 1
        self._policy.start()

    def choose(self, view: View) -> Any:
        return batch_moves(self._policy.choose(_as_block(view)), 1, self.rules, view.t)[0]

    def recommend(self, view: View) -> Any:
        return recommended_arms(self._policy.recommend(_as_block(view)), 1, self.rules)[0]

    def update(self, arm: int, reward: float) -> None:
        if type(self._policy).update is not BatchPolicy.update:
            arms = read_only(np.array([arm], np.int64))
            rewards = read_only(np.array([reward], np.float64))
            self._policy.update(_ONLY_EPISODE, arms, rewards)


def _as_block(view: View) -> BatchView:
    arrays = (None if array is None else array[None] for array in view[2:-1])
    budget = read_only(np.array([view.budget]))
    rival = None if view.rival_arm is None else read_only(np.array([view.rival_arm]))
    return BatchView._make([view.t, _ONLY_EPISODE, budget, *arrays, rival])
