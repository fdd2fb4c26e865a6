"""Policies that weigh what a pull may teach against the rounds left to use it."""

from tournament import Block, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.gittins_table import gittins_table, score_by_gittins
from tournament_policies.numerics.kept_terms import PER_ARM, PER_EPISODE, scratch_table
from tournament_policies.suitability import learns_in_time, unit_rewards


class Gittins(KernelPolicy):
    """Play the arm for which one would give up the highest sure reward.

    index = the finite-horizon Gittins index of Beta(successes + 1, failures + 1), from a table
    Gittins (1979); with the rounds left in place of a discount, as in Niño-Mora (2011).
    """

    warm_up = False

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and learns_in_time(rules)

    def start(self) -> None:
        scratch = scratch_table(self.n_episodes, self.rules.n_arms)
        self.tables = scratch, gittins_table(self.rules.horizon)

    def kernel_plan(self) -> KernelPlan:
        return KernelPlan(gittins, (self.rules.horizon, 1), PER_ARM, PER_EPISODE, self.tables)


@compiled
def gittins(t: int, block: Block) -> None:
    """Each round after this one counts `stretch` times, which `scout` sets above 1."""
    horizon, stretch = block.numbers[0], block.numbers[1]
    score_by_gittins(1 + stretch * (horizon - t - 1), block)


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
