"""A policy for arms that drift."""

import math
from dataclasses import dataclass

from tournament import Block, Floats, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.elementary import log
from tournament_policies.parameters import require
from tournament_policies.suitability import plain_bandit


@dataclass
class DiscountedUCB(KernelPolicy):
    """UCB1 in which a reward loses a little of its weight with each later one.

    index = mean + sqrt(alpha * ln(all arms' pulls) / pulls), all weighted by gamma^age
    By default, gamma = 1 - 1 / (4 sqrt(horizon)).
    Kocsis and Szepesvári (2006), as in Garivier and Moulines (2011), whose bound needs alpha > 2.
    The default is less, as in `sliding-window-ucb`.
    """

    gamma: float | None = None
    alpha: float = 0.15

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)
        if self.gamma is not None:
            require("gamma", self.gamma, 1e-9, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return plain_bandit(rules)

    def kernel_plan(self) -> KernelPlan:
        gamma = self.gamma or 1 - 1 / (4 * math.sqrt(self.rules.horizon))
        return KernelPlan(_discounted_ucb, (self.alpha, gamma), 2, 2, learn=_discount)


@compiled
def _discounted_ucb(t: int, block: Block) -> None:
    alpha, means, pulls = block.numbers[0], block.per_arm[0], block.per_arm[1]
    (n_arms, n_rows), log_all = block.scores.shape, block.per_episode[1]
    for arm in range(n_arms):
        for row in range(n_rows):
            bonus = math.sqrt(alpha * log_all[row] / (pulls[arm, row] + 1e-100))
            block.scores[arm, row] = means[arm, row] + bonus


@compiled
def _discount(block: Block, rows: Ints, arms: Ints, rewards: Floats) -> None:
    """Discounting leaves a weighted mean as it is."""
    gamma, means, pulls = block.numbers[1], block.per_arm[0], block.per_arm[1]
    all_pulls, log_all = block.per_episode[0], block.per_episode[1]
    for i in range(len(rewards)):
        row, played = rows[i], arms[i]
        for arm in range(len(pulls)):
            pulls[arm, row] *= gamma
        pulls[played, row] += 1
        means[played, row] += (rewards[i] - means[played, row]) / pulls[played, row]
        all_pulls[row] = gamma * all_pulls[row] + 1
        log_all[row] = log(all_pulls[row])
