"""Policies that explore blindly, or not at all."""

import math
from dataclasses import dataclass

from tournament import (
    Block,
    FormulaPolicy,
    KernelPlan,
    KernelPolicy,
    Rules,
    compiled,
    formula,
)
from tournament_policies.numerics.sampling import uniform
from tournament_policies.parameters import require
from tournament_policies.suitability import all_seen_after


class Random(KernelPolicy):
    """A uniformly random arm in every round: the zero of the overall score."""

    warm_up = False

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_any_arm if self.rules.plays == 1 else _any_order)


@compiled
def _any_arm(t: int, block: Block) -> None:
    block.has_picked[0] = True
    for row in range(len(block.arms)):
        block.arms[row] = int(uniform(block.streams[row]) * len(block.scores))
        block.streams[row] += 1


@compiled
def _any_order(t: int, block: Block) -> None:
    for arm in range(len(block.scores)):
        for row in range(len(block.arms)):
            block.scores[arm, row] = uniform(block.streams[row])
            block.streams[row] += 1


class EmpiricalMeans(FormulaPolicy):
    """Always the arm with the best mean so far.

    Perotto, Pucel and Farges (2022), section 2.
    """

    @formula
    @staticmethod
    def score(mean: float) -> float:
        return mean


@dataclass
class EpsilonGreedy(KernelPolicy):
    """A random arm with probability epsilon, else the best mean so far.

    Perotto, Pucel and Farges (2022), section 2, whose text swaps the two cases.
    """

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        require("epsilon", self.epsilon, 0, 1)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_epsilon_greedy, (self.epsilon,), per_episode=1)


@compiled
def _epsilon_greedy(t: int, block: Block) -> None:
    epsilon, lots, (n_arms, n_rows) = block.numbers[0], block.per_episode[0], block.scores.shape
    for row in range(n_rows):
        lots[row] = uniform(block.streams[row])
        block.streams[row] += 1
    for arm in range(n_arms):
        for row in range(n_rows):  # a tie of all arms is a uniform choice
            block.scores[arm, row] = 0.0 if lots[row] < epsilon else block.means[arm, row]


@dataclass
class ExploreThenCommit(KernelPolicy):
    """Try every arm the same number of times, then keep to the best mean for good.

    By default, pulls = (horizon / arms)^(2/3), rounded up: the order that is best when the gaps
    are unknown. Lattimore and Szepesvári (2020), chapter 6.
    """

    pulls: int | None = None

    warm_up = False

    def __post_init__(self) -> None:
        if self.pulls is not None:
            require("pulls", self.pulls, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1

    def start(self) -> None:
        n_arms = self.rules.n_arms
        pulls = self.pulls or math.ceil((self.rules.horizon / n_arms) ** (2 / 3))
        self.commit_at = all_seen_after(pulls * n_arms, self.rules)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_explore_then_commit, (self.commit_at,))


@compiled
def _explore_then_commit(t: int, block: Block) -> None:
    commit_at, (n_arms, n_rows) = block.numbers[0], block.scores.shape
    block.has_picked[0] = t != commit_at
    if t < commit_at:
        for row in range(n_rows):
            block.arms[row] = t % n_arms
    elif t == commit_at:
        for arm in range(n_arms):
            for row in range(n_rows):
                block.scores[arm, row] = block.means[arm, row]
