"""Time is budget: the heuristic of Perotto, Pucel and Farges (2022)."""

import math
from dataclasses import dataclass

from tournament import Block, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.bayesian import bayes_ucb
from tournament_policies.numerics import lazy_bounds
from tournament_policies.numerics.elementary import log
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards


@dataclass
class GamblerUCB(KernelPolicy):
    """UCB1 that explores less as the money runs out.

    index = mean payoff + sqrt(alpha * ln(budget) / pulls)
    Perotto, Pucel and Farges (2022), equation 4. Where there is no budget, t stands for it.
    """

    alpha: float = 0.5

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return learns_in_time(rules)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_gambler_ucb, (self.alpha, *self.rules.payoffs), per_episode=1)


@compiled
def _gambler_ucb(t: int, block: Block) -> None:
    alpha, low, high = block.numbers[0], block.numbers[1], block.numbers[2]
    log_budget, (n_arms, n_rows) = block.per_episode[0], block.scores.shape
    for row in range(n_rows):
        log_budget[row] = log(max(block.budget[row], 1.0) if block.budget[row] < math.inf else t)
    for arm in range(n_arms):
        for row in range(n_rows):
            payoff, pulls = (high - low) * block.means[arm, row] + low, block.pulls[arm, row]
            block.scores[arm, row] = payoff + math.sqrt(alpha * log_budget[row] / pulls)


class GamblerBayesUCB(KernelPolicy):
    """Bayes-UCB that explores less as the money runs out.

    index = quantile 1 - 1/budget of Beta(successes + 1, failures + 1)
    Perotto, Pucel and Farges (2022), equation 5. At a budget of 1 every index is 0.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        self.memo = lazy_bounds.new_memo()

    def kernel_plan(self) -> KernelPlan:
        return lazy_bounds.plan(bayes_ucb, self.rules, self.memo, self.rules.budget < math.inf)
