"""Our policy for survival."""

import math
from dataclasses import dataclass

from tournament import BatchPolicy, BatchView, Bools, Ints, Rules, best_arms
from tournament_policies.numerics.escape import SafestArms
from tournament_policies.numerics.gittins_table import GittinsIndexes
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards

_DOUBT = 20  # imagined fair pulls, so that a few wins do not pass for an income
_SECURE = 2  # budget * payoff per pull at which the chance of ruin is about exp(-4)


@dataclass
class Surplus(BatchPolicy):
    """Back the safest arm while ruin is a danger, and look for the best one out of a surplus.

    There is a surplus once (budget / arms) * (rounds left / arms) >= threshold, so that tests can
    pay for themselves, and ruin is out of sight: either the budget outlasts the rounds left, or it
    is at least reserve * arms * ln(rounds left) and some arm earns enough to make ruin unlikely.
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
        n_arms = self.rules.n_arms
        needed = max(
            self.threshold * n_arms**2 / left, min(self.reserve * n_arms * math.log(left), left + 1)
        )
        (rich,) = (view.budget >= needed).nonzero()
        if len(rich) and view.budget.min() <= left:
            rich = rich[_is_secure(_only(rich, view), left)]
        if len(rich) == len(view.episodes):
            return self._best(view, left)
        arms = self.safest.of(view, self.rng)
        if len(rich):
            arms[rich] = self._best(_only(rich, view), left)
        return arms

    def _best(self, view: BatchView, left: int) -> Ints:
        return best_arms(self.indexes.of(view, 1 + self.curiosity * (left - 1)), self.rng)


def _is_secure(view: BatchView, left: int) -> Bools:
    income = ((2 * view.totals - view.pulls) / (view.pulls + _DOUBT)).max(axis=1)
    secure: Bools = (view.budget > left) | (view.budget * income >= _SECURE)
    return secure


def _only(rows: Ints, view: BatchView) -> BatchView:
    """With the arrays that are needed here, read-only and laid out as in the view."""
    episodes = view.episodes[rows]
    pulls, totals = view.pulls.T.take(rows, axis=1).T, view.totals.T.take(rows, axis=1).T
    for array in (episodes, pulls, totals):
        array.setflags(write=False)
    return view._replace(episodes=episodes, budget=view.budget[rows], pulls=pulls, totals=totals)
