"""Policies that keep a Beta posterior for each arm."""

import numpy as np
from scipy.special import betaincinv

from tournament import BatchView, Floats, IndexPolicy, Ints


class BayesUCB(IndexPolicy):
    """Optimism by posterior quantile.

    index = quantile 1 - 1/t of Beta(successes + 1, failures + 1)
    Kaufmann, Cappé and Garivier (2012).
    """

    def index(self, view: BatchView) -> Floats:
        return betaincinv(view.totals + 1, view.pulls - view.totals + 1, 1 - 1 / view.t)


class Thompson(IndexPolicy):
    """Play each arm with the probability that it is the best.

    index = a draw from Beta(successes + 1, failures + 1)
    Thompson (1933). A reward between 0 and 1 is a success with that probability, as in
    Agrawal and Goyal (2012).
    """

    def start(self) -> None:
        self.successes = np.zeros((self.n_episodes, self.rules.n_arms))

    def index(self, view: BatchView) -> Floats:
        successes = self.successes[view.episodes]
        return self.rng.beta(successes + 1, view.pulls - successes + 1)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.successes[episodes, arms] += self.rng.random(len(rewards)) < rewards
