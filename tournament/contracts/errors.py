"""The two ways in which things go wrong: the user's input, or an entrant."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

FailedStatus = Literal["error", "invalid", "timeout", "memory"]


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Failure:
    """Why a match has no score. Only `status` may be published."""

    status: FailedStatus
    reason: str
    traceback: str = ""
    output: str = ""
    repeatable: bool = True
    """False where the machine may be to blame, so that the next run tries again."""
    saw_rewards: bool = False
    """Whether play had begun, so that its words could give a hidden scenario away."""


class MatchFailed(Exception):
    """Ends one match, and nothing else."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not known, and offer the nearest name or else the choices."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"unknown {kind} '{name}'. Did you mean '{nearest[0]}'?"
    if not choices:
        return f"unknown {kind} '{name}'. There are none to choose from."
    more = ", ..." if len(choices) > 30 else "."
    return f"unknown {kind} '{name}'. Choose from: {', '.join(choices[:30])}{more}"
