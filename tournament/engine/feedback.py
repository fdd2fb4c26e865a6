"""Rewards that a world holds back."""

from collections import defaultdict

import numpy as np

from tournament.contracts.arrays import Floats, Ints

Feedback = tuple[Ints, Ints, Floats]
"""The episode, the arm and the value of each of some rewards."""


class Waiting:
    def __init__(self, horizon: int) -> None:
        self._horizon = horizon
        self._by_round: dict[int, list[Feedback]] = defaultdict(list)

    def hold(self, feedback: Feedback, due: int | Ints) -> None:
        """Keep each reward until after the round in which it is due, if that will be played."""
        if np.ndim(due):
            for t in np.unique(due).tolist():
                episodes, arms, rewards = (column[due == t] for column in feedback)
                self.hold((episodes, arms, rewards), t)
        elif due <= self._horizon:
            self._by_round[int(due)].append(feedback)

    def release(self, t: int) -> list[Feedback]:
        """What is due after round `t`, by the round that it comes from, oldest first."""
        return self._by_round.pop(t, [])
