"""`tournament check`, for a policy's own test suite."""

from pathlib import Path

from tournament.catalog.policies import PolicyChoice
from tournament.catalog.settings import load_settings
from tournament.workflows.check import trials

__all__ = ["check_policy"]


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
