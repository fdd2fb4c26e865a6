"""Load an entrant for a block, and in this process hold it to account for what it raises."""

from collections.abc import Callable
from typing import Any

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.entrants.loading.copies import Copier
from tournament.entrants.playing.global_random import GlobalGenerators, Streams
from tournament.entrants.playing.plain import PlainPlayer
from tournament.entrants.playing.players import BatchPlayer, BlockSpec, Player
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.entrants.tracebacks import failure_from
from tournament.records.failure import MatchFailed


def load_player(
    copier: Copier,
    generators: GlobalGenerators,
    spec: BlockSpec,
    way: Way,
) -> Player:
    """Imports the entrant once, which is the same in every way of playing."""
    generators.begin(Streams(spec.seed, spec.episodes[0]), "import")
    first = copier.fresh()
    spec.require_accepted(first.cls)
    kind = BatchPlayer if issubclass(first.cls, BatchPolicy) else PlainPlayer
    return kind(copier, generators, spec, way, first)


class InProcessPolicy(BatchPolicy):
    """A policy in this process, whose exceptions fail its match and nothing else."""

    policy: Any
    entry: Any = None
    """The entrant's own class, once it is known."""

    def __init__(self, after_each_call: Callable[[], None] | None = None) -> None:
        self._round, self._after_each_call = 0, after_each_call

    def attempt(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except (KeyboardInterrupt, WrongWay):
            raise
        except BaseException as error:
            when = f"in round {self._round}" if self._round else "while starting"
            raise MatchFailed(failure_from(error, when, self.entry)) from None
        finally:
            if self._after_each_call:
                self._after_each_call()

    def choose(self, view: BatchView) -> Any:
        self._round = view.t + 1
        return self.attempt(self.policy.choose, view)

    def recommend(self, view: BatchView) -> Any:
        return self.attempt(self.policy.recommend, view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        if type(self.policy).update is not BatchPolicy.update:
            self.attempt(self.policy.update, episodes, arms, rewards)
