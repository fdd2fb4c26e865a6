"""Policies that draw an arm with exponential weights."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints, Rules
from tournament_policies.numerics.picking import softmax_draws
from tournament_policies.numerics.tallies import Tally
from tournament_policies.parameters import require
from tournament_policies.suitability import all_seen_after, unit_rewards


@dataclass
class Softmax(BatchPolicy):
    """After one pull of each arm, better means get exponentially better chances.

    chance = exp(mean / temperature), normalised
    Sutton and Barto (1998), section 2.3, on rewards in [0, 1].
    """

    temperature: float = 0.1

    def __post_init__(self) -> None:
        require("temperature", self.temperature, 1e-9)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return rules.plays == 1

    def choose(self, view: BatchView) -> Ints:
        if view.t < all_seen_after(self.rules.n_arms, self.rules):
            return np.full(len(view.episodes), view.t % self.rules.n_arms)
        return softmax_draws(view.means, 1 / self.temperature, 0.0, self.rng)[0]


@dataclass
class Exp3(BatchPolicy):
    """Exponential weights on importance-weighted rewards, safe against any sequence of them.

    chance = (1 - gamma) softmax(gamma * sum of (reward / chance) / arms) + gamma / arms
    By default, gamma = min(1, sqrt(arms ln(arms) / ((e - 1) horizon))).
    Auer, Cesa-Bianchi, Freund and Schapire (2002), figure 1 and corollary 3.2. A delayed
    reward is weighed by the chance that its arm has when it arrives.
    """

    gamma: float | None = None

    def __post_init__(self) -> None:
        if self.gamma is not None:
            require("gamma", self.gamma, 1e-9, 1)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and rules.plays == 1

    def start(self) -> None:
        n_arms = self.rules.n_arms
        tuned = math.sqrt(n_arms * math.log(n_arms) / ((math.e - 1) * self.rules.horizon))
        self.rate = self.gamma or min(1, tuned)
        self.gains = Tally(self.n_episodes, n_arms)

    def choose(self, view: BatchView) -> Ints:
        scale = self.rate / self.rules.n_arms
        arms, self.chances = softmax_draws(self.gains.of(view), scale, self.rate, self.rng)
        self.live = view.episodes
        return arms

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        rows = episodes if len(self.live) == self.n_episodes else self.live.searchsorted(episodes)
        self.gains.add(episodes, arms, rewards / self.chances.T.take(arms * len(self.live) + rows))
