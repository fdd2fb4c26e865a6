"""What a game declares, and what it is shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from tournament.contracts.arms import Arms
from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.world import Layer, World


@dataclass(frozen=True)
class Metric:
    """A number that every episode yields. A leaderboard shows its mean."""

    name: str
    """Its key in what `Game.measure` returns, and its column on a board."""
    better: Literal["higher", "lower"]
    """Which direction wins."""
    unit: str = ""
    """'rate' (each episode gives 0 or 1) and 'share' are shown as percentages."""
    curve: bool = False
    """Whether it is also plotted over time."""

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower"):
            raise ValueError(f"a metric's better must be 'higher' or 'lower', not {self.better!r}")

    @property
    def sign(self) -> int:
        """1 if higher is better, else -1."""
        return 1 if self.better == "higher" else -1


@dataclass(frozen=True)
class Outcome:
    """A block of episodes so far, one per row, read-only. Ended ones keep their last values."""

    alive: Bools
    """Whether the episode has not been ended by the game."""
    rounds: Ints
    """The rounds played."""
    budget: Floats
    """The budget after the last of them."""
    payoff: Floats
    """The money earned in all."""
    coins: Floats
    """The coins put on each arm in all: (episodes, arms)."""
    means: Floats
    """The arms' true means in the last round played: (episodes, arms)."""
    regret: Floats
    """Pseudo-regret: in each round, what the best move would be expected to yield more."""
    best_arm_share: Floats
    """The share of all coins that went on an arm that was then among the best."""
    recommended: Ints
    """The arm that the policy named at the horizon, or -1 if it has not been asked."""
    world: World
    """With whatever the game and its layers have kept on it."""
    final: bool
    """Whether play is over. Until then, only the metrics that have a curve are read."""

    @cached_property
    def gaps(self) -> Floats:
        """How far each arm's mean is below the best one's."""
        gaps: Floats = self.means.max(axis=1, keepdims=True) - self.means
        return gaps


DUEL_METRICS = (
    Metric("win_share", "higher", "share"),
    Metric("payoff", "higher"),
    Metric("margin", "higher"),
)


class Game(Layer):
    """A set of rules. Subclass it as a dataclass, whose fields are the scenario's own keys.

    A game may set `coins` (per round; default 1) and `budget` (at the start; default none),
    as fields or as plain attributes. Raise ValueError in `__post_init__` to refuse a value.
    The methods of `Layer` let it shape the world.
    """

    metrics: ClassVar[tuple[Metric, ...]]
    """The first ranks the entrants."""
    tie_breaks: ClassVar[tuple[str, ...]] = ()
    """The names of the metrics that order entrants with equal scores."""
    payoffs: ClassVar[tuple[float, float]] = (0.0, 1.0)
    """What one coin earns from a reward of 0 and from a reward of 1."""
    ruin_line: ClassVar[float] = 0.0
    """Unless `ended` says otherwise, an episode ends when its budget is at most this."""

    seats: ClassVar[int] = 1
    """With 2 it is a duel, which the higher total wins. It then needs no `metrics` or `measure`,
    and its hooks get both seats' pulls, an episode's two side by side in a random order."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.seats == 2 and "metrics" not in vars(cls):
            cls.metrics = DUEL_METRICS

    def settle(self, budget: Floats, money: Floats, t: int) -> Floats:
        """The budgets after round `t` (from 1), in which the live episodes earned `money`."""
        return budget + money

    def ended(self, budget: Floats, t: int) -> Bools:
        """Which of the live episodes end after round `t`."""
        return budget <= self.ruin_line

    def measure(self, outcome: Outcome) -> Mapping[str, Floats | Ints | Bools]:
        """Every metric's value in every episode. A game with one seat must define it.

        This one is a duel's, whose outcome has a row for each seat. It speaks for the first.
        """
        own, rival = outcome.payoff[0::2], outcome.payoff[1::2]
        is_level = np.isclose(own, rival, rtol=1e-11, atol=1e-9)  # but for the order of additions
        margin = np.where(is_level, 0.0, own - rival)
        return {"win_share": (np.sign(margin) + 1) / 2, "payoff": own, "margin": margin}

    def formulas_hold(self, arms: Arms) -> bool:
        """Whether `scale`, `ceiling` and `lai_robbins` are right for these arms, and so are asked.

        A subclass does not inherit those three, but may name them again: `scale = Parent.scale`.
        """
        return arms.steady and arms.prior == "uniform" and arms.rewards in ("bernoulli", "beta")

    def scale(self, arms: Arms, horizon: int) -> tuple[float, float]:
        """The first metric's expected value under uniform play, and under the best possible.

        Without this, both are measured: by uniform play and by an oracle, on the same episodes.
        """
        raise NotImplementedError

    def ceiling(self, arms: Arms, horizon: int) -> float | None:
        """A bound on the first metric's mean that no honest policy can beat, if one is known."""
        return None

    def lai_robbins(self, arms: Arms) -> float | None:
        """The C for which a good policy's first metric grows at least as C ln t, if known."""
        return None
