"""Turn an entrant's exception into a failure that says what, where and how to put it right."""

import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tournament.adapters.advice import OUT_OF_MEMORY, advice_for, is_out_of_memory
from tournament.adapters.interfaces import CHOOSING_METHODS
from tournament.adapters.loading import ADAPTER_FILE
from tournament.contracts.errors import InvalidMove
from tournament.provenance.locations import is_library, is_third_party
from tournament.records.failure import Failure, MatchFailed

MAX_REASON = 600
MAX_TRACEBACK = 20_000


def locate(frames: Sequence[tuple[str, int | None]], installed: bool = True) -> str:
    """' (file, line n)' for the entrant's own code among stack frames, outermost first.

    Where the entrant may be `installed`, the outermost installed code is taken for its own.
    """
    own = [frame for frame in frames if not is_library(frame[0])]
    students = [frame for frame in own if frame[0] != ADAPTER_FILE]
    plugins = [frame for frame in frames if installed and is_third_party(frame[0])]
    found = students[-1:] or own[-1:] or plugins[:1]
    return "".join(f" ({Path(file).name}, line {line})" for file, line in found)


def where_it_chooses(entry: object, installed: bool = True) -> str:
    """The place to name for an invalid move, which has no traceback."""
    methods = (getattr(entry, name, None) for name in CHOOSING_METHODS)
    code = getattr(next(filter(None, methods), entry), "__code__", None)
    return locate([(code.co_filename, code.co_firstlineno)], installed) if code else ""


def failure_from(
    error: BaseException, when: str, entry: object = None, installed: bool = True
) -> Failure:
    """`when` completes the sentence, as in 'while loading'. `entry` is the class in play."""
    if isinstance(error, InvalidMove):
        error = MatchFailed(Failure("invalid", str(error)))
    if isinstance(error, MatchFailed):
        where = where_it_chooses(entry, installed) if error.failure.status == "invalid" else ""
        return replace(error.failure, reason=error.failure.reason + where)
    if memory := is_out_of_memory(error):
        traceback.clear_frames(error.__traceback__)
    report = traceback.TracebackException.from_exception(error)
    frames = [(frame.filename, frame.lineno) for frame in report.stack]
    what = f"{type(error).__name__}: {report}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
        what = f"{type(error).__name__}: {error.msg}"
    report.stack[:] = [
        frame
        for frame in report.stack
        if is_third_party(frame.filename) or not is_library(frame.filename)
    ]
    text, where = "".join(report.format())[-MAX_TRACEBACK:], locate(frames, installed)
    if memory:
        return Failure("memory", f"ran out of memory {when}{where}. {OUT_OF_MEMORY}", text)
    what = " ".join(what.split())[:MAX_REASON]
    reason = f"raised {what} {when}{where}."
    return Failure("error", f"{reason} {advice_for(error, entry)}".strip(), text)
