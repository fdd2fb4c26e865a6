"""Policies that weigh what a pull may teach against the rounds left to use it."""

import numpy as np

from tournament import BatchView, Floats, FormulaPolicy, IndexPolicy, Rules, compiled, formula
from tournament_policies.numerics.gittins_table import GittinsIndexes
from tournament_policies.suitability import unit_rewards


@formula
def posterior_mean(total: float, pulls: int) -> float:
    return (total + 1) / (pulls + 2)


@formula
def knowledge_gradient(mean: float, pulls: int, best: float, second: float, later: int) -> float:
    if_won, if_lost = mean + (1 - mean) / (pulls + 3), mean - mean / (pulls + 3)
    gain = (1 - mean) * (second - if_lost) if mean == best else mean * (if_won - best)
    return mean + later * (gain if gain > 0 else 0.0)


class Gittins(IndexPolicy):
    """Play the arm for which one would give up the highest sure reward.

    index = the finite-horizon Gittins index of Beta(successes + 1, failures + 1), from a table
    Gittins (1979); with the rounds left in place of a discount, as in Niño-Mora (2011).
    """

    warm_up = False

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.indexes = GittinsIndexes(self.n_episodes, self.rules.n_arms, self.rules.horizon)

    def index(self, view: BatchView) -> Floats:
        return self.indexes.of(view, left=self.rules.horizon - view.t)


class KnowledgeGradient(FormulaPolicy):
    """Play as if this pull were the last to teach anything.

    index = posterior mean + later rounds * the expected rise in the best mean from one more pull
    Ryzhov, Powell and Frazier (2012), with Beta(successes + 1, failures + 1).
    """

    warm_up = False

    score = knowledge_gradient

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        means = posterior_mean(view.totals, view.pulls)
        best, second = np.zeros(len(means)), np.zeros(len(means))
        _two_highest(means.T, best, second)
        later = self.rules.horizon - view.t - 1
        return means, view.pulls, best, second, later


@compiled
def _two_highest(by_arm: Floats, best: Floats, second: Floats) -> None:
    for arm in range(len(by_arm)):
        for row in range(len(best)):
            value, top, next_best = by_arm[arm, row], best[row], second[row]
            best[row] = value if value > top else top
            second[row] = top if value > top else value if value > next_best else next_best
