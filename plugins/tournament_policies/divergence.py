"""Policies that weigh evidence by the Kullback-Leibler divergence."""

import math

import numpy as np

from tournament import BatchView, Floats, FormulaPolicy, IndexPolicy, Rules, formula
from tournament_policies.bounds import kl
from tournament_policies.lazy_bounds import KL_BOUNDS, LazyBounds
from tournament_policies.picking import row_max
from tournament_policies.suitability import unit_rewards
from tournament_policies.tables import by_pulls

_log_of = by_pulls(np.log)


@formula
def imed(mean: float, pulls: int, log_pulls: float, best: float) -> float:
    return -(pulls * kl(mean, best) + log_pulls)


class KLUCB(IndexPolicy):
    """Optimism with the tightest bound for rewards in [0, 1].

    index = the largest q with pulls * kl(mean, q) <= ln(t)
    Garivier and Cappé (2011), with c = 0 as they advise.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.bounds = LazyBounds(KL_BOUNDS, self.n_episodes, self.rules)

    def index(self, view: BatchView) -> Floats:
        return self.bounds.scores(view, math.log(view.t))


class IMED(FormulaPolicy):
    """Play the arm with the least evidence against its being the best.

    index = -(pulls * kl(mean, best mean) + ln(pulls))
    Honda and Takemura (2015), with the Bernoulli divergence.
    """

    score = imed

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        return view.means, view.pulls, _log_of(view.pulls), row_max(view.means)
