"""The entrant's end: load its code, then answer one frame per round. Knows no secret."""

import faulthandler
import importlib.util
import math
import os
import pickle
import sys
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np

from tournament import contracts
from tournament.contracts.arrays import Ints, read_only
from tournament.contracts.policy import BatchView, View
from tournament.entrants.loading import importing as loading
from tournament.entrants.loading.own_files import OwnFiles, reachable
from tournament.entrants.loading.reimport import Reimporter
from tournament.entrants.playing.global_random import GlobalGenerators
from tournament.entrants.playing.players import Importer, Player, Stage
from tournament.entrants.playing.starting import load_player
from tournament.entrants.playing.ways import WrongWay
from tournament.entrants.tracebacks import failure_from, where_it_chooses
from tournament.records.entrant import Installed, Submitted
from tournament.records.moves import single_moves
from tournament.sandbox import protocol
from tournament.sandbox.confinement import restrain
from tournament.sandbox.precompiling import borrowed_by
from tournament.sandbox.protocol import ARM, CRASH_FILE, STEP, Kind, Round, StartMessage


def main() -> NoReturn:
    requests, replies = _take_over_streams()
    message: StartMessage = pickle.loads(protocol.receive(requests, math.inf)[1])
    restrain(message.limits, message.access)
    session = _Session(message, requests, replies)
    reserve = bytearray(8 << 20)  # freed on failure, so that a full memory can still be reported
    try:
        kind, payload = Kind.DONE, b"\0".join(map(os.fsencode, session.play()))
    except WrongWay:
        kind, payload = Kind.WRONG_WAY, b""
    except BaseException as error:
        del reserve
        installed = isinstance(message.source, Installed)
        failure = failure_from(error, session.when, session.entry, installed)
        kind, payload = Kind.FAILED, protocol.encode_failure(failure)
    try:
        os.close(1)
        protocol.send(replies, kind, payload)
    finally:
        os._exit(0)  # the entrant's threads and exit handlers get no more time


def _take_over_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Move the protocol off stdin and stdout, where input() and print() would reach it."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdin = os.fdopen(0, closefd=False)
    report = os.open(Path.cwd().parent / CRASH_FILE, os.O_WRONLY | os.O_CREAT)
    faulthandler.enable(report, all_threads=False)
    return requests, replies


def _no_tournament(*_: object, **__: object) -> NoReturn:
    raise RuntimeError("an entrant cannot call tournament.run()")


def _reimporter(source: Installed | Submitted, files: OwnFiles) -> Reimporter:
    if isinstance(source, Submitted):
        loader = loading.SubmissionLoader(source, Path.cwd())
        return Reimporter(loader.load, loader.is_own, files)
    load, is_own = partial(loading.load_installed, source), partial(loading.is_from_plugin, source)
    return Reimporter(load, is_own, files)


def _names_numba(source: Installed | Submitted) -> bool:
    """Our own kernels load numba too, so its being imported says nothing about the entrant."""
    if isinstance(source, Installed):
        return "numba" in source.requires
    named = any(b"numba" in text for name, text in source.files.items() if name.endswith(".py"))
    return named and bool(importlib.util.find_spec("numba"))


