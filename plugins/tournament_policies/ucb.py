"""Upper confidence bounds in closed form."""

import math
from dataclasses import dataclass

from tournament import (
    Block,
    Floats,
    FormulaPolicy,
    Ints,
    KernelPlan,
    KernelPolicy,
    Rules,
    compiled,
    formula,
)
from tournament_policies.numerics.elementary import log, power
from tournament_policies.numerics.kept_terms import PER_ARM, PER_EPISODE, keeper_of, scratch_table
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards


@dataclass
class UCB1(FormulaPolicy):
    """Optimism: the best mean plus a bonus for being little tried.

    index = mean payoff + sqrt(alpha * ln(t) / pulls)
    Auer, Cesa-Bianchi and Fischer (2002), who have alpha = 2.
    """

    alpha: float = 2.0

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return learns_in_time(rules)

    @formula
    @staticmethod
    def score(payoff: float, pulls: int, t: int, alpha: float) -> float:
        return payoff + math.sqrt(alpha * math.log(t) / pulls)


class UCBTuned(KernelPolicy):
    """UCB1 with a smaller bonus for arms whose rewards vary little.

    index = mean + sqrt(ln(t) / pulls * min(1/4, variance + sqrt(2 ln(t) / pulls)))
    Auer, Cesa-Bianchi and Fischer (2002), section 4, on rewards in [0, 1].
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_ucb_tuned, per_arm=1, learn=_add_squares)


@compiled
def _ucb_tuned(t: int, block: Block) -> None:
    squares, (n_arms, n_rows) = block.per_arm[0], block.scores.shape
    for arm in range(n_arms):
        for row in range(n_rows):
            mean, share = block.means[arm, row], 1 / block.pulls[arm, row]
            rate, variance = math.log(t) * share, squares[arm, row] * share - mean * mean
            bound = min(0.25, max(0.0, variance + math.sqrt(2 * rate)))
            block.scores[arm, row] = mean + math.sqrt(rate * bound)


@compiled
def _add_squares(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    for i in range(len(rewards)):
        block.per_arm[0, arms[i], rows[i]] += rewards[i] * rewards[i]


class MOSS(FormulaPolicy):
    """Optimism that ends once an arm has had its share of the horizon.

    index = mean + sqrt(max(0, ln(horizon / (arms * pulls))) / pulls)
    Audibert and Bubeck (2009), on rewards in [0, 1].
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return learns_in_time(rules)

    @formula
    @staticmethod
    def score(mean: float, pulls: int, horizon: int, n_arms: int) -> float:
        return mean + math.sqrt(max(0.0, math.log(horizon / n_arms) - log(pulls)) / pulls)


@dataclass
class UCBE(FormulaPolicy):
    """Optimism for naming the best arm: a bonus that does not grow with time.

    index = mean + sqrt(a / pulls)
    Audibert, Bubeck and Munos (2010), on rewards in [0, 1]. Their a takes the gaps between the
    arms, which no policy is told.
    """

    a: float = 1.0

    def __post_init__(self) -> None:
        require("a", self.a, 0)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        one_to_name = rules.recommends and rules.plays == 1
        return one_to_name and unit_rewards(rules) and learns_in_time(rules)

    @formula
    @staticmethod
    def score(mean: float, pulls: int, a: float) -> float:
        return mean + math.sqrt(a / pulls)


@dataclass
class GWAUCB1(KernelPolicy):
    """UCB1 with a weighted power mean in place of the sum.

    index = (1 - a) mean^m + a sqrt(2 ln(t) / pulls)^m
    Manome et al. (2025), on rewards in [0, 1], without their m-th root, which changes no choice.
    """

    a: float = 0.21
    m: float = 1.3

    def __post_init__(self) -> None:
        require("a", self.a, 0, 1)
        require("m", self.m, 0.01, 100)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        self.tables = [scratch_table(self.n_episodes, self.rules.n_arms)]

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_gwa_ucb1, (self.a, self.m), PER_ARM, PER_EPISODE, self.tables)


@keeper_of
@compiled
def _keep_powers(total: float, pulls: float, m: float, _: Floats) -> tuple[float, float]:
    return power(total / pulls, m), power(pulls, -m / 2)


@compiled
def _gwa_ucb1(t: int, block: Block) -> None:
    a, m, (n_arms, n_rows) = block.numbers[0], block.numbers[1], block.scores.shape
    _keep_powers(block, m)
    of_mean, of_pulls, of_t = block.per_arm[0], block.per_arm[1], (2 * math.log(t)) ** (m / 2)
    for arm in range(n_arms):
        for row in range(n_rows):
            block.scores[arm, row] = (1 - a) * of_mean[arm, row] + a * of_t * of_pulls[arm, row]
