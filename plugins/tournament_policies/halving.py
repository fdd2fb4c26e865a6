"""A policy for naming the best arm."""

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules, best_arms, top_arms


class SequentialHalving(BatchPolicy):
    """Play the remaining arms in turn, and drop the worse half after each phase.

    The horizon is cut into log2(arms) equal phases, rounded up.
    Karnin, Koren and Somekh (2013). An arm is judged on all its rewards, not only that phase's.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.recommends and rules.plays == 1

    def start(self) -> None:
        self.remaining: Ints = np.tile(np.arange(self.rules.n_arms), (self.n_episodes, 1))
        self.phase, self.n_phases = 0, (self.rules.n_arms - 1).bit_length()

    def choose(self, view: BatchView) -> Ints:
        while self.phase < view.t * self.n_phases // self.rules.horizon:
            half = -(-self.remaining.shape[1] // 2)
            kept = top_arms(self._means(view), half, self.rng) > 0
            better = self.remaining[view.episodes][kept].reshape(-1, half)
            self.remaining, self.phase = self.remaining[:, :half], self.phase + 1
            self.remaining[view.episodes] = better
        return self.remaining[:, view.t % len(self.remaining.T)].take(view.episodes)

    def recommend(self, view: BatchView) -> Ints:
        return self.remaining[view.episodes, best_arms(self._means(view), self.rng)]

    def _means(self, view: BatchView) -> Floats:
        means = np.where(view.pulls > 0, view.means, -np.inf)
        return np.take_along_axis(means, self.remaining[view.episodes], axis=1)
