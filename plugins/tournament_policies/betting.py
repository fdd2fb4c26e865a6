"""Algorithm 1 of Niculescu-Mizil, Multi-Armed Bandits with Betting."""

import math

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules, compiled
from tournament_policies.numerics.picking import spread


@compiled
def bounds(
    means: Floats,
    pulls: Ints,
    log_t: float,
    low: float,
    high: float,
    payoffs: Floats,
    upper: Floats,
    floor: Floats,
) -> None:
    """Each arm's mean payoff and upper bound, which is -inf below `floor`, the best lower bound."""
    for arm in range(len(means)):
        for row in range(len(floor)):
            n, mean = pulls[arm, row], (high - low) * means[arm, row] + low
            radius = math.sqrt(2 * log_t / n) if n else math.inf
            payoffs[arm, row], upper[arm, row] = mean if n else -math.inf, mean + radius
            floor[row] = max(floor[row], mean - radius)
    for arm in range(len(means)):
        for row in range(len(floor)):
            upper[arm, row] = upper[arm, row] if upper[arm, row] > floor[row] else -math.inf


class BettingUCB(BatchPolicy):
    """One coin on each arm that may still be the best, and the rest on the best mean.

    bounds = mean payoff +- sqrt(2 ln(round) / pulls), infinite for an unplayed arm.
    Phase 1: one coin each on up to `coins` undominated arms, highest upper bound first.
    Phase 2: what is left on the best mean among the arms played so far, at random in round 1.
    Niculescu-Mizil, Multi-Armed Bandits with Betting, Algorithm 1.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1

    def choose(self, view: BatchView) -> Ints:
        means, pulls, log_t = view.means.T, view.pulls.T, math.log(view.t + 1)
        payoffs, upper = np.empty(means.shape), np.empty(means.shape)
        floor = np.full(len(view.episodes), -math.inf)
        bounds(means, pulls, log_t, *self.rules.payoffs, payoffs, upper, floor)
        return spread(upper.T, payoffs.T, self.rules.coins, self.rng)
