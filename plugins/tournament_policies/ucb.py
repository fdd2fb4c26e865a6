"""Upper confidence bounds in closed form."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, IndexPolicy
from tournament_policies.parameters import require


@dataclass
class UCB1(IndexPolicy):
    """Optimism: the best mean plus a bonus for being little tried.

    index = mean payoff + sqrt(alpha * ln(t) / pulls)
    Auer, Cesa-Bianchi and Fischer (2002), who have alpha = 2.
    """

    alpha: float = 2.0

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def index(self, view: BatchView) -> Floats:
        bonus: Floats = np.sqrt(self.alpha * np.log(view.t) / view.pulls)
        return self.rules.payoff(view.means) + bonus
