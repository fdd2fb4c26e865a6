"""An entrant's policy for one block, started and with its global generators looked after."""

from collections.abc import Callable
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
    """All that a policy is told about a block."""

    rules: Rules
    n_episodes: int
    seed: int
    share: tuple[int, int] = (0, 1)
    """Which of how many processes this is, where a plain policy's block is spread over several."""

    @property
    def episodes(self) -> range:
        return range(self.share[0], self.n_episodes, self.share[1])

    def require_accepted(self, cls: Any) -> None:
        if not cls.accepts(self.rules):
            raise MatchFailed(Failure("skipped", "is not made for this scenario's rules."))

    def start(self, policy: BatchPolicy) -> BatchPolicy:
        policy.rules, policy.n_episodes = self.rules, self.n_episodes
        policy.rng = np.random.default_rng(self.seed)
        policy.start()
        return policy


class Stage(IntEnum):
    """What an entrant's time is about to be spent on. Each has its own limit."""

    IMPORTING = 1
    STARTING = 2
    PLAYING = 3
    CHECKING = 4
    BUSY = 5
    """No change of stage, only a sign of life."""

    def when(self, round_number: int) -> str:
        """The words that place a failure."""
        words = {Stage.IMPORTING: "while loading", Stage.STARTING: "while starting"}
        return words.get(self, f"in round {round_number}")


class Player(BatchPolicy):
    """Holds the entrant's first import from the outset. Call start(), play, and call finish()."""

    shared = False
    """Whether several episodes run on one import."""
    draws_on_import: bool | None = None
    """Known from the second import, in which the libraries play no part."""

    def __init__(
        self,
        copier: Copier,
        generators: GlobalGenerators,
        spec: BlockSpec,
        way: Way,
        first: Copy,
    ) -> None:
        self.copier, self.generators, self.spec, self.way = copier, generators, spec, way
        self.first = first
        self.announce: Callable[[Stage], None] = lambda _: None
        self._streams: dict[int, Streams] = {}

    def load(self, episode: int) -> Copy:
        self.announce(Stage.IMPORTING)
        self._streams[episode] = Streams(self.spec.seed, episode)
        self.generators.begin(self._streams[episode], "import")
        if self.draws_on_import is not None:
            return self.copier.fresh()
        before, copy = self._streams[episode].state(), self.copier.fresh()
        self.draws_on_import = self._streams[episode].state() != before
        return copy

    def streams(self, episode: int) -> Streams:
        return self._streams.pop(episode, None) or Streams(self.spec.seed, episode)

    def finish(self) -> None:
        """Called after the last round."""


class BatchPlayer(Player):
    def start(self) -> None:
        self.announce(Stage.STARTING)
        self._own = self.streams(0)
        self.generators.begin(self._own, "start")
        self._policy = self.spec.start(self.first.build())
        self.generators.begin(self._own, "play")

    def choose(self, view: BatchView) -> Ints:
        self.generators.enter(self._own)
        return batch_moves(self._policy.choose(view), len(view.episodes), self.spec.rules, view.t)

    def recommend(self, view: BatchView) -> Ints:
        self.generators.enter(self._own)
        return recommended_arms(self._policy.recommend(view), len(view.episodes), self.spec.rules)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.generators.enter(self._own)
        self._policy.update(episodes, arms, rewards)
