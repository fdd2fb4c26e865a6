"""Algorithm 1 of Niculescu-Mizil, Multi-Armed Bandits with Betting."""

import numpy as np

from tournament import BatchPolicy, BatchView, Ints, best_arms
from tournament_policies.picking import highest, with_rest_on


class BettingUCB(BatchPolicy):
    """One coin on each arm that may still be the best, and the rest on the best mean.

    bounds = mean payoff +- sqrt(2 ln(round) / pulls), infinite for an unplayed arm.
    Phase 1: one coin each on up to `coins` undominated arms, highest upper bound first.
    Phase 2: what is left on the best mean among the arms played so far, at random in round 1.
    Niculescu-Mizil, Multi-Armed Bandits with Betting, Algorithm 1.
    """

    def choose(self, view: BatchView) -> Ints:
        played, mean = view.pulls > 0, self.rules.payoff(view.means)
        radius = np.sqrt(2 * np.log(view.t + 1) / np.maximum(view.pulls, 1))
        radius[~played] = np.inf
        upper, lower = mean + radius, mean - radius
        undominated = upper > lower.max(axis=1, keepdims=True)
        explored = highest(upper, undominated, self.rules.coins, self.rng)
        leaders = best_arms(np.where(played, mean, -np.inf), self.rng)
        return with_rest_on(leaders, explored, self.rules.coins)
