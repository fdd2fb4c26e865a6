"""Our policy for survival."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Bools, Floats, Ints, best_arms
from tournament_policies.parameters import require
from tournament_policies.rivals import steadiest, weigh_rivals

_FEW_ARMS = 5  # with more, any one rival is unlikely to be the bargain
_SHOPPING_MONEY = 6  # per arm; above it, the evidence test takes over
_TOO_DEAR = 0.35  # the rivals' loss per pull at which shopping stops
_DOUBT = 10  # imagined fair pulls, so that a few losses do not make the rivals look dear


@dataclass
class Surplus(BatchPolicy):
    """Back the proven winner while money is short, and explore only out of a surplus.

    Short of money: index = (wins - losses + 3/4) / (pulls + 1)^(2/3), with no opening round.
    There is a surplus once (budget / arms) * (rounds left / arms) >= threshold: enough money to
    test every arm, and enough time to profit from it. A rival is then played while the evidence
    against it is below min(ln(leader's pulls), ln(curiosity * rounds left / arms),
    budget / (reserve * arms)). The last term keeps the price of all the tests below the budget.

    In between, with few arms and a start of over one coin for each, it shops around while it is
    ahead and the rivals lose little:
    index = mean payoff + sqrt(alpha * cheapness * ln(budget) / pulls).
    """

    threshold: float = 1500.0
    curiosity: float = 0.5
    reserve: float = 3.0
    alpha: float = 4.0

    def __post_init__(self) -> None:
        require("threshold", self.threshold, 0)
        require("curiosity", self.curiosity, 1e-9)
        require("reserve", self.reserve, 1e-9)
        require("alpha", self.alpha, 0)

    def start(self) -> None:
        spare = min(self.rules.budget / self.rules.n_arms - 1, 1)
        self.appetite = self.alpha * spare * min(_FEW_ARMS / self.rules.n_arms, 1) ** 3

    def choose(self, view: BatchView) -> Ints:
        money = view.budget / self.rules.n_arms
        time = (self.rules.horizon - view.t) / self.rules.n_arms
        rich = money * time >= self.threshold
        arms = np.empty(len(rich), np.int64)
        if not rich.all():
            arms[~rich] = steadiest(*_rows(view, ~rich), self.rng)
        if rich.any():
            limit = np.minimum(np.log(self.curiosity * time), money[rich] / self.reserve)
            _, evidence, worthwhile = weigh_rivals(*_rows(view, rich), 1, limit, self.rng)
            arms[rich] = best_arms(np.where(worthwhile, -evidence, -np.inf), self.rng)
        if self.appetite > 0 and (modest := money < _SHOPPING_MONEY).any():
            arms[modest] = self._shop(*_rows(view, modest), view.budget[modest], arms[modest])
        return arms

    def _shop(self, pulls: Ints, totals: Floats, budget: Floats, otherwise: Ints) -> Ints:
        net = 2 * totals - pulls
        leader = np.arange(len(net)), net.argmax(axis=1)
        price = (net[leader] - net.sum(axis=1)) / (pulls.sum(axis=1) - pulls[leader] + _DOUBT)
        cheapness = np.clip(1 - price / _TOO_DEAR, 0, 1) * (net[leader] > 0)
        level = self.appetite * cheapness * np.log(np.maximum(budget, 1))
        index = net / (pulls + 1) + np.sqrt(level[:, None] / (pulls + 1))
        return np.where(level > 0, best_arms(index, self.rng), otherwise)


def _rows(view: BatchView, wanted: Bools) -> tuple[Ints, Floats]:
    """Pulls and totals of some episodes, still laid out arm by arm."""
    return view.pulls.T.compress(wanted, axis=1).T, view.totals.T.compress(wanted, axis=1).T
