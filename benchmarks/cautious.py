"""A plain policy that does very little, so that the sandbox's cost shows."""

from tournament import Policy


class Cautious(Policy):
    def choose(self, view):
        if view.budget > 20 and self.rng.random() < 0.05:
            return self.rng.integers(self.rules.n_arms)
        return (2 * view.totals - view.pulls).argmax()
