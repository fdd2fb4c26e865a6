"""Algorithm 1 of Niculescu-Mizil, Multi-Armed Bandits with Betting."""

import numpy as np

from tournament import BatchPolicy, BatchView, Ints, best_arms


class BettingUCB(BatchPolicy):
    """One coin on each arm that may still be the best, and the rest on the best mean.

    bounds = mean payoff +- sqrt(2 ln(round) / pulls), infinite for an unplayed arm.
    Phase 1: one coin each on up to `coins` undominated arms, highest upper bound first.
    Phase 2: what is left on the best mean among the arms played so far, at random in round 1.
    Niculescu-Mizil, Multi-Armed Bandits with Betting, Algorithm 1.
    """

    def choose(self, view: BatchView) -> Ints:
        played = view.pulls > 0
        mean = self.rules.payoff(view.means)
        radius = np.where(
            played, np.sqrt(2 * np.log(view.t + 1) / np.maximum(view.pulls, 1)), np.inf
        )
        upper, lower = mean + radius, mean - radius
        undominated = upper > lower.max(axis=1, keepdims=True)

        order = np.lexsort((self.rng.random(upper.shape), -upper))
        bets = (undominated & (order.argsort(axis=1) < self.rules.coins)).astype(np.int64)
        leader = best_arms(np.where(played, mean, -np.inf), self.rng)
        bets[np.arange(len(bets)), leader] += self.rules.coins - bets.sum(axis=1)
        return bets
