"""Tournaments for bandit policies: everything that a plugin or a script needs."""

from typing import TYPE_CHECKING, Any

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.game import Arms, Game, Metric, Outcome
from tournament.contracts.hooks import hookimpl
from tournament.contracts.policy import BatchPolicy, BatchView, IndexPolicy, Policy, Rules, View
from tournament.contracts.scenario import Scenario
from tournament.contracts.selection import best_arms

if TYPE_CHECKING:
    from tournament.api import Results, run

__all__ = [
    "Arms",
    "BatchPolicy",
    "BatchView",
    "Bools",
    "Floats",
    "Game",
    "IndexPolicy",
    "InputError",
    "Ints",
    "Metric",
    "Outcome",
    "Policy",
    "Results",
    "Rules",
    "Scenario",
    "View",
    "best_arms",
    "hookimpl",
    "run",
]


def __getattr__(name: str) -> Any:
    # Every entrant's process imports this package, and must not pay for pandas or joblib.
    if name in ("run", "Results"):
        from tournament import api

        return getattr(api, name)
    raise AttributeError(f"module 'tournament' has no attribute {name!r}")
