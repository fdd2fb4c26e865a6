"""The ways of playing a block, quickest first.

An entrant's score has one definition: each episode is played alone, from the state after the
entrant's import, with its files as handed in and with random streams of its own.
"""

from enum import Enum, auto


class Way(Enum):
    IN_STEP = auto()
    """A round of every episode at a time, each on an import of its own."""
    IN_TURN = auto()
    """One episode after another. An import serves again only if nothing in it has changed."""
    ALONE = auto()
    """A new process for each episode, so that not even the libraries are shared."""


class WrongWay(Exception):
    """In step, the episodes would share files, or their imports would cost too much."""
