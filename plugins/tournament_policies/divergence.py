"""Policies that weigh evidence by the Kullback-Leibler divergence."""

import math
from dataclasses import dataclass

from tournament import Block, Floats, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics import lazy_bounds
from tournament_policies.numerics.elementary import log
from tournament_policies.numerics.kept_terms import PER_ARM, PER_EPISODE, keeper_of, scratch_table
from tournament_policies.numerics.picking import highest
from tournament_policies.parameters import require
from tournament_policies.suitability import learns_in_time, unit_rewards


@dataclass
class KLUCB(KernelPolicy):
    """Optimism with the tightest bound for rewards in [0, 1].

    index = the largest q with pulls * kl(mean, q) <= ln(t) + c * ln(ln(t))
    Garivier and Cappé (2011), who prove their bound for c = 3 and advise c = 0.
    The second term counts as 0 while it is negative.
    """

    c: float = 0.0

    def __post_init__(self) -> None:
        require("c", self.c, 0, 100)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        self.memo = lazy_bounds.new_memo()

    def kernel_plan(self) -> KernelPlan:
        return lazy_bounds.plan(_kl_ucb, self.rules, self.memo, self.c)


@compiled
def _kl_ucb(t: int, block: Block) -> None:
    c, levels = block.numbers[0], block.per_episode[lazy_bounds.LEVEL]
    for row in range(len(levels)):
        levels[row] = math.log(t) + c * math.log(max(math.log(t), 1.0))
    lazy_bounds.score_by_kl_bounds(block)


class IMED(KernelPolicy):
    """Play the arm with the least evidence against its being the best.

    index = -(pulls * kl(mean, best mean) + ln(pulls))
    Honda and Takemura (2015), with the Bernoulli divergence.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1 and learns_in_time(rules)

    def start(self) -> None:
        self.tables = [scratch_table(self.n_episodes, self.rules.n_arms)]

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(_imed, (), PER_ARM, PER_EPISODE + 2, self.tables)


@keeper_of
@compiled
def _keep_own_fits(total: float, pulls: float, _: float, __: Floats) -> tuple[float, float]:
    mean = total / pulls
    return total * log(mean) + (pulls - total) * log(1 - mean), log(pulls)


@compiled
def _imed(t: int, block: Block) -> None:
    """pulls * kl(mean, best) is how much better an arm's rewards fit its mean than the best."""
    _keep_own_fits(block, 1.0)
    own_fit, log_pulls, (n_arms, n_rows) = block.per_arm[0], block.per_arm[1], block.scores.shape
    log_win, log_loss = block.per_episode[-2], block.per_episode[-1]
    highest(block.means, log_win)
    for row in range(n_rows):
        log_win[row], log_loss[row] = log(log_win[row]), log(1 - log_win[row])
    for arm in range(n_arms):
        for row in range(n_rows):
            total, pulls = block.totals[arm, row], block.pulls[arm, row]
            best_fit = total * log_win[row] + (pulls - total) * log_loss[row]
            block.scores[arm, row] = -(own_fit[arm, row] - best_fit + log_pulls[arm, row])
