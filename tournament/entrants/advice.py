"""What to do about an entrant's exception."""

import errno
import inspect
import re
import sys
import traceback
from pathlib import Path
from typing import Any

from tournament.contracts.game import Game
from tournament.contracts.policy import BatchPolicy, Policy
from tournament.entrants.loading.importing import ADAPTER_FILE

MAIN_GUARD = "put it under `if __name__ == '__main__':`"
OUT_OF_MEMORY = "Keep less in memory, or ask for a higher memory_mb under [limits]."
OUTSIDE_RANDOMNESS = (
    "takes randomness from outside, such as the clock or os.urandom, so its score changes from run "
    "to run. Use self.rng, np.random or a generator made without a seed."
)
# Compiled libraries have no exception type for this, so their words are all there is to go by.
MEMORY_WORDS = re.compile(
    r"out of memory|can(no|')t allocate|bad_alloc|failed to map segment|allocation.* failed"
    r"|can't start new thread|RESOURCE_EXHAUSTED",
    re.I,
)
_BY_TYPE: dict[type[BaseException], str] = {
    SystemExit: f"Do not exit. If that is script code, {MAIN_GUARD}.",
    EOFError: "The data that it reads is empty or cut short. Save that file again.",
    PermissionError: (
        "A submission can use only its own files: no others, no network and no new processes."
    ),
    FileNotFoundError: (
        "Hand that file in, in one folder or zip with the policy, and give a relative path to it."
    ),
    ModuleNotFoundError: "Hand the module in beside the policy, or have its package installed.",
    IndentationError: "Fix the indentation on that line.",
    SyntaxError: "Fix the syntax on that line.",
}
_WITHOUT_SMPYBANDITS = (
    "SMPyBandits cannot be imported here. Remove that import and the base class, and write "
    "__init__(self, nbArms) and getReward(self, arm, reward) yourself, so that they keep the "
    "counts that you use, such as self.pulls."
)


def is_out_of_memory(error: BaseException) -> bool:
    from_library = isinstance(error, RuntimeError | ImportError | OSError)
    return (
        isinstance(error, MemoryError)
        or getattr(error, "errno", None) == errno.ENOMEM
        or (from_library and bool(MEMORY_WORDS.search(str(error))))
    )


def advice_for(error: BaseException, entry: Any) -> str:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = {str(frame.f_globals.get("__name__")).partition(".")[0] for frame in frames}
    if isinstance(error, ImportError) and "SMPyBandits" in {*packages, error.name}:
        return _WITHOUT_SMPYBANDITS
    if isinstance(error, ModuleNotFoundError) and frames[-1].f_code.co_filename == ADAPTER_FILE:
        return "An adapter is one file: copy that module's code into it, or install its package."
    if isinstance(error, EOFError) and "reading a line" in str(error):  # the words of input()
        return "There is no keyboard in a match, so do not call input()."
    module = getattr(getattr(error, "obj", None), "__name__", None) or getattr(error, "name", None)
    if module in sys.stdlib_module_names and Path(sys.path[0], f"{module}.py").exists():
        return f"Rename your file {module}.py, since one of Python's own modules has that name."
    if isinstance(error, TypeError) and packages <= {"tournament"} and isinstance(entry, type):
        return _about_the_class(entry)
    if isinstance(error, AttributeError) and error.name in ("rules", "rng"):
        return f"self.{error.name} is set after __init__, so move that code to start()."
    if isinstance(error, ValueError) and "read-only" in str(error):  # numpy has no type for it
        if isinstance(entry, Game):
            return "What a game is handed is read-only, so change a copy."
        return "The view is read-only; change a copy, such as view.means.copy()."
    for kind, advice in _BY_TYPE.items():
        if isinstance(error, kind):
            return advice
    if entry is None:
        return f"Fix that line or, if it is only there to try the policy, {MAIN_GUARD}."
    return "Fix the fault on that line."


def _about_the_class(cls: type) -> str:
    """For a call of ours that the class did not take."""
    if missing := sorted(getattr(cls, "__abstractmethods__", ())):
        return f"Define {missing[0]}(), and check its spelling."
    required = [p for p in inspect.signature(cls).parameters.values() if p.default is p.empty]
    if not issubclass(cls, Policy | BatchPolicy):
        return (
            "Give each further parameter a default value: the constructor gets only the number of "
            "arms and the horizon, and the methods only an arm and its reward."
        )
    if any(p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in required):
        return "Give every constructor parameter a default; in start(), read sizes from self.rules."
    return "The methods are start(self), choose(self, view) and update(self, arm, reward)."
