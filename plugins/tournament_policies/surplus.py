"""Our policy for survival."""

import math
from dataclasses import dataclass

from tournament import BatchPolicy, BatchView, Ints, Rules, best_arms
from tournament_policies.escape import SafestArms
from tournament_policies.gittins_table import GittinsIndexes
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards

_DOUBT = 20  # imagined fair pulls, so that a few wins do not pass for an income
_SECURE = 2  # budget * payoff per pull at which the chance of ruin is about exp(-4)


@dataclass
class Surplus(BatchPolicy):
    """Back the safest arm while ruin is a danger, and look for the best one out of a surplus.

    There is a surplus once the budget would outlast the rounds left, or all of these hold:

        budget / arms >= reserve * ln(rounds left)            money to test every arm
        (budget / arms) * (rounds left / arms) >= threshold   time to profit from it
        some arm earns enough to make ruin unlikely

    It then plays the highest Gittins index for a horizon of curiosity * rounds left.
    """

    threshold: float = 1500.0
    curiosity: float = 1.0
    reserve: float = 3.0

    def __post_init__(self) -> None:
        require("threshold", self.threshold, 0)
        require("curiosity", self.curiosity, 1e-9)
        require("reserve", self.reserve, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1

    def start(self) -> None:
        n_arms, horizon = self.rules.n_arms, self.rules.horizon
        self.safest = SafestArms(self.n_episodes, n_arms, horizon)
        self.indexes = GittinsIndexes(self.n_episodes, n_arms, self.curiosity * horizon)

    def choose(self, view: BatchView) -> Ints:
        left = self.rules.horizon - view.t
        if view.budget.min() > left:
            return self._best(view, left)
        arms, rich = self.safest.of(view, self.rng), self._with_surplus(view, left)
        if len(rich):
            arms[rich] = self._best(_only(rich, view), left)
        return arms

    def _with_surplus(self, view: BatchView, left: int) -> Ints:
        n_arms = self.rules.n_arms
        needed = n_arms * max(self.reserve * math.log(left), self.threshold * n_arms / left)
        (rows,) = (view.budget >= min(needed, left + 1)).nonzero()
        if len(rows) and needed <= left:
            budget, pulls, totals = view.budget[rows], view.pulls[rows], view.totals[rows]
            income = ((2 * totals - pulls) / (pulls + _DOUBT)).max(axis=1)
            rows = rows[(budget * income >= _SECURE) | (budget > left)]
        return rows

    def _best(self, view: BatchView, left: int) -> Ints:
        return best_arms(self.indexes.of(view, 1 + self.curiosity * (left - 1)), self.rng)


def _only(rows: Ints, view: BatchView) -> BatchView:
    """With the arrays that the indexes need, read-only and laid out as in the view."""
    episodes = view.episodes[rows]
    pulls, totals = view.pulls.T.take(rows, axis=1).T, view.totals.T.take(rows, axis=1).T
    for array in (episodes, pulls, totals):
        array.setflags(write=False)
    return view._replace(episodes=episodes, pulls=pulls, totals=totals)
