"""The two ways in which things go wrong: the user's input, or a policy's move."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


class InvalidMove(Exception):
    """A move that the rules do not allow. The message completes a sentence about the policy."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not known, and offer the nearest name or else the choices."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"unknown {kind} '{name}'. Did you mean '{nearest[0]}'?"
    if not choices:
        return f"unknown {kind} '{name}'. There are none to choose from."
    more = ", ..." if len(choices) > 30 else "."
    return f"unknown {kind} '{name}'. Choose from: {', '.join(choices[:30])}{more}"
