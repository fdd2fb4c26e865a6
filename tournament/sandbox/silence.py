"""Work out why an entrant's process has stopped answering."""

import re
import signal
from dataclasses import replace

from tournament.entrants.advice import MAIN_GUARD, MEMORY_WORDS, OUT_OF_MEMORY
from tournament.entrants.playing.players import Stage
from tournament.entrants.tracebacks import locate, own_frame
from tournament.records.failure import Failure, MachineFault
from tournament.records.limits import Limits
from tournament.sandbox.confinement import SCRATCH_BYTES
from tournament.sandbox.process import SCRATCH_ENTRIES, Child

_STACK_LINE = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_ESCAPE = re.compile(r"\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})")
"""How that stack spells what is not ASCII. Any other backslash is part of a Windows path."""
_FROM_OUTSIDE = ("SIGHUP", "SIGKILL", "SIGTERM")
_WINDOWS_CRASHES = 0xC0000000  # where its exit codes for them begin


class Killed(MachineFault):
    def __init__(self, name: str, when: str) -> None:
        super().__init__(f"its process was killed ({name}) {when}")
        self.failure = Failure(
            "error", f"killed its own process ({name}) {when}.", repeatable=False
        )
        """For an unconfined entrant with which this happens at the same place every time."""


def explain_silence(child: Child, round_number: int, limits: Limits, installed: bool) -> Failure:
    """Ends the process. Raises MachineFault if somebody else has."""
    code = child.close(grace=1)
    report = _ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)), child.crash_report)
    stack = [(file, int(line)) for file, line in _STACK_LINE.findall(report)]
    file, line = own_frame(stack[::-1], installed)
    failure = _cause(child, code, round_number, locate(stack[::-1], installed), limits)
    return replace(failure, file=file, line=line)


def _cause(
    child: Child, code: int | None, round_number: int, where: str, limits: Limits
) -> Failure:
    stage = child.accounts.stage
    at = stage.when(round_number) + where
    if child.stopped_for == "time":
        return timeout(stage, round_number, where, limits)
    if child.stopped_for == "memory" or (code and MEMORY_WORDS.search(child.last_words[-500:])):
        return Failure("memory", f"ran out of memory ({limits.memory_mb} MB) {at}. {OUT_OF_MEMORY}")
    if child.stopped_for == "scratch":
        most = f"{SCRATCH_BYTES >> 20} MB or {SCRATCH_ENTRIES:,} files"
        return Failure("memory", f"wrote more than {most} {at}. Write less, or nothing.")
    if code is None:
        reason = f"wrote to the referee's channel {at}. Use only files that you opened."
        return Failure("error", reason)
    if 0 <= code < _WINDOWS_CRASHES:
        reason = f"ended its process with exit code {code} {at}. Return a move instead."
        return Failure("error", reason)
    name = f"code 0x{code:X}" if code > 0 else signal.strsignal(-code) or f"signal {-code}"
    if any(-code == getattr(signal, each, None) for each in _FROM_OUTSIDE):
        raise Killed(name, at)
    return Failure(
        "error", f"crashed ({name}) {at}. Look at the compiled code that it calls there."
    )


def timeout(stage: Stage, round_number: int, where: str, limits: Limits) -> Failure:
    limit = f"{limits.load_seconds:g} s"
    if stage is Stage.IMPORTING:
        advice = f"If that is script code, {MAIN_GUARD}"
    elif stage is Stage.STARTING:
        advice = "Do work that is the same in every episode once, at the top of the file"
    else:
        limit = f"{limits.decision_ms:g} ms per decision"
        advice = "Look for an endless loop or a wait, or make it faster"
    when = stage.when(round_number)
    reason = f"ran out of time {when}{where}; the limit is {limit}. {advice}."
    return Failure("timeout", reason, repeatable=False)
