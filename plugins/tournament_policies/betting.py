"""Algorithm 1 of Niculescu-Mizil, Multi-Armed Bandits with Betting."""

import math

from tournament import Block, Ints, KernelPlan, KernelPolicy, Rules, compiled
from tournament_policies.numerics.picking import spread
from tournament_policies.suitability import learns_in_time


class BettingUCB(KernelPolicy):
    """One coin on each arm that may still be the best, and the rest on the best mean.

    bounds = mean payoff +- sqrt(2 ln(round) / pulls), infinite for an unplayed arm.
    Phase 1: one coin each on up to `coins` undominated arms, highest upper bound first.
    Phase 2: what is left on the best mean among the arms played so far, at random in round 1.
    Niculescu-Mizil, Multi-Armed Bandits with Betting, Algorithm 1.
    """

    warm_up = False

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1 and learns_in_time(rules)

    def kernel_plan(self) -> KernelPlan:
        split = self._bets if self.rules.coins > 1 else None
        return KernelPlan(_upper_bounds, self.rules.payoffs, per_arm=1, per_episode=1, split=split)

    def _bets(self, block: Block) -> Ints:
        return spread(block.scores.T, block.per_arm[0].T, self.rules.coins, self.rng)


@compiled
def _upper_bounds(t: int, block: Block) -> None:
    """They are -inf below `floor`, the best lower bound. It also notes each arm's mean payoff."""
    low, high, (n_arms, n_rows) = block.numbers[0], block.numbers[1], block.scores.shape
    upper, payoffs, floor = block.scores, block.per_arm[0], block.per_episode[0]
    for row in range(n_rows):
        floor[row] = -math.inf
    for arm in range(n_arms):
        for row in range(n_rows):
            n, mean = block.pulls[arm, row], (high - low) * block.means[arm, row] + low
            radius = math.sqrt(2 * math.log(t + 1) / n) if n else math.inf
            payoffs[arm, row], upper[arm, row] = mean if n else -math.inf, mean + radius
            floor[row] = max(floor[row], mean - radius)
    for arm in range(n_arms):
        for row in range(n_rows):
            upper[arm, row] = upper[arm, row] if upper[arm, row] > floor[row] else -math.inf
