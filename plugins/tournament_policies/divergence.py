"""Policies that weigh evidence by the Kullback-Leibler divergence."""

import numpy as np

from tournament import BatchView, Floats, IndexPolicy
from tournament_policies.bounds import KLBound, kl
from tournament_policies.lazy_bounds import LazyBounds


class KLUCB(IndexPolicy):
    """Optimism with the tightest bound for rewards in [0, 1].

    index = the largest q with pulls * kl(mean, q) <= ln(t)
    Garivier and Cappé (2011), with c = 0 as they advise.
    """

    def start(self) -> None:
        self.bounds = LazyBounds(KLBound(), self.n_episodes, self.rules.n_arms)

    def index(self, view: BatchView) -> Floats:
        return self.bounds.scores(view, clock=view.t)


class IMED(IndexPolicy):
    """Play the arm with the least evidence against its being the best.

    index = -(pulls * kl(mean, best mean) + ln(pulls))
    Honda and Takemura (2015), with the Bernoulli divergence.
    """

    def index(self, view: BatchView) -> Floats:
        best = view.means.max(axis=1, keepdims=True)
        evidence: Floats = view.pulls * kl(view.means, best) + np.log(view.pulls)
        return -evidence
