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
from tournament.contracts.policy import BatchView
from tournament.entrants.loading import importing as loading
from tournament.entrants.loading.own_files import OwnFiles, reachable
from tournament.entrants.loading.reimport import Reimporter
from tournament.entrants.playing.global_random import GlobalGenerators
from tournament.entrants.playing.plain import PlainPlayer
from tournament.entrants.playing.players import Player, Stage
from tournament.entrants.playing.starting import load_player
from tournament.entrants.playing.ways import WrongWay
from tournament.entrants.tracebacks import failure_from, where_it_chooses
from tournament.records.entrant import Installed, Submitted
from tournament.sandbox import protocol
from tournament.sandbox.confinement import restrain
from tournament.sandbox.protocol import CRASH_FILE, Kind, Rewards, Round, StartMessage

_SHARE_OF_MEMORY = 4
"""The copies of an entrant's modules may take one part in so many of its memory."""


def main() -> NoReturn:
    requests, replies = _take_over_streams()
    message: StartMessage = pickle.loads(protocol.receive(requests, math.inf)[1])
    restrain(message.limits, message.access)
    session = _Session(message, requests, replies)
    reserve = bytearray(8 << 20)  # freed on failure, so that a full memory can still be reported
    try:
        session.play()
        kind, payload = Kind.DONE, b""
    except WrongWay as wrong:
        kind, payload = Kind.WRONG_WAY, bytes([wrong.costly])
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


def _reimporter(message: StartMessage) -> Reimporter:
    source, root = message.source, Path.cwd()
    room = (message.limits.memory_mb << 20) // _SHARE_OF_MEMORY // message.spec.n_episodes
    if isinstance(source, Submitted):
        files = OwnFiles(root.parent, reachable(source.files, source.file))
        loader = loading.SubmissionLoader(source, root)
        return Reimporter(loader.load, loader.is_own, files, room)
    load, is_own = partial(loading.load_installed, source), partial(loading.is_from_plugin, source)
    return Reimporter(load, is_own, OwnFiles(root.parent, {}), room)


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

    def play(self) -> None:
        message, generators = self._message, GlobalGenerators()
        with generators.borrowed(["numba"] * _names_numba(message.source)):
            self._send(Kind.READY)
            player = load_player(_reimporter(message), generators, message.spec, message.way)
            player.announce, self.entry = partial(self._announce, player), player.first.entry
            where = where_it_chooses(self.entry, isinstance(message.source, Installed))
            self._send(Kind.LOADED, bytes([isinstance(player, PlainPlayer)]) + where.encode())
            player.start()
            self._send(Kind.DONE)
            self._answer(player)
            player.finish()

    def _announce(self, player: Player, stage: Stage) -> None:
        self._stage = self._stage if stage is Stage.BUSY else stage
        self._send(Kind.STAGE, bytes([stage, player.shared]))

    def _answer(self, player: Player) -> None:
        view = _ViewCopy(self._message.spec.rules.n_arms)
        while True:
            kind, payload = protocol.receive(self._requests, math.inf)
            news, self._stage = Round.decode(payload), Stage.PLAYING
            for arrived in news.rewards:
                view.change(arrived)
            for arrived in news.rewards:
                player.update(arrived.episodes, arrived.arms, arrived.rewards)
            if kind is Kind.END:
                return
            self._round = min(news.t + 1, self._message.spec.rules.horizon)
            ask = player.choose if kind is Kind.CHOOSE else player.recommend
            moves = np.asarray(ask(view.at(news)))
            self._send(Kind.ARMS if moves.ndim == 1 else Kind.BETS, moves.tobytes())


class _ViewCopy:
    """The referee's view, kept up to date from the entries that change. It counts nothing."""

    def __init__(self, n_arms: int) -> None:
        self._n_arms = n_arms

    def change(self, news: Rewards) -> None:
        cells = news.arms, self._live.searchsorted(news.episodes)
        for array, values in zip(self._arrays, (news.pulls, news.totals, news.means), strict=True):
            array[cells] = values

    def at(self, news: Round) -> BatchView:
        if news.t == 0:
            shape = self._n_arms, len(news.live)
            self._hold(news.live, [np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)])
        elif len(news.live) < len(self._live):
            rows = self._live.searchsorted(news.live)
            self._hold(news.live, [array.take(rows, axis=1) for array in self._arrays])
        pulls, totals, means = self._shown
        return BatchView(news.t, self._live, news.budget, pulls, totals, means, news.context)

    def _hold(self, live: Ints, arrays: list[Any]) -> None:
        self._live, self._arrays = live, arrays
        self._shown = [read_only(array.T) for array in arrays]
