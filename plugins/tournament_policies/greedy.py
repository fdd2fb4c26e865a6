"""Policies that explore blindly, or not at all."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import (
    BatchPolicy,
    BatchView,
    Floats,
    FormulaPolicy,
    IndexPolicy,
    Ints,
    Rules,
    best_arms,
    formula,
    top_arms,
)
from tournament_policies.parameters import require
from tournament_policies.suitability import all_seen_after


@formula
def epsilon_greedy(mean: float, lot: float, epsilon: float) -> float:
    return 0.0 if lot < epsilon else mean  # a tie of all arms is a uniform choice


class Random(BatchPolicy):
    """A uniformly random arm in every round: the zero of the overall score."""

    def choose(self, view: BatchView) -> Ints:
        if self.rules.plays > 1:
            return top_arms(self.rng.random(view.pulls.shape), self.rules.plays, self.rng)
        return (self.rng.random(len(view.episodes)) * self.rules.n_arms).astype(np.int64)


class EmpiricalMeans(IndexPolicy):
    """Always the arm with the best mean so far.

    Perotto, Pucel and Farges (2022), section 2.
    """

    def index(self, view: BatchView) -> Floats:
        return view.means


@dataclass
class EpsilonGreedy(FormulaPolicy):
    """A random arm with probability epsilon, else the best mean so far.

    Perotto, Pucel and Farges (2022), section 2, whose text swaps the two cases.
    """

    epsilon: float = 0.1

    score = epsilon_greedy

    def __post_init__(self) -> None:
        require("epsilon", self.epsilon, 0, 1)

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        return view.means, self.rng.random(len(view.episodes)), self.epsilon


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
