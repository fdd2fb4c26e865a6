"""What a game declares, and what it is shown."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from tournament.contracts.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Metric:
    """A number that every episode yields. A leaderboard shows its mean."""

    name: str
    better: Literal["higher", "lower"]
    unit: str = ""
    """'rate' (each episode gives 0 or 1) and 'share' are shown as percentages."""
    curve: bool = False
    """Whether it is also plotted over time."""

    @property
    def sign(self) -> int:
        return 1 if self.better == "higher" else -1


@dataclass(frozen=True)
class Arms:
    """The arms of a scenario: fixed `means`, or means drawn uniformly from `low` to `high`."""

    count: int
    low: float
    high: float
    means: tuple[float, ...] | None = None
    concentration: float | None = None
    """Rewards are Beta with this sum of parameters; None for Bernoulli."""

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


@dataclass(frozen=True)
class Outcome:
    """A block of episodes so far, one per row. Ended episodes keep their last values."""

    alive: Bools
    rounds: Ints
    budget: Floats
    payoff: Floats
    """The money earned in all."""
    coins: Floats
    """The coins put on each arm in all: (episodes, arms)."""
    means: Floats
    """The arms' true means: (episodes, arms)."""

    @cached_property
    def gaps(self) -> Floats:
        """How far each arm's mean is below the best one's."""
        gaps: Floats = self.means.max(axis=1, keepdims=True) - self.means
        return gaps

    @property
    def regret(self) -> Floats:
        """Pseudo-regret: the sum of coins times gap."""
        regret: Floats = (self.coins * self.gaps).cumsum(axis=1)[:, -1]
        return regret

    @property
    def best_arm_share(self) -> Floats:
        """The share of all coins that went on a best arm."""
        share: Floats = (self.coins * (self.gaps == 0)).sum(axis=1) / self.coins.sum(axis=1)
        return share


class Game(ABC):
    """A set of rules. Subclass it as a dataclass, whose fields are the scenario's own keys.

    A game may set `coins` (per round; default 1) and `budget` (at the start; default none),
    as fields or as plain attributes. Raise ValueError in `__post_init__` to refuse a value.
    """

    metrics: ClassVar[tuple[Metric, ...]]
    """The first ranks the entrants."""
    tie_breaks: ClassVar[tuple[str, ...]] = ()
    payoffs: ClassVar[tuple[float, float]] = (0.0, 1.0)
    """What one coin earns from a reward of 0 and from a reward of 1."""

    def check(self, arms: Arms, horizon: int) -> None:  # noqa: B027
        """Raise ValueError if the game cannot be played with these arms."""

    def settle(self, budget: Floats, money: Floats, t: int) -> Floats:
        """The budgets after round `t` (from 1), in which the live episodes earned `money`."""
        return budget + money

    def ended(self, budget: Floats, t: int) -> Bools:
        """Which of the live episodes end after round `t`."""
        return budget <= 0

    @abstractmethod
    def measure(self, outcome: Outcome) -> Mapping[str, Floats | Ints | Bools]:
        """Every metric's value in every episode."""

    @abstractmethod
    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        """The first metric's expected value under uniform play, and under the best possible."""

    def ceiling(self, arms: Arms, horizon: int) -> float | None:
        """A bound on the first metric's mean that no honest policy can beat, if one is known."""
        return None
