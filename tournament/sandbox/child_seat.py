"""The referee's end: a batch policy that stands for an entrant in a child process."""

import os
import pickle
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchView
from tournament.entrants.playing.players import Stage
from tournament.entrants.playing.seat import Costs, Seat
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.entrants.reading.notebooks import in_cells
from tournament.provenance.imports import imported_names
from tournament.records.entrant import Installed, Submitted
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.sandbox import protocol
from tournament.sandbox.precompiling import precompile
from tournament.sandbox.process import Child
from tournament.sandbox.protocol import ARM, BrokenFrame, Feedback, Kind, Round, StartMessage
from tournament.sandbox.silence import Killed, explain_silence, timeout

_INT64, _PLAYING = np.dtype(np.int64), Stage.PLAYING
_MOVES = {Kind.ARMS, Kind.BETS}
_BETWEEN_EPISODES = [*[Stage.IMPORTING] * 3, Stage.RENEWING, Stage.STARTING]
"""Comparing the last import's state, a new import and noting its state each count as an import."""


class ChildSeat(Seat):
    """One exchange per round for all live episodes. Believes nothing that the child says."""

    def __init__(self, message: StartMessage, scratch: Path | None) -> None:
        self._message, self._round, self._where = message, 0, ""
        self._failure: Failure | None = None
        self._rewards: list[Feedback] = []
        self._stages = Counter[Stage]()
        """How often each may still be announced, since each brings more time."""
        self._saw_rewards = False
        spec = message.spec
        self._at_most = max(8 * len(spec.episodes) * spec.rules.n_arms, protocol.MAX_FAILURE_BYTES)
        try:
            self._child = Child(
                message.limits, message.access is not None, scratch, _plots(message)
            )
        except OSError as error:
            raise MachineFault(f"its process could not be started ({error})") from None
        self.accounts = self._child.accounts

    def continue_from(self, earlier: "ChildSeat") -> None:
        self.accounts.continue_from(earlier.accounts)
        self._saw_rewards = True

    def start(self) -> None:
        self._hand_over()
        said = self._await({Kind.LOADED})[1]
        self.singly = self.accounts.answers_singly = any(said[:1])
        self._where = said[2:300].decode(errors="replace")
        if access := self._message.access:
            precompile(sum(said[1:2]), self._message.spec.rules, access)
        count = len(self._message.spec.episodes) if self.singly else 1
        self._stages = Counter({Stage.IMPORTING: (count + 1) * self.singly, Stage.STARTING: count})
        asks_for_turns = any(self._await({Kind.DONE})[1])
        self.in_turn = self.singly and (asks_for_turns or self._message.spec.way is not Way.IN_STEP)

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
        self._child.own_time.waiting = False
        self._child.note_ready()

    def choose(self, view: BatchView) -> Ints:
        if view.t <= 1:
            begins = self.in_turn and not view.t
            self._stages, self.begun = Counter(_BETWEEN_EPISODES * begins), self.begun + begins
            if self.in_turn:  # between episodes, the system may find them a quieter core
                self._child.share_core(not begins)
        self._round = view.t + 1
        is_bare = view.context is None and view.rival_arm is None
        if self.in_turn and view.t and is_bare and self._has_one_reward():
            ((_, arm, reward),), self._rewards = self._rewards, []
            self._send(Kind.STEP, ARM.pack(view.t) + view.budget.tobytes() + arm + reward, 1)
            return self._moves(view)
        return self._ask(Kind.CHOOSE, view)

    def recommend(self, view: BatchView) -> Ints:
        self._round = view.t
        return self._ask(Kind.RECOMMEND, view)

    def _ask(self, kind: int, view: BatchView) -> Ints:
        shown = view.episodes, view.budget, view.context, view.rival_arm
        news, self._rewards = Round(view.t, *shown, self._rewards), []
        self._send(kind, news.encode(), len(view.episodes))
        return self._moves(view)

    def _has_one_reward(self) -> bool:
        return len(self._rewards) == 1 and len(self._rewards[0][1]) == ARM.size

    def _moves(self, view: BatchView) -> Ints:
        kind, payload = self._await(_MOVES)
        moves = np.frombuffer(bytearray(payload), _INT64, len(payload) // 8)
        n_rows, n_arms = view.pulls.shape
        if len(payload) != 8 * n_rows * (1 if kind == Kind.ARMS else n_arms):
            self._explain_silence()
        return moves if kind == Kind.ARMS else moves.reshape(n_rows, n_arms)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        """They travel with the next request."""
        self._rewards.append((episodes.tobytes(), arms.tobytes(), rewards.tobytes()))

    def finish(self) -> None:
        self._stages = Counter([Stage.RENEWING])
        nobody = np.empty(0, np.int64)
        self._send(Kind.END, Round(0, nobody, np.empty(0), None, None, self._rewards).encode(), 0)
        if self._message.access:
            self._await({Kind.DONE})
        else:
            self._at_most = sys.maxsize
            paths = self._await({Kind.DONE})[1].split(b"\0")
            self.read_elsewhere = frozenset(map(os.fsdecode, filter(None, paths)))

    def costs(self) -> Costs:
        return self.accounts.costs

    def completed(self, failure: Failure) -> Failure:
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
        played = self._round > starting or self.begun > 1 or self._saw_rewards
        return replace(failure, reason=reason, traceback=trace, output=output, saw_rewards=played)

    def _send(self, kind: int, payload: bytes, decisions: int) -> None:
        self._child.own_time.waiting = True
        if self.accounts.stage is not _PLAYING:
            self.accounts.begin(_PLAYING)
        self.accounts.allow(decisions)
        try:
            protocol.send(self._child.requests, kind, payload)
        except BrokenFrame:
            self._explain_silence()
        self._child.own_time.waiting = False

    def _await(self, expected: set[int]) -> tuple[int, bytes]:
        child, clock = self._child, self._child.own_time
        clock.waiting = True
        try:
            while True:
                kind, payload = protocol.receive(child.replies, self._at_most)
                clock.frames += 1
                if kind != Kind.STAGE:
                    break
                self._change_stage(payload)
            clock.waiting = False
            if kind == Kind.FAILED:
                self._fail(protocol.decode_failure(payload))
        except BrokenFrame:
            self._explain_silence()
        if kind not in expected:
            in_step = self._message.spec.way is Way.IN_STEP and not self.in_turn
            if kind == Kind.WRONG_WAY and self.singly and in_step:
                raise WrongWay
            self._explain_silence()
        if expected is not _MOVES and self.accounts.overdrawn():  # between two ticks
            self._fail(timeout(self.accounts.stage, self._round, "", self._message.limits))
        return kind, payload

    def _change_stage(self, payload: bytes) -> None:
        if len(payload) != 1 or payload[0] not in list(Stage):
            raise BrokenFrame
        stage = Stage(payload[0])
        if stage not in (Stage.BUSY, Stage.PLAYING):
            if self._stages[stage] <= 0:
                raise BrokenFrame
            self._stages[stage] -= 1
        if stage is Stage.RENEWING:
            self.accounts.renew()
        elif stage is not Stage.BUSY:
            self.accounts.begin(stage)

    def _explain_silence(self) -> NoReturn:
        installed = isinstance(self._message.source, Installed)
        try:
            self._fail(explain_silence(self._child, self._round, self._message.limits, installed))
        except Killed as killed:
            killed.failure = replace(killed.failure, seat=self._message.seat)
            raise


def _plots(message: StartMessage) -> bool:
    """Whether it is confined, and the policy's own file imports matplotlib."""
    source = message.source
    if not (message.access and isinstance(source, Submitted)):
        return False
    return "matplotlib" in imported_names(source.files[source.file])
