"""A policy for rewards that come late."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Ints, Rules, best_arms
from tournament_policies.numerics.tallies import Tally
from tournament_policies.parameters import require
from tournament_policies.suitability import plain_bandit, unit_rewards


@dataclass
class PendingUCB(BatchPolicy):
    """Mild optimism that counts a pull when it is made, so that it does not wait on one arm.

    index = m + alpha * sqrt(m (1 - m) / (pulls made + 3))
    m = the mean of Beta(successes + 1, failures + 1), from the rewards that have arrived
    Desautels, Krause and Burdick (2014) narrow a Gaussian process in this way. The Beta form is
    ours, and has the index of `cusum-restart` once every reward is in.
    """

    alpha: float = 1.5

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        is_late = rules.delay > 0 or rules.batch > 1
        return is_late and unit_rewards(rules) and plain_bandit(rules)

    def start(self) -> None:
        self.made = Tally(self.n_episodes, self.rules.n_arms)

    def choose(self, view: BatchView) -> Ints:
        mean = (view.totals + 1) / (view.pulls + 2)
        doubt = np.sqrt(mean * (1 - mean) / (self.made.of(view) + 3))
        arms = best_arms(mean + self.alpha * doubt, self.rng)
        self.made.add(view.episodes, arms, np.ones(len(arms)))
        return arms
