"""The ways of playing a block of a plain policy.

Its score has one definition: the episodes are played in turn, each with a fresh import of its own
modules, a fresh copy of its files and its own random streams. The other ways are quicker, and
count only where sample episodes, played again alone, make the same moves.
"""

from enum import Enum, auto


class Way(Enum):
    IN_STEP = auto()
    """A round of every episode at a time, each with its own import unless that is costly."""
    IN_STEP_SHARED = auto()
    """The same on one import."""
    IN_TURN_SHARED = auto()
    """One episode after another, on one import."""
    IN_TURN = auto()
    """The definition."""
    ONE_PROCESS_EACH = auto()
    """The same for code that can be imported only once, as when it registers a colour map."""

    @property
    def in_turn(self) -> bool:
        return self not in (Way.IN_STEP, Way.IN_STEP_SHARED)

    @property
    def shared(self) -> bool:
        return self in (Way.IN_STEP_SHARED, Way.IN_TURN_SHARED)


class Restart(Exception):
    """The block is to be begun again. Neither the entrant nor the game is at fault."""


class WrongWay(Restart):
    """The entrant may not behave on this way as it does in turn."""

    def __init__(self, costly: bool = False) -> None:
        super().__init__(costly)
        self.costly = costly
        """Whether the only trouble is what the copies cost."""


def next_way(way: Way, costly: bool, shared: bool) -> Way:
    """What to try after `way` has failed. `shared` says whether it ran on one import."""
    if way.in_turn:
        return Way.IN_TURN
    if shared:
        return Way.IN_TURN_SHARED
    return Way.IN_STEP_SHARED if costly else Way.IN_TURN
