"""What plugin authors see. `tournament` itself offers every name that is listed here."""

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.game import Arms, Game, Metric, Outcome
from tournament.contracts.hooks import hookimpl
from tournament.contracts.kernels import compiled
from tournament.contracts.policy import BatchPolicy, BatchView, IndexPolicy, Policy, Rules, View
from tournament.contracts.scenario import Scenario
from tournament.contracts.selection import best_arms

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
    "Rules",
    "Scenario",
    "View",
    "best_arms",
    "compiled",
    "hookimpl",
]
