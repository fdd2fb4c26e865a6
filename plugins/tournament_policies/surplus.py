"""Our policy for survival."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Bools, Floats, Ints, Rules, best_arms
from tournament_policies.parameters import require
from tournament_policies.rivals import safest, weigh_rivals
from tournament_policies.suitability import unit_rewards

_DOUBT = 20  # imagined fair pulls, so that a few wins do not pass for an income
_SECURE = 2  # budget * payoff per pull at which the chance of ruin is about exp(-4)


@dataclass
class Surplus(BatchPolicy):
    """Back the safest arm while ruin is a danger, and test the others only out of a surplus.

    There is a surplus once some arm earns enough to make ruin unlikely, and
    (budget / arms) * (rounds left / arms) >= threshold: enough money to test every arm, and enough
    time to profit from it. A rival is then played while the evidence against it is below
    min(ln(leader's pulls), ln(curiosity * rounds left / arms), budget / (reserve * arms)).
    The last term keeps the price of all the tests below the budget.
    """

    threshold: float = 1500.0
    curiosity: float = 0.5
    reserve: float = 3.0

    def __post_init__(self) -> None:
        require("threshold", self.threshold, 0)
        require("curiosity", self.curiosity, 1e-9)
        require("reserve", self.reserve, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1

    def choose(self, view: BatchView) -> Ints:
        left = self.rules.horizon - view.t
        money, time = view.budget / self.rules.n_arms, left / self.rules.n_arms
        rich = money * time >= self.threshold
        if (exposed := rich & (view.budget <= left)).any():
            pulls, totals = _rows(view, exposed)
            income = ((2 * totals - pulls) / (pulls + _DOUBT)).max(axis=1)
            rich[exposed] = view.budget[exposed] * income >= _SECURE
        arms = np.empty(len(rich), np.int64)
        if not rich.all():
            arms[~rich] = safest(*_rows(view, ~rich), view.budget[~rich], self.rules, self.rng)
        if rich.any():
            limit = np.minimum(np.log(self.curiosity * time), money[rich] / self.reserve)
            _, evidence, worthwhile = weigh_rivals(*_rows(view, rich), 1, limit, self.rng)
            arms[rich] = best_arms(np.where(worthwhile, -evidence, -np.inf), self.rng)
        return arms


def _rows(view: BatchView, wanted: Bools) -> tuple[Ints, Floats]:
    """Pulls and totals of some episodes, still laid out arm by arm."""
    return view.pulls.T.compress(wanted, axis=1).T, view.totals.T.compress(wanted, axis=1).T
