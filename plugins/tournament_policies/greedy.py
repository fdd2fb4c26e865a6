"""Policies that explore blindly, or not at all."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, IndexPolicy, Ints
from tournament_policies.parameters import require


class Random(BatchPolicy):
    """A uniformly random arm in every round: the zero of the overall score."""

    def choose(self, view: BatchView) -> Ints:
        return self.rng.integers(self.rules.n_arms, size=len(view.episodes))


class EmpiricalMeans(IndexPolicy):
    """Always the arm with the best mean so far.

    Perotto, Pucel and Farges (2022), section 2.
    """

    def index(self, view: BatchView) -> Floats:
        return view.means


@dataclass
class EpsilonGreedy(IndexPolicy):
    """A random arm with probability epsilon, else the best mean so far.

    Perotto, Pucel and Farges (2022), section 2, whose text swaps the two cases.
    """

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        require("epsilon", self.epsilon, 0, 1)

    def index(self, view: BatchView) -> Floats:
        explores = self.rng.random(len(view.episodes)) < self.epsilon
        return np.where(explores, 0.0, view.means.T).T  # a tie of all arms is a uniform choice
