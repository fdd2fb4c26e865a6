"""What others than the organiser may learn from a run that has private scenarios."""

import builtins
from dataclasses import replace
from pathlib import PurePosixPath

from tournament.entrants.reading.notebooks import in_cells
from tournament.records.entrant import Source, Submitted
from tournament.records.failure import Failure
from tournament.records.results import RunData

_WHAT_HAPPENED = {
    "error": "failed",
    "invalid": "made an invalid move",
    "timeout": "ran out of time",
    "memory": "ran out of memory",
    "skipped": "gave up",
}
_EXCEPTIONS = frozenset(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
)


def with_private_words_withheld(run: RunData) -> RunData:
    """The run as an entrant may be told of it."""
    private = {summary.name for summary in run.scenarios if summary.private}
    sources = {entrant.name: entrant.source for entrant in run.entrants if not entrant.unlisted}
    withheld = {
        (scenario, name): without_its_words(match, sources[name])
        for (scenario, name), match in run.matches.items()
        if scenario in private and isinstance(match, Failure) and name in sources
    }
    return replace(run, matches=run.matches | withheld)


def without_its_words(failure: Failure, source: Source) -> Failure:
    """After its first reward, whatever an entrant makes up could describe the scenario.

    So every word here was fixed before play: ours, Python's, or the name of a file handed in.
    """
    if not failure.saw_rewards:
        return failure
    known = failure.status == "error" and failure.exception in _EXCEPTIONS
    what = f"raised {failure.exception}" if known else _WHAT_HAPPENED[failure.status]
    reason = f"{what} during play{_place(failure, source)}. Only the organiser sees the details."
    return Failure(failure.status, reason, repeatable=failure.repeatable)


def _place(failure: Failure, source: Source) -> str:
    files = source.files if isinstance(source, Submitted) else {}
    named = (text for path, text in files.items() if PurePosixPath(path).name == failure.file)
    if not any(1 <= failure.line <= len(text.splitlines()) for text in named):
        return ""
    return in_cells(f" ({failure.file}, line {failure.line})", files)
