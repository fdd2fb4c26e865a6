"""For duels on arms that wear out with every pull, as in `santa`. Both rules are our own."""

from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules, best_arms
from tournament_policies.parameters import require


class _Wear:
    """What is left of each arm, and the evidence on its first mean: (episodes, arms) each."""

    def __init__(self, policy: BatchPolicy) -> None:
        shape = policy.n_episodes, policy.rules.n_arms
        self.rows, self._decay = np.arange(policy.n_episodes), policy.rules.extra["decay"]
        self.left, self.wins, self.exposure = (
            np.full(shape, x, order="F") for x in (1.0, 1.0, 2.0)
        )

    def note_own(self, arms: Ints, rewards: Floats) -> None:
        self.wins[self.rows, arms] += rewards
        self.exposure[self.rows, arms] += self.left[self.rows, arms]
        self.wear(arms)

    def wear(self, arms: Ints) -> None:
        self.left[self.rows, arms] *= self._decay

    def index(self, alpha: float) -> Floats:
        first_mean = self.wins / self.exposure
        scores: Floats = self.left * (first_mean + np.sqrt(alpha * first_mean / self.exposure))
        return scores


def _wears_out(rules: Rules) -> bool:
    one_arm_at_once = (rules.plays, rules.delay, rules.batch) == (1, 0, 1)
    return rules.seats == 2 and "decay" in rules.extra and one_arm_at_once


@dataclass
class DecayUCB(BatchPolicy):
    """An upper bound on each arm's first mean, times what both players' pulls have left of it.

    left = decay ** (pulls by both)
    exposure = 2 + the sum of `left` at its own pulls
    m = (1 + wins) / exposure
    index = left * (m + sqrt(alpha * m / exposure))
    """

    alpha: float = 1.0

    accepts = staticmethod(_wears_out)

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)

    def start(self) -> None:
        self._arms = _Wear(self)

    def choose(self, view: BatchView) -> Ints:
        if view.t and view.rival_arm is not None:
            self._arms.wear(view.rival_arm)
        return best_arms(self._arms.index(self.alpha), self.rng)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self._arms.note_own(arms, rewards)


@dataclass
class RivalReader(BatchPolicy):
    """`decay-ucb`, which takes the rival to pick arms in proportion to what they now pay.

    Each of the rival's moves adds `trust` to that arm's wins, and trust * left / sum(m * left) to
    every arm's exposure.
    """

    alpha: float = 1.0
    trust: float = 0.15

    accepts = staticmethod(_wears_out)

    def __post_init__(self) -> None:
        require("alpha", self.alpha, 0)
        require("trust", self.trust, 0)

    def start(self) -> None:
        self._arms = _Wear(self)

    def choose(self, view: BatchView) -> Ints:
        arms = self._arms
        if view.t and view.rival_arm is not None:
            arms.wins[arms.rows, view.rival_arm] += self.trust
            worth = (arms.wins / arms.exposure * arms.left).sum(axis=1, keepdims=True)
            arms.exposure += self.trust * arms.left / np.maximum(worth, 1e-300)
            arms.wear(view.rival_arm)
        return best_arms(arms.index(self.alpha), self.rng)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self._arms.note_own(arms, rewards)
