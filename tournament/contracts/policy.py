"""What a policy is told, and the three forms that it can take."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.errors import InvalidMove
from tournament.contracts.selection import best_arms, top_arms

Reward = TypeVar("Reward", float, Floats)


@dataclass(frozen=True)
class Rules:
    """Everything that a policy may know before the first round."""

    game: str
    """The game's name."""
    n_arms: int
    """Arms are counted from 0."""
    horizon: int
    """The most rounds that an episode can have."""
    coins: int = 1
    """How many coins a move stakes."""
    budget: float = np.inf
    """The starting budget; infinite where ruin is impossible."""
    payoffs: tuple[float, float] = (0.0, 1.0)
    """What one coin earns from a reward of 0 and from a reward of 1."""
    reward_range: tuple[float, float] = (0.0, 1.0)
    """No reward lies outside it. Either end may be infinite."""
    delay: int = 0
    """A reward is seen this many rounds later than usual."""
    batch: int = 1
    """Rewards are seen only after every so many rounds."""
    plays: int = 1
    """If more than 1, a move is one coin each on this many arms, and `coins` is the same number."""
    features: int = 0
    """If not 0, the context holds a vector of this length for each arm or, with labelled data,
    one that all arms share."""
    recommends: bool = False
    """Whether the policy is asked to recommend an arm at the horizon."""
    extra: dict[str, Any] = field(default_factory=dict, hash=False)
    """Whatever else a game from a plugin makes public."""
    seats: int = 1
    """2 in a duel, where another policy plays the same arms."""

    def payoff(self, reward: Reward) -> Reward:
        """The money that one coin earns from a reward."""
        low, high = self.payoffs
        return reward if (low, high) == (0, 1) else (high - low) * reward + low


class View(NamedTuple):
    """One episode so far. The arrays are read-only and have one entry per arm."""

    t: int
    """The rounds completed."""
    budget: float
    """The budget now; infinite where ruin is impossible."""
    pulls: Ints
    """How many of each arm's rewards have arrived."""
    totals: Floats
    """The sum of those rewards."""
    means: Floats
    """Their mean, or 0 for an arm that has given none."""
    context: Floats | None = None
    """What the game shows before this round, if anything."""
    rival_arm: int | None = None
    """In a duel, the other seat's last arm, or -1 at first."""


class BatchView(NamedTuple):
    """The live episodes of a block, one per row. The arrays are read-only and change in place."""

    t: int
    """The rounds completed."""
    episodes: Ints
    """Each row's number in the block."""
    budget: Floats
    """Each episode's budget now."""
    pulls: Ints
    """How many rewards have arrived: (episodes, arms)."""
    totals: Floats
    """The sum of those rewards: (episodes, arms)."""
    means: Floats
    """Their mean, or 0 without any: (episodes, arms)."""
    context: Floats | None = None
    """What the game shows before this round, if anything. Its first axis is the episode."""
    rival_arm: Ints | None = None
    """In a duel, the other seat's last arm, or -1 at first."""


class Policy(ABC):
    """Plays one episode. The constructor takes tuning parameters only, all with defaults."""

    rules: Rules
    """Set before `start` is called."""
    rng: np.random.Generator
    """This episode's own random numbers, which repeat under one seed."""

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
    """Set before `start` is called."""
    rng: np.random.Generator
    """This block's own random numbers, which repeat under one seed."""
    n_episodes: int
    """How many episodes the block begins with."""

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
        """Called with the rewards of one round when they arrive: one entry for each arm played.

        Where rewards are held back, there may be no call after a round, or several, oldest first.
        """

    def recommend(self, view: BatchView) -> ArrayLike:
        """Name an arm for each row at the horizon, in games that ask. By default the best mean."""
        return best_arms(_means_if_seen(view), self.rng)

    def _for_compiled_loop(self, view: BatchView) -> Any:
        """The `Kernels` with which the engine may play on from this view, if there are any."""
        return None


def _means_if_seen(view: View | BatchView) -> Floats:
    return np.where(view.pulls > 0, view.means, -np.inf)


class IndexPolicy(BatchPolicy):
    """Plays the arms in turn until each has given a reward, and then those with the top index."""

    warm_up = True
    """Set it to False for an index that can score an arm which has given no reward."""
    __opening = True

    @abstractmethod
    def index(self, view: BatchView) -> Floats:
        """Score every arm in every live episode: an (episodes, arms) array."""

    def choose(self, view: BatchView) -> Ints:
        if self.warm_up and (self.__opening or not view.t):
            waiting = (view.pulls == 0).any(axis=1)
            self.__opening = bool(waiting.any())
            if self.__opening:
                return self.__open(view, waiting)
        return self._choose_by_index(view)

    def _choose_by_index(self, view: BatchView) -> Ints:
        return self.__top(view, self.__scores(view))

    def __open(self, view: BatchView, waiting: Bools) -> Ints:
        n_arms, plays = self.rules.n_arms, self.rules.plays
        if plays == 1 and waiting.all():
            return np.full(len(waiting), view.t % n_arms)
        in_turn = -((np.arange(n_arms) - view.t * plays) % n_arms)
        with np.errstate(all="ignore"):  # the waiting rows divide by no pulls
            scores = np.zeros(1) if waiting.all() else self.__scores(view)
        return self.__top(view, np.where(waiting[:, None], in_turn, scores))

    def __scores(self, view: BatchView) -> Floats:
        scores = np.asarray(self.index(view))
        if scores.shape != view.pulls.shape:
            reason = (
                f"index() returned shape {scores.shape} in round {view.t + 1}. "
                f"Return one score per episode and arm: shape {view.pulls.shape}."
            )
            raise InvalidMove(reason)
        return scores

    def __top(self, view: BatchView, scores: Floats) -> Ints:
        try:
            plays = self.rules.plays
            return best_arms(scores, self.rng) if plays == 1 else top_arms(scores, plays, self.rng)
        except ValueError as error:
            reason = f"index() in round {view.t + 1}: {error}."
            raise InvalidMove(reason) from None
