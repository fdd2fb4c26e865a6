"""Upper confidence bounds in closed form."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, IndexPolicy, Ints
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


class UCBTuned(IndexPolicy):
    """UCB1 with a smaller bonus for arms whose rewards vary little.

    index = mean + sqrt(ln(t) / pulls * min(1/4, variance + sqrt(2 ln(t) / pulls)))
    Auer, Cesa-Bianchi and Fischer (2002), section 4, on rewards in [0, 1].
    """

    def start(self) -> None:
        self.squares = np.zeros((self.rules.n_arms, self.n_episodes))

    def index(self, view: BatchView) -> Floats:
        rate = np.log(view.t) / view.pulls
        variance = self.squares.take(view.episodes, axis=1).T / view.pulls - view.means**2
        bonus: Floats = np.sqrt(rate * np.clip(variance + np.sqrt(2 * rate), 0, 0.25))
        return view.means + bonus

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.squares[arms, episodes] += rewards**2


class MOSS(IndexPolicy):
    """Optimism that ends once an arm has had its share of the horizon.

    index = mean + sqrt(max(0, ln(horizon / (arms * pulls))) / pulls)
    Audibert and Bubeck (2009), on rewards in [0, 1].
    """

    def index(self, view: BatchView) -> Floats:
        share = self.rules.horizon / self.rules.n_arms
        bonus: Floats = np.sqrt(np.maximum(np.log(share / view.pulls), 0) / view.pulls)
        return view.means + bonus


@dataclass
class GWAUCB1(IndexPolicy):
    """UCB1 with a weighted power mean in place of the sum.

    index = ((1 - a) mean^m + a sqrt(2 ln(t) / pulls)^m)^(1/m)
    Manome et al. (2025), on rewards in [0, 1].
    """

    a: float = 0.21
    m: float = 1.3

    def __post_init__(self) -> None:
        require("a", self.a, 0, 1)
        require("m", self.m, 0.01, 100)

    def index(self, view: BatchView) -> Floats:
        bonus = np.sqrt(2 * np.log(view.t) / view.pulls)
        mixed = (1 - self.a) * view.means**self.m + self.a * bonus**self.m
        index: Floats = mixed ** (1 / self.m)
        return index
