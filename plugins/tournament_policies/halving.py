"""Policies that name the best arm by dropping the others."""

from abc import abstractmethod

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules, best_arms, top_arms
from tournament_policies.suitability import all_seen_after, rounds_seen


class Elimination(BatchPolicy):
    """Plays the remaining arms in turn, and drops the worst after each phase, once all are tried.

    Where rewards come late, the phases share the rounds whose rewards arrive in time, and play goes
    on until a phase's rewards are in. Under a delay more are then on their way, so a dropped arm
    may return.
    """

    @abstractmethod
    def phases(self, n_arms: int, rounds: int) -> list[tuple[int, int]]:
        """For each but the last: the round that it ends with, and how many arms then remain."""

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.recommends and rules.plays == 1

    def start(self) -> None:
        self.every_arm: Ints = np.tile(np.arange(self.rules.n_arms), (self.n_episodes, 1))
        self.remaining, rounds = self.every_arm, rounds_seen(self.rules)
        phases = self.phases(n_arms := self.rules.n_arms, rounds)
        drops = {all_seen_after(max(end, n_arms), self.rules): n_kept for end, n_kept in phases}
        self.n_kept = {t: n_kept for t, n_kept in drops.items() if t < rounds}

    def choose(self, view: BatchView) -> Ints:
        if n_kept := self.n_kept.get(view.t):
            arms, means = self._candidates(view)
            kept = top_arms(means, n_kept, self.rng) > 0
            self.remaining = np.zeros((self.n_episodes, n_kept), np.int64)
            self.remaining[view.episodes] = arms[kept].reshape(-1, n_kept)
        return self.remaining[:, view.t % len(self.remaining.T)].take(view.episodes)

    def recommend(self, view: BatchView) -> Ints:
        arms, means = self._candidates(view)
        return arms[np.arange(len(arms)), best_arms(means, self.rng)]

    def _candidates(self, view: BatchView) -> tuple[Ints, Floats]:
        arms = (self.every_arm if self.rules.delay else self.remaining)[view.episodes]
        means = np.where(view.pulls > 0, view.means, -np.inf)
        return arms, np.take_along_axis(means, arms, axis=1)


class SequentialHalving(Elimination):
    """Drop the worse half of the arms after each phase.

    The horizon is cut into log2(arms) equal phases, rounded up.
    Karnin, Koren and Somekh (2013). An arm is judged on all its rewards, not only that phase's.
    """

    def phases(self, n_arms: int, rounds: int) -> list[tuple[int, int]]:
        n_phases = (n_arms - 1).bit_length()
        return [(-(-k * rounds // n_phases), -(-n_arms // 2**k)) for k in range(1, n_phases)]


class SuccessiveRejects(Elimination):
    """Drop the worst arm after each phase.

    While m arms remain, each is played until it has (horizon - arms) / (m * c) pulls, rounded up,
    where c = 1/2 + 1/2 + 1/3 + ... + 1/arms.
    Audibert, Bubeck and Munos (2010), figure 3. The last two arms share the rounds left over.
    """

    def phases(self, n_arms: int, rounds: int) -> list[tuple[int, int]]:
        c = 1 / 2 + (1 / np.arange(2, n_arms + 1)).sum()
        m = np.arange(n_arms, 2, -1)
        pulls = np.ceil((rounds - n_arms) / (m * c) - 1e-9).clip(1).astype(np.int64)
        ends = np.cumsum(m * np.diff(pulls, prepend=0))
        return list(zip(ends.tolist(), (m - 1).tolist(), strict=True))
