"""Policies that keep a Beta posterior for each arm."""

import numpy as np

from tournament import BatchView, Floats, IndexPolicy, Ints
from tournament_policies.bounds import QuantileBound
from tournament_policies.lazy_bounds import LazyBounds


class BayesUCB(IndexPolicy):
    """Optimism by posterior quantile.

    index = quantile 1 - 1/t of Beta(successes + 1, failures + 1)
    Kaufmann, Cappé and Garivier (2012).
    """

    def start(self) -> None:
        self.quantiles = LazyBounds(QuantileBound(), self.n_episodes, self.rules.n_arms)

    def index(self, view: BatchView) -> Floats:
        return self.quantiles.scores(view, clock=view.t)


class Thompson(IndexPolicy):
    """Play each arm with the probability that it is the best.

    index = a draw from Beta(successes + 1, failures + 1)
    Thompson (1933). A reward between 0 and 1 is a success with that probability, as in
    Agrawal and Goyal (2012).
    """

    def start(self) -> None:
        self.successes = np.zeros((self.rules.n_arms, self.n_episodes))

    def index(self, view: BatchView) -> Floats:
        successes = self.successes.take(view.episodes, axis=1)
        return self.rng.beta(successes + 1, view.pulls.T - successes + 1).T

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.successes[arms, episodes] += self.rng.random(len(rewards)) < rewards
