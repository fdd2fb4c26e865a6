"""What a policy is told, and the three forms that it can take."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InvalidMove
from tournament.contracts.selection import best_arms

Reward = TypeVar("Reward", float, Floats)


@dataclass(frozen=True)
class Rules:
    """Everything that a policy may know before the first round."""

    game: str
    n_arms: int
    horizon: int
    coins: int = 1
    budget: float = np.inf
    """The starting budget; infinite where ruin is impossible."""
    payoffs: tuple[float, float] = (0.0, 1.0)
    """What one coin earns from a reward of 0 and from a reward of 1."""

    def payoff(self, reward: Reward) -> Reward:
        """The money that one coin earns from a reward in [0, 1]."""
        low, high = self.payoffs
        return reward if (low, high) == (0, 1) else (high - low) * reward + low


class View(NamedTuple):
    """One episode so far. The arrays are read-only and have one entry per arm."""

    t: int
    budget: float
    pulls: Ints
    totals: Floats
    means: Floats
    context: Floats | None = None
    """What the game shows before this round, if anything."""


View._make = classmethod(lambda cls, row: cls(*row))  # type: ignore[method-assign, assignment]


class BatchView(NamedTuple):
    """The live episodes of a block, one per row. The arrays are read-only and change in place."""

    t: int
    episodes: Ints
    budget: Floats
    pulls: Ints
    totals: Floats
    means: Floats
    context: Floats | None = None
    """What the game shows before this round, if anything. Its first axis is the episode."""


class Policy(ABC):
    """Plays one episode. The constructor takes tuning parameters only, all with defaults."""

    rules: Rules
    rng: np.random.Generator

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        """Whether the policy is made for these rules. If not, it skips the scenario."""
        return True

    def start(self) -> None:  # noqa: B027
        """Called before the first round, once `rules` and `rng` are set."""

    @abstractmethod
    def choose(self, view: View) -> ArrayLike:
        """Return an arm, or a vector of coins per arm that sums to `rules.coins`."""

    def update(self, arm: int, reward: float) -> None:  # noqa: B027
        """Called once for each reward, when it arrives."""

    def recommend(self, view: View) -> ArrayLike:
        """Name an arm at the horizon, in games that ask for one. By default the best mean."""
        means = _means_if_seen(view)
        return int(self.rng.choice(np.flatnonzero(means == means.max())))


class BatchPolicy(ABC):
    """Plays a block of `n_episodes` episodes in step."""

    rules: Rules
    rng: np.random.Generator
    n_episodes: int

    @classmethod
    def accepts(cls, rules: Rules) -> bool:
        """Whether the policy is made for these rules. If not, it skips the scenario."""
        return True

    def start(self) -> None:  # noqa: B027
        """Called before the first round, once `rules`, `rng` and `n_episodes` are set."""

    @abstractmethod
    def choose(self, view: BatchView) -> ArrayLike:
        """Return one arm, or one vector of coins per arm, for each row of the view."""

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:  # noqa: B027
        """Called after each round, with one entry for each reward that has arrived."""

    def recommend(self, view: BatchView) -> ArrayLike:
        """Name an arm for each row at the horizon, in games that ask. By default the best mean."""
        return best_arms(_means_if_seen(view), self.rng)


def _means_if_seen(view: View | BatchView) -> Floats:
    return np.where(view.pulls > 0, view.means, -np.inf)


class IndexPolicy(BatchPolicy):
    """Plays each arm once, and then the arm with the highest index."""

    @abstractmethod
    def index(self, view: BatchView) -> Floats:
        """Score every arm in every live episode: an (episodes, arms) array."""

    def choose(self, view: BatchView) -> Ints:
        if view.t < self.rules.n_arms:
            return np.full(len(view.episodes), view.t)
        scores = np.asarray(self.index(view))
        if scores.shape != view.pulls.shape:
            reason = (
                f"index() returned shape {scores.shape} in round {view.t + 1}. "
                f"Return one score per episode and arm: shape {view.pulls.shape}."
            )
            raise InvalidMove(reason)
        try:
            return best_arms(scores, self.rng)
        except ValueError as error:
            reason = f"index() in round {view.t + 1}: {error}."
            raise InvalidMove(reason) from None
