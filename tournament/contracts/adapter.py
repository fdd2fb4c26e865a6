"""The few lines that let code with any interface play."""

from typing import Any

from tournament.contracts.policy import Policy


class Adapter(Policy):
    """A policy that plays through somebody else's class or function, in that entrant's process."""

    entry: Any
    """The class or function that the run's `entry` names. It is set before start() is called."""
