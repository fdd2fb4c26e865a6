"""A world is what the arms do and what a policy is told. It is built in layers, the game last."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from tournament.contracts.arms import Arms
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import Rules


class Luck(Protocol):
    """Secret random numbers. Each episode has its own, and they are the same for every entrant."""

    def uniform(self, *shape: int) -> Floats:
        """Fresh numbers between 0 and 1: (episodes, *shape)."""

    def normal(self, *shape: int) -> Floats:
        """Fresh standard normal numbers: (episodes, *shape)."""


class World:
    """The state of some episodes, one per row. A layer may add attributes of its own.

    A row must not depend on the others: the same episode is also played in a world by itself.
    """

    # The engine sets these four, and no layer can.
    rules: Rules
    """What the policy is told. Read-only, like `luck`, `lots` and `t`."""
    luck: Luck
    """Secret random numbers, a row for each episode: `uniform(*shape)` and `normal(*shape)`."""
    lots: Floats
    """The uniform number from which each arm's first mean is made: (episodes, arms)."""
    t: int
    """The rounds played so far."""

    # The first layer sets these, and later layers may change them.
    means: Floats
    """The expected rewards in the coming round: (episodes, arms). At first it is `base` itself."""
    base: Floats
    """The means as the scenario's keys make them: shuffled or drawn, and drifting if it says so."""
    deal: Callable[[Floats], Floats]
    """Shuffles or draws the scenario's means anew, from uniform numbers of the same shape."""
    listed_as: Ints | None = None
    """Where the scenario lists its arms, each one's place in `Arms.means`: (episodes, arms)."""
    context: Floats | None = None
    """What a policy sees before the coming round: (episodes, ...)."""
    regret_of_fixed_rewards: Floats | None = None
    """For built-in layers: the regret so far, where rewards are fixed beforehand: (episodes,)."""

    def __init__(self, rules: Rules, luck: Luck, lots: Floats) -> None:
        vars(self).update(rules=rules, luck=luck, lots=lots, t=0)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("rules", "luck", "lots", "t"):
            raise AttributeError(f"world.{name} is read-only")
        super().__setattr__(name, value)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Pulls(NamedTuple):
    """One entry for each arm played in each live episode in this round. All read-only."""

    episodes: Ints
    """Rows of the world."""
    arms: Ints
    """The arm that was played."""
    coins: Ints
    """The coins that were put on it."""
    means: Floats
    """Its true mean in this round."""
    uniform: Floats
    """Between 0 and 1. The n-th pull of an arm gets the same number, whoever pulls it and when."""


class Layer:
    """Part of a world. Subclass it as a dataclass, whose fields are keys in a scenario file.

    Every method is optional. The layers whose keys a scenario uses are called in the order in
    which they were offered, and the game after them.
    """

    def reward_kernel(self, world: World) -> tuple[Callable[..., None], Floats] | None:
        """For built-in layers: `draw_rewards` as a `compiled` function, and a table for it.

        It is given some pulls' episodes, arms and uniform numbers, the table, and their means,
        which it turns into their rewards. Whole rounds can then be played without Python.
        """
        return None

    @classmethod
    def reads_arms(cls, written: Any) -> bool:
        """Whether the key `arms`, written this way, is for this layer's field of that name."""
        return False

    def describe_arms(self) -> Arms | None:
        """Supply the arms. Their `means` are then shuffled, or drawn from `low` to `high`, as if
        the scenario had listed them."""
        return None

    def tell_policy(self, rules: Rules) -> Rules:
        """Add what a policy may know, with `dataclasses.replace`."""
        return rules

    def check(self, arms: Arms, horizon: int) -> None:
        """Raise ValueError if these arms do not suit."""

    def set_up_world(self, world: World) -> None:
        """Called once, before anything is played."""

    def before_round(self, world: World) -> None:
        """Move `world.means`, or set `world.context`."""

    def check_pulls(self, world: World, pulls: Pulls) -> None:
        """Raise InvalidMove if the pulls break a rule."""

    def draw_rewards(self, world: World, pulls: Pulls) -> Floats:
        """Turn `pulls.uniform` into rewards whose expected values are `pulls.means`.

        Only the last layer that defines this is asked.
        """
        raise NotImplementedError

    def after_pulls(self, world: World, pulls: Pulls) -> None:
        """Let the pulls change the world."""

    def seen_after(self, world: World, pulls: Pulls, due: int | Ints) -> int | Ints:
        """The round (from 1) after which a policy sees these rewards. So far it is `due`."""
        return due
