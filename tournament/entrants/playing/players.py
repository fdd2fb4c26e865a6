"""An entrant's policy for one block, started and with its global generators looked after."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView, Rules
from tournament.entrants.loading.copies import Copier, Copy
from tournament.entrants.playing.global_random import GlobalGenerators, Streams
from tournament.entrants.playing.ways import Way
from tournament.records.failure import Failure, MatchFailed
from tournament.records.moves import batch_moves, recommended_arms


@dataclass(frozen=True)
class BlockSpec:
    """All that a policy's side is told about a block."""

    rules: Rules
    episodes: Sequence[int]
    """Their numbers in the block, in the order of play."""
    seed: int
    singly: bool = False
    """Whether even a batch policy is started for one episode at a time."""
    way: Way = Way.IN_STEP

    def require_accepted(self, cls: Any) -> None:
        if not cls.accepts(self.rules):
            raise MatchFailed(Failure("skipped", "is not made for this scenario's rules."))

    def start(self, policy: BatchPolicy) -> BatchPolicy:
        policy.rules, policy.n_episodes = self.rules, len(self.episodes)
        policy.rng = np.random.default_rng(self.seed)
        policy.start()
        return policy


class Stage(IntEnum):
    """What an entrant's time is about to be spent on. The first three have a limit each."""

    IMPORTING = 1
    STARTING = 2
    PLAYING = 3
    BUSY = 4
    """No change of stage, only a sign of life."""
    RENEWING = 5
    """Its import cannot serve again, so whatever it had compiled or cached is lost."""

    def when(self, round_number: int) -> str:
        """The words that place a failure."""
        words = {Stage.IMPORTING: "while loading", Stage.STARTING: "while starting"}
        return words.get(self, f"in round {round_number}")


class Importer:
    """Imports an entrant on an episode's own random streams."""

    def __init__(self, copier: Copier, generators: GlobalGenerators, seed: int) -> None:
        self.copier, self.generators, self._seed = copier, generators, seed
        self.announce: Callable[[Stage], None] = lambda _: None
        self._streams: dict[int, Streams] = {}

    def load(self, episode: int) -> Copy:
        self.announce(Stage.IMPORTING)
        self._streams[episode] = streams = Streams(self._seed, episode)
        with self.generators.watched(streams) as has_drawn:
            copy = self.copier.fresh()
            copy.drew = has_drawn()
        return copy

    def streams(self, episode: int) -> Streams:
        return self._streams.pop(episode, None) or Streams(self._seed, episode)


class Player(BatchPolicy):
    """Holds the entrant's first import from the outset. Call start(), play, and call finish()."""

    singly = False
    """Whether each episode has a policy of its own, so that there are several ways to play."""
    in_turn = False
    """Known once it has started."""

    def __init__(self, importer: Importer, spec: BlockSpec, first: Copy) -> None:
        self.importer, self.spec, self.copy = importer, spec, first
        self.generators = importer.generators

    def finish(self) -> None:
        """Called after the last round."""


class BatchPlayer(Player):
    def start(self) -> None:
        self.importer.announce(Stage.STARTING)
        self._own = self.importer.streams(0)
        self.generators.begin(self._own, "start")
        self.policy = self.spec.start(self.copy.build())
        self.generators.begin(self._own, "play")

    def _enter(self) -> None:
        self.importer.copier.enter(self.copy)  # the other seat may have entered its own
        self.generators.enter(self._own)

    def choose(self, view: BatchView) -> Ints:
        self._enter()
        return batch_moves(self.policy.choose(view), len(view.episodes), self.spec.rules, view.t)

    def recommend(self, view: BatchView) -> Ints:
        self._enter()
        return recommended_arms(self.policy.recommend(view), len(view.episodes), self.spec.rules)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self._enter()
        self.policy.update(episodes, arms, rewards)

    def _for_compiled_loop(self, view: BatchView) -> Any:
        self._enter()
        return self.policy._for_compiled_loop(view)
