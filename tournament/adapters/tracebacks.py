"""Turn an entrant's exception into a failure that says what, where and how to put it right."""

import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tournament.contracts.errors import InvalidMove
from tournament.provenance.locations import is_library, is_third_party
from tournament.records.failure import Failure, MatchFailed

MAX_REASON = 600
MAX_TRACEBACK = 20_000

# Tried in order against the exception's last line.
_ADVICE = {
    "MemoryError": "Keep less per episode: up to 1,000 episodes share one process.",
    "SystemExit": "Do not exit; put script code under `if __name__ == '__main__':`.",
    "EOFError": "There is no keyboard in a match, so do not call input().",
    "PermissionError": (
        "A submission can use only its own files: no others, no network and no new processes."
    ),
    "ModuleNotFoundError": "Hand the module in beside the policy, or have its package installed.",
    "SyntaxError": "Fix the syntax on that line.",
    "IndentationError": "Fix the indentation on that line.",
    "TabError": "Fix the indentation on that line.",
    "read-only": "The view is read-only; change a copy, such as view.means.copy().",
    "abstract method": "Define that method, and check its spelling.",
    "__init__() missing": "Give every constructor parameter a default; read sizes from self.rules.",
    "attribute 'rules'": "self.rules is set after __init__, so move that code to start().",
    "attribute 'rng'": "self.rng is set after __init__, so move that code to start().",
}


def locate(frames: Sequence[tuple[str, int | None]]) -> str:
    """' (file, line n)' for the entrant's own code among stack frames, outermost first."""
    frames = [(file, line) for file, line in frames if file != "<string>"]
    own = [frame for frame in frames if not is_library(frame[0])][-1:]
    installed = [frame for frame in frames if is_third_party(frame[0])][:1]
    return "".join(f" ({Path(file).name}, line {line})" for file, line in own or installed)


def failure_from(error: BaseException, when: str, policy: object = None) -> Failure:
    """`when` completes the sentence, as in 'while loading'. `policy` is the class in play."""
    if isinstance(error, InvalidMove):
        error = MatchFailed(Failure("invalid", str(error)))
    if isinstance(error, MatchFailed):
        if error.failure.status != "invalid":
            return error.failure
        method = getattr(policy, "index", None) or _chooser(policy)
        code = getattr(method, "__code__", None)
        where = locate([(code.co_filename, code.co_firstlineno)]) if code else ""
        return replace(error.failure, reason=error.failure.reason + where)
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)
    report = traceback.TracebackException.from_exception(error)
    frames = [(frame.filename, frame.lineno) for frame in report.stack]
    what = f"{type(error).__name__}: {report}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    advice = next((f" {text}" for sign, text in _ADVICE.items() if sign in what), "")
    report.stack[:] = [
        frame
        for frame in report.stack
        if is_third_party(frame.filename) or not is_library(frame.filename)
    ]
    text = "".join(report.format())[-MAX_TRACEBACK:]
    if isinstance(error, MemoryError):
        reason = f"ran out of memory {when}{locate(frames)}. {_ADVICE['MemoryError']}"
        return Failure("memory", reason, text)
    what = " ".join(what.split())[:MAX_REASON]
    return Failure("error", f"raised {what} {when}{locate(frames)}.{advice}", text)


def _chooser(policy: object) -> object:
    methods = (getattr(policy, name, None) for name in ("choose", "give_pull", "choice"))
    return next(filter(None, methods), None)
