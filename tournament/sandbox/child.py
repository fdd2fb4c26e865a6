"""The entrant's end: load its code, then answer one frame per round. Knows no secret."""

import faulthandler
import math
import os
import pickle
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NoReturn

import numpy as np

from tournament.adapters import loading
from tournament.adapters.copies import Copies
from tournament.adapters.global_random import replace_entropy, seed_globals
from tournament.adapters.history import History
from tournament.adapters.interfaces import Lockstep, Supply
from tournament.adapters.moves import batch_moves
from tournament.adapters.shared_state import Watched
from tournament.adapters.tracebacks import failure_from
from tournament.contracts.policy import BatchPolicy
from tournament.records.entrant import Submitted
from tournament.sandbox import protocol
from tournament.sandbox.confinement import restrain
from tournament.sandbox.protocol import Kind, Round, StartMessage


def main() -> NoReturn:
    requests, replies = _take_over_streams()
    message: StartMessage = pickle.loads(protocol.receive(requests, math.inf)[1])
    restrain(message.limits, message.access)
    player = _Player(message, requests, replies)
    reserve = bytearray(8 << 20)  # freed on failure, so that a full memory can still be reported
    try:
        protocol.send(replies, Kind.READY)
        player.play()
        kind, payload = Kind.DONE, b""
    except BaseException as error:
        del reserve
        failure = failure_from(error, player.when, player.cls)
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
    sys.stdout = sys.stderr
    faulthandler.enable()
    return requests, replies


class _Player:
    def __init__(self, message: StartMessage, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._message, self._requests = message, requests
        self._send = partial(protocol.send, replies)
        self.when = "while loading"
        self.cls: type | None = None

    def play(self) -> None:
        spec = self._message.spec
        policy = self._load()
        self.when = "while starting"
        seed_globals(spec.seed, 1)
        spec.take(policy)
        seed_globals(spec.seed, 2)
        self._send(Kind.DONE)
        history = History(spec.n_episodes, spec.rules.n_arms)
        while True:
            kind, payload = protocol.receive(self._requests, math.inf)
            news = Round.decode(payload)
            if len(news.arms):
                rows = history.episodes.searchsorted(news.episodes)
                history.record(rows, news.arms, news.rewards)
                policy.update(news.episodes, news.arms, news.rewards)
            if kind is Kind.END:
                break
            if len(news.live) < len(history.episodes):
                history.keep(history.episodes.searchsorted(news.live))
            self.when = f"in round {news.t + 1}"
            answer = policy.choose(history.view(news.t, news.budget))
            moves = batch_moves(answer, len(news.live), spec.rules, news.t)
            self._send(Kind.ARMS if moves.ndim == 1 else Kind.BETS, np.asarray(moves).tobytes())
        if isinstance(policy, Lockstep):
            policy.finish()

    def _load(self) -> BatchPolicy:
        source, spec = self._message.source, self._message.spec
        is_own: Callable[[ModuleType], bool]
        parameters: dict[str, Any] = {}
        if isinstance(source, Submitted):
            root = Path.cwd()
            folders = loading.import_folders(source, root)
            os.chdir(folders[0])
            sys.path[:0], sys.argv[:] = map(str, folders), [Path(source.file).name]
            load = partial(loading.load_submitted, source, root)
            is_own = partial(loading.is_from_folder, root)
        else:
            load = partial(loading.load_installed, source)
            is_own, parameters = partial(loading.is_from_plugin, source), source.parameters
        replace_entropy(spec.seed)
        seed_globals(spec.seed, 0)
        copies = Copies(load, is_own, parameters)
        copies.add()
        self.cls = cls = copies.classes[0]
        self._send(Kind.IMPORTED)
        if issubclass(cls, BatchPolicy):
            self.when = "while starting"
            seed_globals(spec.seed, 1)
            return cls(**parameters)
        supply: Supply = copies
        memory = self._message.limits.memory_mb << 20
        if not copies.extend_to(spec.n_episodes, memory, partial(self._send, Kind.IMPORTED)):
            why = "its code is too slow or too large to import once per episode"
            supply = Watched(cls, partial(cls, **parameters), is_own, why)
        replace_entropy(spec.seed + 1)  # how many copies were tried must not show in the play
        return Lockstep(supply, spec.seed, partial(self._send, Kind.STARTED))
