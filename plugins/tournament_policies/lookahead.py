"""Policies that weigh what a pull may teach against the rounds left to use it."""

from dataclasses import dataclass

from tournament import Block, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.gittins_table import (
    gittins_index,
    gittins_table,
    score_by_gittins,
)
from tournament_policies.numerics.kept_terms import PER_ARM, PER_EPISODE, scratch_table
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards


@dataclass
class Gittins(KernelPolicy):
    """Play the arm for which one would give up the highest sure reward.

    index = the finite-horizon Gittins index of Beta(successes + a, failures + b), from a table
    Gittins (1979); with the rounds left in place of a discount, as in Niño-Mora (2011).
    """

    a: float = 1.0
    b: float = 1.0

    warm_up = False

    def __post_init__(self) -> None:
        require("a", self.a, 1, 1e9)  # the table holds no lighter prior
        require("b", self.b, 1, 1e9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        scratch = scratch_table(self.n_episodes, self.rules.n_arms)
        self.tables = scratch, gittins_table(self.rules.horizon)

    def kernel_plan(self) -> KernelPlan:
        horizon = self.rules.horizon
        if self.a == self.b == 1:
            return KernelPlan(gittins, (horizon, 1), PER_ARM, PER_EPISODE, self.tables)
        return KernelPlan(_with_prior, (horizon, self.a - 1, self.b - 1), tables=self.tables)


@compiled
def gittins(t: int, block: Block) -> None:
    """Each round after this one counts `stretch` times, which `scout` sets above 1."""
    horizon, stretch = block.numbers[0], block.numbers[1]
    score_by_gittins(1 + stretch * (horizon - t - 1), block)


@compiled
def _with_prior(t: int, block: Block) -> None:
    """The prior counts as so many earlier wins and losses."""
    left, wins, losses = block.numbers[0] - t, block.numbers[1], block.numbers[2]
    for arm in range(len(block.scores)):
        for row in range(len(block.episodes)):
            total, pulls = block.totals[arm, row] + wins, block.pulls[arm, row] + wins + losses
            block.scores[arm, row] = gittins_index(total, pulls, left, block.tables[1])[0]


class KnowledgeGradient(KernelPolicy):
    """Play as if this pull were the last to teach anything.

    index = posterior mean + later rounds * the expected rise in the best mean from one more pull
    Ryzhov, Powell and Frazier (2012), with Beta(successes + 1, failures + 1).
    """

    warm_up = False

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1 and not rules.recommends

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_knowledge_gradient, (self.rules.horizon,), per_episode=2)


@compiled
def _knowledge_gradient(t: int, block: Block) -> None:
    later, (n_arms, n_rows) = block.numbers[0] - t - 1, block.scores.shape
    means, bests, seconds = block.scores, block.per_episode[0], block.per_episode[1]
    for row in range(n_rows):
        bests[row] = seconds[row] = 0.0
    for arm in range(n_arms):
        for row in range(n_rows):
            means[arm, row] = mean = (block.totals[arm, row] + 1) / (block.pulls[arm, row] + 2)
            bests[row], seconds[row] = (
                max(bests[row], mean),
                max(seconds[row], min(bests[row], mean)),
            )
    for arm in range(n_arms):
        for row in range(n_rows):
            mean, best, step = means[arm, row], bests[row], 1 / (block.pulls[arm, row] + 3)
            if_won, if_lost = mean + (1 - mean) * step, mean - mean * step
            gain = (1 - mean) * (seconds[row] - if_lost) if mean == best else mean * (if_won - best)
            block.scores[arm, row] = mean + later * max(gain, 0.0)
