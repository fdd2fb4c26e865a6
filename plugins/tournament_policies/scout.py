"""Our policy for betting."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import Block, Floats, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.lookahead import gittins
from tournament_policies.numerics.escape import SAFEST_PER_EPISODE, safest_tables
from tournament_policies.numerics.gittins_table import gittins_table
from tournament_policies.numerics.kept_terms import PER_ARM, scratch_table
from tournament_policies.numerics.picking import highest, spread
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards
from tournament_policies.surplus import surplus


@dataclass
class Scout(KernelPolicy):
    """One coin on each arm that is still worth a look, and the rest on the leader.

    An arm is worth a look, highest index first, while its Gittins index reaches the best posterior
    mean. A look costs one coin and what it teaches pays on all of them, so more coins act like more
    time: the index is for a horizon of curiosity * sqrt(coins) * rounds left. With one coin, this
    is `gittins`.

    Where ruin is possible it backs the safest arm instead, as `surplus` does until it is secure.
    """

    curiosity: float = 1.0

    warm_up = False

    def __post_init__(self) -> None:
        require("curiosity", self.curiosity, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        rules = self.rules
        worst = rules.budget + rules.horizon * rules.coins * rules.payoff(0.0)
        self.in_danger = worst <= 0 and rules.plays == 1
        self.stretch = self.curiosity * math.sqrt(rules.coins / rules.plays)
        size = self.n_episodes, rules.n_arms
        if self.in_danger:
            self.tables = [*np.empty((2, 0, 0, 0)), *safest_tables(*size)]
        else:
            self.tables = [scratch_table(*size), gittins_table(self.stretch * rules.horizon)]

    def kernel_plan(self) -> KernelPlan:
        rules, memory = self.rules, (PER_ARM, SAFEST_PER_EPISODE, self.tables)
        if self.in_danger:  # no budget reaches this threshold
            return KernelPlan(surplus, (rules.horizon, math.inf, 1, 1), *memory)
        split = self._bets if rules.coins > rules.plays else None
        return KernelPlan(gittins, (rules.horizon, self.stretch), *memory, split=split)

    def _bets(self, block: Block) -> Ints:
        indexes, means = block.scores, block.per_arm[1]
        _keep_if_worth_a_coin(indexes, means, np.empty(len(block.episodes)))
        return spread(indexes.T, means.T, self.rules.coins, self.rng)


@compiled
def _keep_if_worth_a_coin(indexes: Floats, means: Floats, best: Floats) -> None:
    highest(means, best)
    for arm in range(len(indexes)):
        for row in range(len(best)):
            is_worth = indexes[arm, row] >= best[row] - 1e-12  # the leader's, despite rounding
            indexes[arm, row] = indexes[arm, row] if is_worth else -math.inf
