"""Checks of a policy or a game, for a plugin's own test suite."""

from pathlib import Path
from typing import Any

from tournament.catalog.policies import PolicyChoice
from tournament.catalog.settings import load_settings
from tournament.contracts.game import Game
from tournament.workflows.check import trials
from tournament.workflows.check_game import game_faults

__all__ = ["check_game", "check_policy"]


def check_policy(policy: PolicyChoice | Path, *, trust: bool = False) -> None:
    """Play a class, an installed policy's name or a path briefly in every game.

    Raises AssertionError with what is wrong, where, and how to fix it.
    """
    __tracebackhide__ = True
    faults = [
        f"On {trial.scenario.name}, {trial.entrant.name} {failure.reason}\n{failure.traceback}"
        for trial in trials(policy, load_settings(config=False, trust=trust))
        if (failure := trial.failure) and not failure.skipped
    ]
    if faults:
        raise AssertionError("\n".join(faults).strip())


def check_game(game: type[Game] | str, /, **keys: Any) -> None:
    """Play a game class, or an installed game's name, briefly with these scenario keys.

    Raises AssertionError with what is wrong, and how to fix it.
    """
    __tracebackhide__ = True
    if faults := game_faults(game, keys):
        raise AssertionError("\n".join(faults))