class _Session:
    def __init__(self, message: StartMessage, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._message, self._requests = message, requests
        self._send = partial(protocol.send, replies)
        self._stage, self._round = Stage.IMPORTING, 0
        self.entry: Any = None
        # `from tournament import *` would otherwise load pandas and the rest of the referee.
        names = [*contracts.__all__, "run"]
        vars(sys.modules["tournament"]).update(run=_no_tournament, __all__=names)

    @property
    def when(self) -> str:
        return self._stage.when(self._round)

    def play(self) -> list[str]:
        """Returns the files that it has read beyond those that a confined entrant could."""
        message, source, generators = self._message, self._message.source, GlobalGenerators()
        with generators.borrowed(["numba"] * _names_numba(source)):
            self._send(Kind.READY)
            own = reachable(source.files, source.file) if isinstance(source, Submitted) else {}
            files = OwnFiles(Path.cwd().parent, own)
            importer = Importer(_reimporter(source, files), generators, message.spec.seed)
            player = load_player(importer, message.spec, message.limits)
            importer.announce, self.entry = self._announce, player.copy.entry
            where = where_it_chooses(self.entry, isinstance(source, Installed))
            borrows = borrowed_by(player.copy.cls, message.access)
            self._send(Kind.LOADED, bytes([player.singly, borrows]) + where.encode())
            player.start()
            self._send(Kind.DONE, bytes([player.in_turn]))
            self._answer(player)
            player.finish()
        return [] if message.access else files.read_elsewhere()

    def _announce(self, stage: Stage) -> None:
        self._stage = self._stage if stage in (Stage.BUSY, Stage.RENEWING) else stage
        self._send(Kind.STAGE, bytes([stage]))

    def _answer(self, player: Player) -> None:
        rules = self._message.spec.rules
        view = _ViewCopy(rules.n_arms)
        while True:
            kind, payload = protocol.receive(self._requests, math.inf)
            if kind == Kind.STEP:
                self._step(player, view, *STEP.unpack(payload))
                continue
            news, self._stage = Round.decode(payload), Stage.PLAYING
            for episodes, arms, rewards in news.rewards:
                view.count((arms, view.live.searchsorted(episodes)), rewards)
            for arrived in news.rewards:
                player.update(*arrived)
            if kind == Kind.END:
                return
            self._round = min(news.t + 1, rules.horizon)
            ask = player.choose if kind == Kind.CHOOSE else player.recommend
            self._send_moves(np.asarray(ask(view.at(news))))

    def _step(
        self, player: Any, view: "_ViewCopy", t: int, budget: float, arm: int, reward: float
    ) -> None:
        """With numbers in place of arrays, which halves the cost of a round in turn."""
        self._round = t + 1
        view.count((arm, 0), reward)
        answer = player.step(arm, reward, view.alone(t, budget) if player.shows_views else None)
        if type(answer) in (int, np.int64) and 0 <= answer < player.spec.rules.n_arms:
            self._send(Kind.ARMS, ARM.pack(answer))
        else:
            self._send_moves(single_moves([answer], player.spec.rules, t))

    def _send_moves(self, moves: Ints) -> None:
        self._send(Kind.ARMS if moves.ndim == 1 else Kind.BETS, moves.tobytes())


class _ViewCopy:
    """The referee's view, kept up to date from the rewards that arrive."""

    def __init__(self, n_arms: int) -> None:
        self._n_arms = n_arms

    def count(self, cells: tuple[Any, Any], rewards: Any) -> None:
        """`cells` are arms and rows."""
        pulls, totals, means = self._arrays
        pulls[cells] = counts = pulls[cells] + 1
        totals[cells] = sums = totals[cells] + rewards
        means[cells] = sums / counts

    def at(self, news: Round) -> BatchView:
        if news.t == 0:
            shape = self._n_arms, len(news.live)
            self._hold(news.live, [np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)])
        elif len(news.live) < len(self.live):
            rows = self.live.searchsorted(news.live)
            self._hold(news.live, [array.take(rows, axis=1) for array in self._arrays])
        return BatchView(news.t, self.live, news.budget, *self._shown, news.context, news.rival_arm)

    def alone(self, t: int, budget: float) -> View:
        """Of read-only copies."""
        pulls, totals, means = self._arrays
        counts = np.frombuffer(pulls.tobytes(), pulls.dtype)
        sums = np.frombuffer(totals.tobytes()), np.frombuffer(means.tobytes())
        return tuple.__new__(View, (t, budget, counts, *sums, None, None))

    def _hold(self, live: Ints, arrays: list[Any]) -> None:
        self.live, self._arrays = live, arrays
        pulls, totals, means = (read_only(array.T) for array in arrays)
        self._shown = pulls, totals, means
