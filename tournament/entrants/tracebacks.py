"""Turn an entrant's exception into a failure that says what, where and how to put it right."""

import builtins
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tournament.contracts.errors import InvalidMove
from tournament.entrants.advice import OUT_OF_MEMORY, advice_for, is_out_of_memory
from tournament.entrants.interfaces import CHOOSING_METHODS
from tournament.entrants.loading.importing import ADAPTER_FILE
from tournament.provenance.locations import is_library, is_third_party
from tournament.records.failure import Failure, MatchFailed

MAX_REASON = 600
MAX_TRACEBACK = 20_000


Frames = Sequence[tuple[str, int | None]]


def own_frame(frames: Frames, installed: bool = True) -> tuple[str, int]:
    """The file's name and the line of the entrant's own code among stack frames, outermost first.

    Where the entrant may be `installed`, the outermost installed code is taken for its own.
    """
    own = [frame for frame in frames if not is_library(frame[0])]
    authors = [frame for frame in own if frame[0] != ADAPTER_FILE]
    plugins = [frame for frame in frames if installed and is_third_party(frame[0])]
    found = authors[-1:] or own[-1:] or plugins[:1]
    return next(((Path(file).name, line or 0) for file, line in found), ("", 0))


def locate(frames: Frames, installed: bool = True) -> str:
    """' (file, line n)', or nothing."""
    file, line = own_frame(frames, installed)
    return f" ({file}, line {line})" if file else ""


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
    file, line = own_frame(frames, installed)
    if memory:
        reason = f"ran out of memory {when}{where}. {OUT_OF_MEMORY}"
        return Failure("memory", reason, text, file=file, line=line)
    what = " ".join(what.split())[:MAX_REASON]
    reason = f"raised {what} {when}{where}. {advice_for(error, entry)}".strip()
    kind = next(cls for cls in type(error).__mro__ if getattr(builtins, cls.__name__, None) is cls)
    return Failure("error", reason, text, exception=kind.__name__, file=file, line=line)
