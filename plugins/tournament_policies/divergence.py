"""Policies that weigh evidence by the Kullback-Leibler divergence."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, FormulaPolicy, IndexPolicy, Rules, formula
from tournament_policies.numerics.bounds import kl
from tournament_policies.numerics.lazy_bounds import KL_BOUNDS, LazyBounds
from tournament_policies.numerics.picking import row_max
from tournament_policies.numerics.tables import by_pulls
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards

_log_of = by_pulls(np.log)


@formula
def imed(mean: float, pulls: int, log_pulls: float, best: float) -> float:
    return -(pulls * kl(mean, best) + log_pulls)


@dataclass
class KLUCB(IndexPolicy):
    """Optimism with the tightest bound for rewards in [0, 1].

    index = the largest q with pulls * kl(mean, q) <= ln(t) + c * ln(ln(t))
    Garivier and Cappé (2011), who prove their bound for c = 3 and advise c = 0.
    The second term counts as 0 while it is negative.
    """

    c: float = 0.0

    def __post_init__(self) -> None:
        require("c", self.c, 0, 100)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.bounds = LazyBounds(KL_BOUNDS, self.n_episodes, self.rules)

    def index(self, view: BatchView) -> Floats:
        log_t = math.log(view.t)
        return self.bounds.scores(view, log_t + self.c * math.log(max(log_t, 1)))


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
