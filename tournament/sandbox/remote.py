"""The referee's end: a batch policy that stands for an entrant in a child process."""

import pickle
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TypeVar

import numpy as np

from tournament.adapters.players import Stage
from tournament.adapters.ways import Way, WrongWay
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.provenance.notebooks import in_cells
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.sandbox import protocol
from tournament.sandbox.process import Child
from tournament.sandbox.protocol import BrokenFrame, Kind, Rewards, Round, StartMessage
from tournament.sandbox.silence import explain_silence, timeout

Result = TypeVar("Result")


class ChildPolicy(BatchPolicy):
    """One exchange per round for all live episodes. Believes nothing that the child says."""

    def __init__(self, message: StartMessage, scratch: Path | None) -> None:
        self._message, self._round, self._where, self._failed = message, 0, "", False
        self._rewards: list[Rewards] = []
        self._stages = Counter[Stage]()
        """How often each may still be announced, since each brings more time."""
        self.plain = False
        """Whether other ways of playing it exist. False until it has been imported once."""
        self.shared = message.way.shared
        try:
            self._child = Child(message.limits, message.access is not None, scratch)
        except OSError as error:
            raise MachineFault(f"its process could not be started ({error})") from None
        self._accounts = self._child.accounts

    @property
    def seconds(self) -> float:
        """The entrant's own time for its decisions."""
        return self._accounts.played

    def start(self) -> None:
        self._hand_over()
        self._accounts.begin(Stage.IMPORTING)
        said = self._await({Kind.LOADED})[1]
        self.plain = self._accounts.answers_singly = any(said[:1])
        self._where = said[1:300].decode(errors="replace")
        count = self._message.spec.n_episodes if self.plain else 1
        self._stages = Counter({Stage.IMPORTING: count - 1, Stage.STARTING: count})
        self._await({Kind.DONE})

    def choose(self, view: BatchView) -> Ints:
        self._round = view.t + 1
        return self._ask(Kind.CHOOSE, view, {Kind.ARMS, Kind.BETS})

    def recommend(self, view: BatchView) -> Ints:
        return self._ask(Kind.RECOMMEND, view, {Kind.ARMS})

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        """They travel with the next request. The view has already changed in place."""
        view = self._view
        cells = view.episodes.searchsorted(episodes), arms
        counts = view.pulls[cells], rewards.copy(), view.totals[cells], view.means[cells]
        self._rewards.append(Rewards(episodes.copy(), arms.copy(), *counts))

    def played_by(self, play: Callable[[BatchPolicy, bool], Result]) -> Result:
        try:
            result = play(self, self._message.way.in_turn)
        except MatchFailed as failed:
            if self._failed:
                raise
            illegal = failed.failure  # found by the engine, which knows no more than the move
            self._fail(replace(illegal, reason=illegal.reason + self._where))
        self._finish()
        return result

    def _finish(self) -> None:
        self._stages = Counter({Stage.CHECKING: 1})
        nobody = Round(self._round, np.empty(0, np.int64), np.empty(0), None, self._rewards)
        self._request(Kind.END, nobody, len(self._view.episodes), {Kind.DONE})

    def close(self) -> None:
        self._child.close()

    def _fail(self, failure: Failure) -> NoReturn:
        """End the process, and complete the failure with what only the referee knows."""
        child, source = self._child, self._message.source
        child.close()
        self._failed = True
        if child.disk_was_full:
            raise MachineFault("the disk for temporary files is full")
        folder = re.compile(re.escape(str(child.folder)) + r"[/\\]")
        files = source.files if isinstance(source, Submitted) else {}
        texts = failure.reason, failure.traceback, child.output
        reason, trace, output = (in_cells(folder.sub("", text), files) for text in texts)
        played = self._round > 0
        raise MatchFailed(
            Failure(failure.status, reason, trace, output, failure.repeatable, played)
        )

    def _hand_over(self) -> None:
        """Until the child is ready no entrant's code has run, so a fault is not the entrant's."""
        try:
            self._child.own_time.waiting = True
            protocol.send(self._child.requests, Kind.START, pickle.dumps(self._message))
            protocol.receive(self._child.replies, 0)
        except BrokenFrame:
            self._child.close(grace=1)
            cause = self._child.last_words.strip().rpartition("\n")[2] or "it gave no reason"
            raise MachineFault(f"its process could not be started ({cause})") from None

    def _ask(self, kind: Kind, view: BatchView, expected: set[Kind]) -> Ints:
        self._view, (rows, n_arms) = view, view.pulls.shape
        if view.t <= 1:
            begins = view.t == 0 and self._message.way.in_turn
            self._stages = Counter([Stage.IMPORTING, Stage.STARTING] * begins)
        context = None if view.context is None else np.asarray(view.context, np.float64)
        budget = np.asarray(view.budget, np.float64)
        news = Round(view.t, view.episodes, budget, context, self._rewards)
        kind, payload = self._request(kind, news, rows, expected)
        if len(payload) != 8 * rows * (1 if kind is Kind.ARMS else n_arms):
            self._explain_silence()
        moves = np.frombuffer(bytearray(payload), np.int64)
        return moves if kind is Kind.ARMS else moves.reshape(rows, n_arms)

    def _request(
        self, kind: Kind, news: Round, decisions: int, expected: set[Kind]
    ) -> tuple[Kind, bytes]:
        self._rewards = []
        self._accounts.begin(Stage.PLAYING)
        self._accounts.allow(decisions)
        return self._await(expected, (kind, news.encode()))

    def _await(
        self, expected: set[Kind], request: tuple[Kind, bytes] | None = None
    ) -> tuple[Kind, bytes]:
        spec, child, clock = self._message.spec, self._child, self._child.own_time
        at_most = max(8 * spec.n_episodes * spec.rules.n_arms, protocol.MAX_FAILURE_BYTES)
        clock.waiting = True
        try:
            if request:
                protocol.send(child.requests, *request)
            while True:
                kind, payload = protocol.receive(child.replies, at_most)
                clock.frames += 1
                if kind is not Kind.STAGE:
                    break
                self._change_stage(payload)
            clock.waiting = False
            if kind is Kind.FAILED:
                self._fail(protocol.decode_failure(payload))
        except BrokenFrame:
            self._explain_silence()
        if kind is Kind.WRONG_WAY and self.plain and self._message.way is not Way.IN_TURN:
            raise WrongWay(costly=any(payload))
        if kind not in expected:
            self._explain_silence()
        if kind in (Kind.LOADED, Kind.DONE) and self._accounts.overdrawn():  # between two ticks
            self._fail(timeout(self._accounts.stage, self._round, "", self._message.limits))
        return kind, payload

    def _change_stage(self, payload: bytes) -> None:
        if len(payload) != 2 or payload[0] not in list(Stage):
            raise BrokenFrame
        stage, self.shared = Stage(payload[0]), bool(payload[1])
        if stage not in (Stage.BUSY, Stage.PLAYING):
            if self._stages[stage] <= 0:
                raise BrokenFrame
            self._stages[stage] -= 1
        if stage is not Stage.BUSY:
            self._accounts.begin(stage)

    def _explain_silence(self) -> NoReturn:
        installed = isinstance(self._message.source, Installed)
        self._fail(explain_silence(self._child, self._round, self._message.limits, installed))
