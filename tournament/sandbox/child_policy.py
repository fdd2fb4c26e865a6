"""The referee's end: a batch policy that stands for an entrant in a child process."""

import math
import pickle
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from tournament.contracts.arrays import Bools, Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.entrants.playing.players import Stage
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.entrants.reading.notebooks import in_cells
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.sandbox import protocol
from tournament.sandbox.process import Child
from tournament.sandbox.protocol import BrokenFrame, Kind, Rewards, Round, StartMessage
from tournament.sandbox.silence import explain_silence, timeout


class ChildPolicy(BatchPolicy):
    """One exchange per round for all live episodes. Believes nothing that the child says."""

    def __init__(self, message: StartMessage, scratch: Path | None) -> None:
        self._message, self._round, self._where = message, 0, ""
        self._failure: Failure | None = None
        self._rewards: list[Rewards] = []
        self._stages = Counter[Stage]()
        """How often each may still be announced, since each brings more time."""
        self.is_past_first_episode = False
        self.plain = False
        """Whether other ways of playing it exist. False until it has been imported once."""
        self.shared = message.way.shared
        try:
            self._child = Child(message.limits, message.access is not None, scratch)
        except OSError as error:
            raise MachineFault(f"its process could not be started ({error})") from None
        self.accounts = self._child.accounts

    @property
    def seconds(self) -> float:
        """The entrant's own time for its decisions."""
        return self.accounts.played

    def hand_over(self) -> None:
        """Until the child is ready no entrant's code has run, so a fault is not the entrant's."""
        try:
            self._child.own_time.waiting = True
            protocol.send(self._child.requests, Kind.START, pickle.dumps(self._message))
            protocol.receive(self._child.replies, 0)
        except BrokenFrame:
            self._child.close(grace=1)
            cause = self._child.last_words.strip().rpartition("\n")[2] or "it gave no reason"
            raise MachineFault(f"its process could not be started ({cause})") from None
        self._child.own_time.waiting = False
        self.accounts.begin(Stage.IMPORTING)

    def await_import(self) -> None:
        said = self._await({Kind.LOADED})[1]
        self.plain = self.accounts.answers_singly = any(said[:1])
        self._where = said[1:300].decode(errors="replace")

    def await_start(self) -> None:
        count = len(self._message.spec.episodes) if self.plain else 1
        self._stages = Counter({Stage.IMPORTING: count - 1, Stage.STARTING: count})
        self._await({Kind.DONE})

    def choose(self, view: BatchView) -> Ints:
        self.ask(Kind.CHOOSE, view)
        return self.answer()

    def recommend(self, view: BatchView) -> Ints:
        self.ask(Kind.RECOMMEND, view)
        return self.answer()

    def ask(self, kind: Kind, view: BatchView, rows: Bools | slice = slice(None)) -> None:
        self._view, self._round = view, view.t + (kind is Kind.CHOOSE)
        if view.t <= 1:
            begins = view.t == 0 and self._message.way.in_turn
            self._stages = Counter([Stage.IMPORTING, Stage.STARTING] * begins)
        context = None if view.context is None else np.asarray(view.context, np.float64)[rows]
        live, budget = view.episodes[rows], np.asarray(view.budget, np.float64)[rows]
        self._asked = len(live)
        self.is_past_first_episode = bool(live[0])
        self._send(kind, Round(view.t, live, budget, context, self._rewards))

    def answer(self) -> Ints:
        kind, payload = self._await({Kind.ARMS, Kind.BETS})
        n_arms = self._message.spec.rules.n_arms
        shape = (self._asked,) if kind is Kind.ARMS else (self._asked, n_arms)
        if len(payload) != 8 * math.prod(shape):
            self._explain_silence()
        return np.frombuffer(bytearray(payload), np.int64).reshape(shape)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        """They travel with the next request. The view has already changed in place."""
        view = self._view
        cells = view.episodes.searchsorted(episodes), arms
        counts = view.pulls[cells], rewards.copy(), view.totals[cells], view.means[cells]
        self._rewards.append(Rewards(episodes.copy(), arms.copy(), *counts))

    def finish(self) -> None:
        self._stages = Counter({Stage.CHECKING: 1})
        self._send(Kind.END, Round(0, np.empty(0, np.int64), np.empty(0), None, self._rewards))
        self._await({Kind.DONE})

    def completed(self, failure: Failure) -> Failure:
        """The engine, which finds illegal moves, knows no more than the move."""
        return self._failure or self._with_context(
            replace(failure, reason=failure.reason + self._where)
        )

    def close(self) -> None:
        self._child.close()

    def _fail(self, failure: Failure) -> NoReturn:
        self._failure = self._with_context(failure)
        raise MatchFailed(self._failure)

    def _with_context(self, failure: Failure) -> Failure:
        """End the process, and complete the failure with what only the referee knows."""
        child, source = self._child, self._message.source
        child.close()
        if child.disk_was_full:
            raise MachineFault("the disk for temporary files is full")
        folder = re.compile(re.escape(str(child.folder)) + r"[/\\]")
        files = source.files if isinstance(source, Submitted) else {}
        texts = failure.reason, failure.traceback, child.output
        reason, trace, output = (in_cells(folder.sub("", text), files) for text in texts)
        starting = self.accounts.stage in (Stage.IMPORTING, Stage.STARTING)
        played = self._round > starting or self.is_past_first_episode  # in turn, round 1 starts it
        return replace(failure, reason=reason, traceback=trace, output=output, saw_rewards=played)

    def _send(self, kind: Kind, news: Round) -> None:
        self._rewards, self._child.own_time.waiting = [], True
        self.accounts.begin(Stage.PLAYING)
        self.accounts.allow(self._asked)
        try:
            protocol.send(self._child.requests, kind, news.encode())
        except BrokenFrame:
            self._explain_silence()
        self._child.own_time.waiting = False

    def _await(self, expected: set[Kind]) -> tuple[Kind, bytes]:
        spec, child, clock = self._message.spec, self._child, self._child.own_time
        at_most = max(8 * spec.n_episodes * spec.rules.n_arms, protocol.MAX_FAILURE_BYTES)
        clock.waiting = True
        try:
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
        if kind in (Kind.LOADED, Kind.DONE) and self.accounts.overdrawn():  # between two ticks
            self._fail(timeout(self.accounts.stage, self._round, "", self._message.limits))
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
            self.accounts.begin(stage)

    def _explain_silence(self) -> NoReturn:
        installed = isinstance(self._message.source, Installed)
        self._fail(explain_silence(self._child, self._round, self._message.limits, installed))


STARTING_STEPS = ChildPolicy.hand_over, ChildPolicy.await_import, ChildPolicy.await_start
