"""Time is budget: the heuristic of Perotto, Pucel and Farges (2022)."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, FormulaPolicy, IndexPolicy, Rules
from tournament_policies.numerics.lazy_bounds import QUANTILES, LazyBounds
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards
from tournament_policies.ucb import inverse_power, ucb


def log_budget(view: BatchView, rules: Rules) -> Floats | float:
    """Or ln(t), where there is no budget."""
    return math.log(view.t) if rules.budget == math.inf else np.log(np.maximum(view.budget, 1))


@dataclass
class GamblerUCB(FormulaPolicy):
    """UCB1 that explores less as the money runs out.

    index = mean payoff + sqrt(alpha * ln(budget) / pulls)
    Perotto, Pucel and Farges (2022), equation 4.
    """

    alpha: float = 0.5

    score = ucb

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        reach = np.sqrt(self.alpha * log_budget(view, self.rules))
        return view.means, inverse_power(view.pulls, 0.5), reach, *self.rules.payoffs


class GamblerBayesUCB(IndexPolicy):
    """Bayes-UCB that explores less as the money runs out.

    index = quantile 1 - 1/budget of Beta(successes + 1, failures + 1)
    Perotto, Pucel and Farges (2022), equation 5. At a budget of 1 every index is 0.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.quantiles = LazyBounds(QUANTILES, self.n_episodes, self.rules)

    def index(self, view: BatchView) -> Floats:
        scores = self.quantiles.scores(view, log_budget(view, self.rules))
        scores[(view.budget <= 1).nonzero()] = 0
        return scores
