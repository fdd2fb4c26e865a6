"""What plugin authors see. `tournament` itself offers every name that is listed here."""

from tournament.contracts.adapter import Adapter
from tournament.contracts.arms import Arms
from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.errors import InputError, InvalidMove
from tournament.contracts.fast_forms.formulas import FormulaPolicy, formula
from tournament.contracts.fast_forms.kernel_policy import Block, KernelPlan, KernelPolicy
from tournament.contracts.game import Game, Metric, Outcome
from tournament.contracts.hooks import hookimpl
from tournament.contracts.kernels import compiled
from tournament.contracts.policy import BatchPolicy, BatchView, IndexPolicy, Policy, Rules, View
from tournament.contracts.scenario import Scenario
from tournament.contracts.selection import best_arms, top_arms
from tournament.contracts.splitmix import random_word
from tournament.contracts.table import Table
from tournament.contracts.world import Layer, Pulls, World

__all__ = [
    "Adapter",
    "Arms",
    "BatchPolicy",
    "BatchView",
    "Block",
    "Bools",
    "Floats",
    "FormulaPolicy",
    "Game",
    "IndexPolicy",
    "InputError",
    "Ints",
    "InvalidMove",
    "KernelPlan",
    "KernelPolicy",
    "Layer",
    "Metric",
    "Outcome",
    "Policy",
    "Pulls",
    "Rules",
    "Scenario",
    "Table",
    "View",
    "World",
    "best_arms",
    "compiled",
    "formula",
    "hookimpl",
    "random_word",
    "top_arms",
]
