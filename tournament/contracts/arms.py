"""What is known of a scenario's arms before any episode is drawn."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Arms:
    """Fixed `means`, or means that are drawn for each episode from between `low` and `high`."""

    count: int
    """How many arms there are."""
    low: float
    """No arm starts with a lower mean."""
    high: float
    """No arm starts with a higher mean."""
    means: tuple[float, ...] | None = None
    """The means as listed, or None if they are drawn."""
    concentration: float | None = None
    """The scenario's key of that name, if it has one."""
    prior: str = "uniform"
    """How the means are drawn, unless they are fixed: "uniform", "beta" or "normal"."""
    rewards: str = "bernoulli"
    """The scenario's key of that name, or "values" where an arm draws from values of its own, or
    "listed" where each round's are fixed beforehand."""
    steady: bool = True
    """Whether an episode's means are those described here, from its first round to its last."""
    reward_range: tuple[float, float] = (0.0, 1.0)
    """No reward lies outside it."""
    divergences: tuple[float, ...] | None = None
    """For each of `means`, the KL divergence from its rewards to the best arm's, if known."""
    names: tuple[str, ...] | None = None
    """For each of `means`, if the arms have names."""
    features: int = 0
    """If not 0, the arms come with a context: one vector of this length, which they all share."""

    @property
    def average(self) -> float:
        """The expected mean of an arm picked at random."""
        return (self.low + self.high) / 2 if self.means is None else float(np.mean(self.means))

    @property
    def best(self) -> float:
        """The expected mean of the best arm."""
        if self.means is None:
            return self.high - (self.high - self.low) / (self.count + 1)
        return self.high
