"""Policies that draw an arm with exponential weights."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, Ints
from tournament_policies.parameters import require
from tournament_policies.picking import in_proportion


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Floats = weights / weights.sum(axis=1, keepdims=True)
    return chances


@dataclass
class Softmax(BatchPolicy):
    """After one pull of each arm, better means get exponentially better chances.

    chance = exp(mean / temperature), normalised
    Sutton and Barto (1998), section 2.3, on rewards in [0, 1].
    """

    temperature: float = 0.1

    def __post_init__(self) -> None:
        require("temperature", self.temperature, 1e-9)

    def choose(self, view: BatchView) -> Ints:
        if view.t < self.rules.n_arms:
            return np.full(len(view.episodes), view.t)
        return in_proportion(softmax(view.means / self.temperature), self.rng)


@dataclass
class Exp3(BatchPolicy):
    """Exponential weights on importance-weighted rewards, safe against any sequence of them.

    chance = (1 - gamma) softmax(gamma * sum of (reward / chance) / arms) + gamma / arms
    By default, gamma = min(1, sqrt(arms ln(arms) / ((e - 1) horizon))).
    Auer, Cesa-Bianchi, Freund and Schapire (2002), figure 1 and corollary 3.2.
    """

    gamma: float | None = None

    def __post_init__(self) -> None:
        if self.gamma is not None:
            require("gamma", self.gamma, 1e-9, 1)

    def start(self) -> None:
        n_arms = self.rules.n_arms
        tuned = math.sqrt(n_arms * math.log(n_arms) / ((math.e - 1) * self.rules.horizon))
        self.rate = self.gamma or min(1, tuned)
        self.gains = np.zeros((n_arms, self.n_episodes))

    def choose(self, view: BatchView) -> Ints:
        floor, gains = self.rate / self.rules.n_arms, self.gains.take(view.episodes, axis=1).T
        self.chances = (1 - self.rate) * softmax(floor * gains) + floor
        return in_proportion(self.chances, self.rng)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.gains[arms, episodes] += rewards / self.chances[np.arange(len(arms)), arms]
