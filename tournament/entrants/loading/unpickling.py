"""Stop a copy of a class that was passed to `run()` from unpickling the user's own classes.

pickle finds a class by its name, and so finds the user's and not the copy's. The copy would meet
two Enums of one name that are not equal, and would share that class's state with other episodes.
"""

import functools
import pickle
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from tournament.entrants.loading.in_memory import is_uncopied
from tournament.records.failure import Failure, MatchFailed

_SOUGHT: ContextVar[list[str] | None] = ContextVar("sought", default=None)


def _hear(event: str, arguments: Any) -> None:
    if event == "pickle.find_class" and (sought := _SOUGHT.get()) is not None:
        module, name = arguments
        if is_uncopied(module):
            sought.append(name)
            raise pickle.UnpicklingError(name)


@functools.cache
def _listen() -> None:
    sys.addaudithook(_hear)


def guarded(action: Callable[..., Any], *arguments: Any) -> Any:
    """It fails even if the policy catches the error and plays on."""
    _listen()
    token = _SOUGHT.set(sought := list[str]())
    try:
        return action(*arguments)
    finally:
        _SOUGHT.reset(token)
        if sought:
            reason = (
                f"unpickled your own {sought[0]} during play, but a class passed to run() plays on "
                "a copy of your code. Load the pickle into a global or an attribute before the "
                "run, or pass the policy as a file."
            )
            raise MatchFailed(Failure("error", reason))
