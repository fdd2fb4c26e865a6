"""Policies that explore blindly, or not at all."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import (
    BatchPolicy,
    BatchView,
    Block,
    FormulaPolicy,
    Ints,
    KernelPlan,
    KernelPolicy,
    Rules,
    best_arms,
    compiled,
    formula,
    top_arms,
)
from tournament_policies.numerics.sampling import uniform
from tournament_policies.parameters import require
from tournament_policies.suitability import all_seen_after


class Random(BatchPolicy):
    """A uniformly random arm in every round: the zero of the overall score."""

    def choose(self, view: BatchView) -> Ints:
        if self.rules.plays > 1:
            return top_arms(self.rng.random(view.pulls.shape), self.rules.plays, self.rng)
        return (self.rng.random(len(view.episodes)) * self.rules.n_arms).astype(np.int64)


class EmpiricalMeans(FormulaPolicy):
    """Always the arm with the best mean so far.

    Perotto, Pucel and Farges (2022), section 2.
    """

    @formula
    @staticmethod
    def score(mean: float) -> float:
        return mean


@dataclass
class EpsilonGreedy(KernelPolicy):
    """A random arm with probability epsilon, else the best mean so far.

    Perotto, Pucel and Farges (2022), section 2, whose text swaps the two cases.
    """

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        require("epsilon", self.epsilon, 0, 1)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_epsilon_greedy, (self.epsilon,), per_episode=1)


@compiled
def _epsilon_greedy(t: int, block: Block) -> None:
    epsilon, lots, (n_arms, n_rows) = block.numbers[0], block.per_episode[0], block.scores.shape
    for row in range(n_rows):
        lots[row] = uniform(block.streams[row])
        block.streams[row] += 1
    for arm in range(n_arms):
        for row in range(n_rows):  # a tie of all arms is a uniform choice
            block.scores[arm, row] = 0.0 if lots[row] < epsilon else block.means[arm, row]


@dataclass
class ExploreThenCommit(BatchPolicy):
    """Try every arm the same number of times, then keep to the best mean for good.

    By default, pulls = (horizon / arms)^(2/3), rounded up: the order that is best when the gaps
    are unknown. Lattimore and Szepesvári (2020), chapter 6.
    """

    pulls: int | None = None

    def __post_init__(self) -> None:
        if self.pulls is not None:
            require("pulls", self.pulls, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1

    def start(self) -> None:
        n_arms = self.rules.n_arms
        pulls = self.pulls or math.ceil((self.rules.horizon / n_arms) ** (2 / 3))
        self.commit_at = all_seen_after(pulls * n_arms, self.rules)
        self.committed = np.zeros(self.n_episodes, np.int64)

    def choose(self, view: BatchView) -> Ints:
        if view.t < self.commit_at:
            return np.full(len(view.episodes), view.t % self.rules.n_arms)
        if view.t == self.commit_at:
            self.committed[view.episodes] = best_arms(view.means, self.rng)
        return self.committed[view.episodes]
