"""Spread a slow plain policy's block over several processes, where cores would otherwise idle.

Each episode has its own import and random streams, so the score is the same.
"""

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView, Rules
from tournament.entrants.playing.ways import Restart
from tournament.sandbox.child_policy import ChildPolicy
from tournament.sandbox.protocol import Kind

_FEWEST_EPISODES = 4
_LARGEST = 16
_SECONDS_TO_JUDGE = 0.2
_SECONDS_WORTH_IT = 4.0


def team_size(cores: int, n_episodes: int) -> int:
    return max(min(cores, n_episodes // _FEWEST_EPISODES, _LARGEST), 1)


class WorthATeam(Restart):
    """The block has only just begun, and would take long."""


class Solo(BatchPolicy):
    """One process that plays until it is clear that a team would be quicker."""

    def __init__(self, member: ChildPolicy, rules: Rules) -> None:
        self._member, self.rules, self._first_round, self._judged = member, rules, 0.0, False

    def choose(self, view: BatchView) -> Ints:
        seconds = self._member.seconds - self._first_round
        if view.t == 1:  # which may have paid for imports
            self._first_round = seconds
        elif seconds > _SECONDS_TO_JUDGE and not self._judged:
            self._judged = True
            if seconds / (view.t - 1) * (self.rules.horizon - view.t) > _SECONDS_WORTH_IT:
                raise WorthATeam
        return self._member.choose(view)

    def recommend(self, view: BatchView) -> Ints:
        return self._member.recommend(view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self._member.update(episodes, arms, rewards)


class Team(BatchPolicy):
    """Member i of n plays the episodes i, i + n, i + 2n and so on."""

    def __init__(self, members: list[ChildPolicy], rules: Rules) -> None:
        self._members, self.rules = members, rules

    def choose(self, view: BatchView) -> Ints:
        return self._gather(Kind.CHOOSE, view)

    def recommend(self, view: BatchView) -> Ints:
        return self._gather(Kind.RECOMMEND, view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        for number, member in enumerate(self._members):
            if (own := episodes % len(self._members) == number).any():
                member.update(episodes[own], arms[own], rewards[own])

    def _gather(self, kind: Kind, view: BatchView) -> Ints:
        owners = view.episodes % len(self._members)
        shares = [(self._members[i], owners == i) for i in np.unique(owners).tolist()]
        for member, rows in shares:
            member.ask(kind, view, rows)
        answers = [(rows, member.answer()) for member, rows in shares]
        spread = any(answer.ndim == 2 for _, answer in answers)
        moves = np.zeros(view.pulls.shape if spread else len(owners), np.int64)
        for rows, answer in answers:
            one_arm = spread and answer.ndim == 1
            # An arm that does not exist gets no coins, which the engine refuses as well.
            arms = np.arange(self.rules.n_arms)
            moves[rows] = (answer[:, None] == arms) * self.rules.coins if one_arm else answer
        return moves
