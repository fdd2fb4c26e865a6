"""Policies that keep a posterior for each arm."""

import math
from dataclasses import dataclass

import numpy as np

from tournament import BatchPolicy, BatchView, Floats, IndexPolicy, Ints, Rules, top_arms
from tournament_policies.numerics.lazy_bounds import QUANTILES, LazyBounds
from tournament_policies.numerics.sampling import posterior_draws
from tournament_policies.numerics.tallies import Tally
from tournament_policies.numerics.winners import count_wins
from tournament_policies.parameters import require
from tournament_policies.suitability import unit_rewards


def successes_among(rewards: Floats, rng: np.random.Generator) -> Floats:
    """A reward between 0 and 1 is a success with that probability (Agrawal and Goyal, 2012)."""
    return (rng.random(len(rewards)) < rewards).astype(np.float64)


class BayesUCB(IndexPolicy):
    """Optimism by posterior quantile.

    index = quantile 1 - 1/t of Beta(successes + 1, failures + 1)
    Kaufmann, Cappé and Garivier (2012).
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.quantiles = LazyBounds(QUANTILES, self.n_episodes, self.rules)

    def index(self, view: BatchView) -> Floats:
        return self.quantiles.scores(view, math.log(view.t))


@dataclass
class Thompson(IndexPolicy):
    """Play each arm with the probability that it is the best.

    index = a draw from Beta(successes + 1, failures + 1)
    Thompson (1933). With `warm_up` it first plays each arm once, as in the gambler paper.
    """

    warm_up: bool = False

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules)

    def start(self) -> None:
        self.successes = Tally(self.n_episodes, self.rules.n_arms)

    def index(self, view: BatchView) -> Floats:
        return posterior_draws(self.successes.of(view), view.pulls, self.rng)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.successes.add(episodes, arms, successes_among(rewards, self.rng))


class CoinThompson(BatchPolicy):
    """Each coin goes to the winner of its own draw from Beta(successes + 1, failures + 1).

    Where coins may not be stacked, they go to the highest arms of one draw, as in Komiyama, Honda
    and Nakagawa (2015). With one coin it would be `thompson`.
    """

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return unit_rewards(rules) and 1 < rules.coins <= 1000  # its time grows with the coins

    def start(self) -> None:
        self.successes = Tally(self.n_episodes, self.rules.n_arms)

    def choose(self, view: BatchView) -> Ints:
        successes, coins = self.successes.of(view), self.rules.coins
        if self.rules.plays > 1:
            return top_arms(posterior_draws(successes, view.pulls, self.rng), coins, self.rng)
        return count_wins(successes, view.pulls, coins, self.rng)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.successes.add(episodes, arms, successes_among(rewards, self.rng))


@dataclass
class GaussianThompson(IndexPolicy):
    """Thompson sampling for rewards that are not confined to [0, 1].

    index = a draw from Normal(mean, sd^2 / pulls)
    Korda, Kaufmann and Munos (2013): the flat prior, after one pull of each arm.
    """

    sd: float = 1.0

    def __post_init__(self) -> None:
        require("sd", self.sd, 0)

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        return not unit_rewards(rules)

    def index(self, view: BatchView) -> Floats:
        noise = self.rng.standard_normal(view.pulls.T.shape).T
        draws: Floats = view.means + self.sd * noise / np.sqrt(np.maximum(view.pulls, 1))
        return draws
