"""Compile what a confined submission borrows from us, since it could not keep the result itself."""

import importlib
import re
from dataclasses import replace
from functools import cache

import numpy as np

from tournament.contracts.policy import BatchPolicy, BatchView, Rules
from tournament.contracts.selection import best_arms, top_arms
from tournament.records.entrant import Submitted


def precompile(source: Submitted, rules: Rules, packages: tuple[str, ...]) -> None:
    """Goes by the names in its code. Whatever that misses, the child compiles for itself."""
    code = b"\n".join(text for name, text in source.files.items() if name.endswith(".py"))
    if re.search(rb"IndexPolicy|FormulaPolicy|best_arms|top_arms", code):
        _pick_arms()
    for package in (package for package in packages if package.encode() in code):
        _pick_arms()
        for name, cls in importlib.import_module(package).tournament_policies().items():
            named = cls.__name__.encode() in code or f'"{name}"'.encode() in code.replace(
                b"'", b'"'
            )
            if named and cls.accepts(rules):
                _play_a_round(cls, replace(rules, horizon=max(rules.horizon, 2)))


@cache
def _pick_arms() -> None:
    ties, rng = np.zeros((2, 2)), np.random.default_rng(0)
    best_arms(ties, rng)
    top_arms(ties, 1, rng)


@cache
def _play_a_round(cls: type[BatchPolicy], rules: Rules) -> None:
    """With arrays of the kinds that a child's policy is shown."""
    policy = cls()
    policy.rules, policy.rng, policy.n_episodes = rules, np.random.default_rng(0), 2
    policy.start()
    episodes, budget, rewards = np.arange(2), np.full(2, float(rules.budget)), np.ones(2)
    pulls, arms = np.ones((rules.n_arms, 2), np.int64).T, np.zeros(2, np.int64)
    means, context = pulls / 2, np.zeros((2, rules.n_arms, rules.features))
    for array in (episodes, budget, rewards, pulls, arms, means):
        array.setflags(write=False)
    policy.choose(BatchView(rules.horizon - 1, episodes, budget, pulls, means, means, context))
    if not rules.features:
        policy.update(episodes, arms, rewards)
