"""Our policy for betting."""

import math
from dataclasses import dataclass

from tournament import BatchPolicy, BatchView, Ints, Rules, best_arms, formula, top_arms
from tournament_policies.parameters import require
from tournament_policies.picking import row_max, spread
from tournament_policies.rivals import safest
from tournament_policies.scouting import Scouting
from tournament_policies.suitability import unit_rewards


@formula
def if_worth_a_coin(index: float, best_mean: float) -> float:
    return index if index >= best_mean - 1e-12 else -math.inf  # the leader's, despite rounding


@dataclass
class Scout(BatchPolicy):
    """One coin on each arm that is still worth a look, and the rest on the leader.

    An arm is worth a look, highest index first, while its Gittins index reaches the best posterior
    mean. The index is for a horizon of curiosity * coins * rounds left / arms: a look costs one
    coin, what it teaches pays on all of them, and the arms share the time that is left. The prior
    is fitted to the arms played so far.

    Where ruin is possible it backs the safest arm instead, as `surplus` does until it is secure.
    """

    curiosity: float = 8.0

    def __post_init__(self) -> None:
        require("curiosity", self.curiosity, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.scouting = Scouting(self.n_episodes, self.rules, self.curiosity)

    def choose(self, view: BatchView) -> Ints:
        rules = self.rules
        if rules.plays == 1 and rules.budget + rules.horizon * rules.coins * rules.payoff(0.0) <= 0:
            return safest(view.pulls, view.totals, view.budget, self.rules, self.rng)
        indexes = self.scouting.indexes(view)
        if rules.coins == 1:
            return best_arms(indexes, self.rng)
        if rules.plays > 1:
            return top_arms(indexes, rules.plays, self.rng)
        means = self.scouting.means(view)
        return spread(if_worth_a_coin(indexes, row_max(means)), means, rules.coins, self.rng)
