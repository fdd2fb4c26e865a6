"""Our policy for betting."""

import math
from dataclasses import dataclass

from tournament import BatchPolicy, BatchView, Ints, Rules, best_arms, formula, top_arms
from tournament_policies.lookahead import posterior_mean
from tournament_policies.numerics.escape import SafestArms
from tournament_policies.numerics.gittins_table import GittinsIndexes
from tournament_policies.numerics.picking import row_max, spread
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards


@formula
def if_worth_a_coin(index: float, best_mean: float) -> float:
    return index if index >= best_mean - 1e-12 else -math.inf  # the leader's, despite rounding


@dataclass
class Scout(BatchPolicy):
    """One coin on each arm that is still worth a look, and the rest on the leader.

    An arm is worth a look, highest index first, while its Gittins index reaches the best posterior
    mean. A look costs one coin and what it teaches pays on all of them, so more coins act like more
    time: the index is for a horizon of curiosity * sqrt(coins) * rounds left. With one coin, this
    is `gittins`.

    Where ruin is possible it backs the safest arm instead, as `surplus` does until it is secure.
    """

    curiosity: float = 1.0

    def __post_init__(self) -> None:
        require("curiosity", self.curiosity, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        rules, n_arms = self.rules, self.rules.n_arms
        worst = rules.budget + rules.horizon * rules.coins * rules.payoff(0.0)
        self.in_danger = worst <= 0 and rules.plays == 1
        self.stretch = self.curiosity * math.sqrt(rules.coins / rules.plays)
        if self.in_danger:
            self.safest = SafestArms(self.n_episodes, n_arms, rules.horizon)
        else:
            self.indexes = GittinsIndexes(self.n_episodes, n_arms, self.stretch * rules.horizon)

    def choose(self, view: BatchView) -> Ints:
        if self.in_danger:
            return self.safest.of(view, self.rng)
        rules = self.rules
        indexes = self.indexes.of(view, 1 + self.stretch * (rules.horizon - view.t - 1))
        if rules.coins == 1:
            return best_arms(indexes, self.rng)
        if rules.plays > 1:
            return top_arms(indexes, rules.plays, self.rng)
        means = posterior_mean(view.totals, view.pulls)
        return spread(if_worth_a_coin(indexes, row_max(means)), means, rules.coins, self.rng)
