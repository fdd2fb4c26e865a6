"""Our policy for betting."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Ints
from tournament_policies.parameters import require
from tournament_policies.picking import highest, with_rest_on
from tournament_policies.rivals import safest, weigh_rivals


@dataclass
class Scout(BatchPolicy):
    """One coin on each rival that is not yet ruled out, and the rest on the leader.

    A rival gets a coin, least evidence first, while the evidence against it is below
    ln(coins * min(leader's pulls, curiosity * rounds left / arms)).
    A look costs one coin and a wrong leader costs them all, so more coins mean more looking.
    Looking ends when too few rounds are left to profit from it. In a game where ruin is possible
    it backs the safest arm instead, as `surplus` does before it has a surplus.
    """

    curiosity: float = 0.25

    def __post_init__(self) -> None:
        require("curiosity", self.curiosity, 1e-9)

    def choose(self, view: BatchView) -> Ints:
        coins, left = self.rules.coins, self.rules.horizon - view.t
        if self.rules.budget + self.rules.horizon * coins * self.rules.payoff(0.0) <= 0:
            return safest(view.pulls, view.totals, view.budget, self.rules, self.rng)
        limit = np.log(self.curiosity * coins * left / self.rules.n_arms)
        leaders, evidence, worthwhile = weigh_rivals(
            view.pulls, view.totals, coins, limit, self.rng
        )
        return with_rest_on(leaders, highest(-evidence, worthwhile, coins, self.rng), coins)
