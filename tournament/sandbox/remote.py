"""The referee's end: a batch policy that stands for an entrant in a child process."""

import pickle
import re
import signal
import time
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from tournament.adapters.moves import batch_moves
from tournament.adapters.tracebacks import locate
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.records.entrant import Submitted
from tournament.records.failure import Failure, MatchFailed
from tournament.sandbox import protocol
from tournament.sandbox.confinement import SCRATCH_BYTES
from tournament.sandbox.process import SCRATCH_ENTRIES, Child
from tournament.sandbox.protocol import BrokenFrame, Kind, Round, StartMessage

RESERVE_SECONDS = 5.0
"""Time that an entrant may borrow for a slow round. Unused time refills it, but no further."""
_DECISIONS_PER_START = 10
_STACK_LINE = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)


class ChildPolicy(BatchPolicy):
    """One exchange per round for the whole block. Believes nothing that the child says."""

    def __init__(self, message: StartMessage, scratch: Path | None) -> None:
        self._message, self._limits = message, message.limits
        self._when, self._t, self._reserve = "while loading", 0, RESERVE_SECONDS
        self._pulls = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        files = message.source.files if isinstance(message.source, Submitted) else {}
        self._child = Child(files, message.limits, message.access is not None, scratch)

    def start(self) -> None:
        self._hand_over()
        n_episodes, load_seconds = self._message.spec.n_episodes, self._limits.load_seconds
        per_episode = _DECISIONS_PER_START * self._limits.decision_ms / 1000
        # The first import has the load limit; later imports and each start share one more.
        self._exchange(load_seconds, {Kind.IMPORTED})
        self._reserve = load_seconds
        steps = {Kind.IMPORTED, Kind.STARTED, Kind.DONE}
        for _ in range(2 * n_episodes):
            kind = self._timed(per_episode, load_seconds, steps)[0]
            if kind is Kind.DONE:
                self._reserve = RESERVE_SECONDS
                return
            if kind is Kind.STARTED:
                self._when = "while starting"
        self._fail(Failure("error", "never finished starting."))

    def choose(self, view: BatchView) -> Ints:
        self._when, self._t = f"in round {view.t + 1}", view.t + 1
        rows, n_arms = view.pulls.shape
        news = Round(view.t, view.episodes, np.asarray(view.budget, np.float64), *self._pulls)
        request = Kind.ROUND, news.encode()
        allowance = rows * self._limits.decision_ms / 1000
        kind, payload = self._timed(allowance, RESERVE_SECONDS, {Kind.ARMS, Kind.BETS}, request)
        shape = (rows,) if kind is Kind.ARMS else (rows, n_arms)
        if len(payload) != 8 * rows * (1 if kind is Kind.ARMS else n_arms):
            self._explain_silence()
        try:
            moves = np.frombuffer(payload, np.int64).reshape(shape)
            return batch_moves(moves, rows, self._message.spec.rules, view.t)
        except MatchFailed as failed:  # the child checks first, so it has been tampered with
            self._fail(failed.failure)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self._pulls = episodes, arms, rewards  # they travel with the next request

    def finish(self) -> None:
        news = Round(self._t, np.empty(0, np.int64), np.empty(0), *self._pulls)
        allowance = len(news.arms) * self._limits.decision_ms / 1000
        self._timed(allowance, RESERVE_SECONDS, {Kind.DONE}, (Kind.END, news.encode()))

    def close(self) -> None:
        self._child.close()

    def _hand_over(self) -> None:
        """Until the child is ready no entrant's code has run, so a fault is not the entrant's."""
        message = self._message
        if isinstance(message.source, Submitted):
            message = replace(message, source=replace(message.source, files={}))
        try:
            protocol.send(self._child.requests, Kind.START, pickle.dumps(message))
            protocol.receive(self._child.replies, 0)
        except BrokenFrame:
            self._child.close(grace=1)
            cause = self._child.last_words.strip().rpartition("\n")[2] or "it gave no reason"
            raise InputError(f"a process for an entrant could not be started: {cause}") from None

    def _timed(
        self,
        allowance: float,
        full_reserve: float,
        expected: set[Kind],
        request: tuple[Kind, bytes] | None = None,
    ) -> tuple[Kind, bytes]:
        began = time.monotonic()
        reply = self._exchange(allowance + self._reserve, expected, request)
        spent = time.monotonic() - began
        self._reserve = min(self._reserve + allowance - spent, full_reserve)
        if self._reserve < 0:  # the watchdog looks only now and then
            self._fail(self._timeout(""))
        return reply

    def _exchange(
        self, seconds: float, expected: set[Kind], request: tuple[Kind, bytes] | None = None
    ) -> tuple[Kind, bytes]:
        spec, child = self._message.spec, self._child
        at_most = max(8 * spec.n_episodes * spec.rules.n_arms, protocol.MAX_FAILURE_BYTES)
        child.deadline = time.monotonic() + seconds
        try:
            if request:
                protocol.send(child.requests, *request)
            kind, payload = protocol.receive(child.replies, at_most)
            if kind is Kind.FAILED:
                self._fail(protocol.decode_failure(payload))
        except BrokenFrame:
            self._explain_silence()
        child.deadline = float("inf")
        if kind not in expected:
            self._explain_silence()
        return kind, payload

    def _explain_silence(self) -> NoReturn:
        code, stopped_for = self._child.close(grace=1), self._child.stopped_for
        stack = self._child.last_words.rpartition("Current thread")[2]
        where = locate([(file, int(line)) for file, line in _STACK_LINE.findall(stack)][::-1])
        at = self._when + where
        if stopped_for == "time":
            self._fail(self._timeout(where))
        if stopped_for == "memory":
            self._fail(Failure("memory", f"used more than {self._limits.memory_mb} MB {at}."))
        if stopped_for == "scratch":
            reason = f"wrote more than {SCRATCH_BYTES >> 20} MB or {SCRATCH_ENTRIES:,} files {at}."
            self._fail(Failure("memory", reason))
        if code is None:
            reason = f"wrote to the referee's channel {at}. Use only files that you opened."
            self._fail(Failure("error", reason))
        if code >= 0:
            reason = f"ended its process with exit code {code} {at}. Return a move instead."
            self._fail(Failure("error", reason))
        name = signal.strsignal(-code) or f"signal {-code}"
        # SIGKILL comes from outside, as when the whole machine is short of memory.
        self._fail(Failure("error", f"crashed ({name}) {at}.", repeatable=code != -9))

    def _timeout(self, where: str) -> Failure:
        if self._t:
            limit = f"{self._limits.decision_ms:g} ms per decision"
            advice = "Look for an endless loop or a wait"
        else:
            limit = f"{self._limits.load_seconds:g} s"
            advice = "Put script code under `if __name__ == '__main__':`"
        reason = f"ran out of time {self._when}{where}; the limit is {limit}. {advice}."
        return Failure("timeout", reason, repeatable=False)

    def _fail(self, failure: Failure) -> NoReturn:
        self._child.close()
        folder = re.compile(re.escape(str(self._child.folder)) + r"[/\\]")
        texts = failure.reason, failure.traceback, self._child.output
        reason, trace, output = (folder.sub("", text) for text in texts)
        raise MatchFailed(
            Failure(failure.status, reason, trace, output, failure.repeatable, self._t > 0)
        )
