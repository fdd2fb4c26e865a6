"""Time is budget: the heuristic of Perotto, Pucel and Farges (2022)."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, IndexPolicy
from tournament_policies.bounds import QuantileBound
from tournament_policies.lazy_bounds import LazyBounds
from tournament_policies.parameters import require


def clock(view: BatchView) -> Floats:
    """The budget, or t where there is none."""
    return np.where(np.isinf(view.budget), view.t, np.maximum(view.budget, 1))


@dataclass
class GamblerUCB(IndexPolicy):
    """UCB1 that explores less as the money runs out.

    index = mean payoff + sqrt(alpha * ln(budget) / pulls)
    Perotto, Pucel and Farges (2022), equation 4.
    """

    alpha: float = 0.5

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def index(self, view: BatchView) -> Floats:
        bonus: Floats = np.sqrt(self.alpha * np.log(clock(view))[:, None] / view.pulls)
        return self.rules.payoff(view.means) + bonus


class GamblerBayesUCB(IndexPolicy):
    """Bayes-UCB that explores less as the money runs out.

    index = quantile 1 - 1/budget of Beta(successes + 1, failures + 1)
    Perotto, Pucel and Farges (2022), equation 5. At a budget of 1 every index is 0.
    """

    def start(self) -> None:
        self.quantiles = LazyBounds(QuantileBound(), self.n_episodes, self.rules.n_arms)

    def index(self, view: BatchView) -> Floats:
        budget = clock(view)
        return self.quantiles.scores(view, clock=budget) * (budget > 1)[:, None]
