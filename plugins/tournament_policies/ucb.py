"""Upper confidence bounds in closed form."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import BatchView, Floats, FormulaPolicy, IndexPolicy, Ints, Rules, formula
from tournament_policies.numerics.elementary import power
from tournament_policies.numerics.tables import by_pulls
from tournament_policies.numerics.tallies import Tally
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards


@by_pulls
def inverse_power(pulls: Ints, exponent: float) -> Floats:
    return np.power(pulls, -exponent, dtype=np.float64)


@formula
def ucb(mean: float, inverse_root: float, reach: float, low: float, high: float) -> float:
    index = (high - low) * mean + low + reach * inverse_root
    return index if inverse_root < math.inf else math.inf


@formula
def ucb_tuned(mean: float, squares: float, pulls: int, log_t: float) -> float:
    share = 1 / pulls
    rate, variance = log_t * share, squares * share - mean * mean
    bound = min(0.25, max(0.0, variance + math.sqrt(2 * rate)))
    return mean + math.sqrt(rate * bound) if pulls else math.inf


@by_pulls
def moss_bonus(pulls: Ints, share: float) -> Floats:
    return np.sqrt(np.maximum(0, np.log(share / pulls)) / pulls)


@formula
def gwa_ucb1(mean: float, inverse_power: float, reach: float, a: float, m: float) -> float:
    index = (1 - a) * power(mean, m) + a * reach * inverse_power
    return index if inverse_power < math.inf else math.inf


@dataclass
class UCB1(FormulaPolicy):
    """Optimism: the best mean plus a bonus for being little tried.

    index = mean payoff + sqrt(alpha * ln(t) / pulls)
    Auer, Cesa-Bianchi and Fischer (2002), who have alpha = 2.
    """

    alpha: float = 2.0

    score = ucb

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        reach = math.sqrt(self.alpha * math.log(view.t))
        return view.means, inverse_power(view.pulls, 0.5), reach, *self.rules.payoffs


class UCBTuned(FormulaPolicy):
    """UCB1 with a smaller bonus for arms whose rewards vary little.

    index = mean + sqrt(ln(t) / pulls * min(1/4, variance + sqrt(2 ln(t) / pulls)))
    Auer, Cesa-Bianchi and Fischer (2002), section 4, on rewards in [0, 1].
    """

    score = ucb_tuned

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.squares = Tally(self.n_episodes, self.rules.n_arms)

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        return view.means, self.squares.of(view), view.pulls, math.log(view.t)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.squares.add(episodes, arms, rewards * rewards)


class MOSS(IndexPolicy):
    """Optimism that ends once an arm has had its share of the horizon.

    index = mean + sqrt(max(0, ln(horizon / (arms * pulls))) / pulls)
    Audibert and Bubeck (2009), on rewards in [0, 1].
    """

    def index(self, view: BatchView) -> Floats:
        return view.means + moss_bonus(view.pulls, self.rules.horizon / self.rules.n_arms)


@dataclass
class GWAUCB1(FormulaPolicy):
    """UCB1 with a weighted power mean in place of the sum.

    index = (1 - a) mean^m + a sqrt(2 ln(t) / pulls)^m
    Manome et al. (2025), on rewards in [0, 1], without their m-th root, which changes no choice.
    """

    a: float = 0.21
    m: float = 1.3

    score = gwa_ucb1

    def __post_init__(self) -> None:
        require("a", self.a, 0, 1)
        require("m", self.m, 0.01, 100)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def arguments(self, view: BatchView) -> tuple[object, ...]:
        reach = (2 * math.log(view.t)) ** (self.m / 2)
        return view.means, inverse_power(view.pulls, self.m / 2), reach, self.a, self.m
