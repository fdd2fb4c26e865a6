"""Play one block of one entrant: choose a way, start the policy, play, and see that it stands."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tournament.entrants.playing.in_process import InProcessSeat
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.seat import Costs, Seat
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.records.entrant import Source, Unplayable, plays_in_child
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.sandbox.child_seat import ChildSeat
from tournament.sandbox.precompiling import precompile
from tournament.sandbox.process import require_confinement
from tournament.sandbox.protocol import StartMessage
from tournament.sandbox.relay import Relay
from tournament.sandbox.silence import Killed

TRIES = 3
WAYS = tuple(Way)

Play = Callable[[Seat, Sequence[int] | None], EpisodeResults]
"""Plays the block from its beginning or, in turn, only the episodes with these numbers."""


@dataclass(frozen=True)
class Attempt:
    way: Way
    """The one that it took."""
    outcome: EpisodeResults | Failure | None
    """None if that way turned out to be wrong."""
    singly: bool = False
    episode: int = 0
    """The last that was begun in turn."""
    costs: Costs = field(default_factory=Costs)


@dataclass(frozen=True)
class Launch:
    source: Source
    spec: BlockSpec
    sandbox: SandboxConfig
    scratch: Path | None
    play: Play

    def run(self) -> Attempt:
        """The first that stands. Only the machine's faults are raised."""
        if isinstance(self.source, Unplayable):
            return Attempt(Way.IN_STEP, self.source.failure)
        ways = list(WAYS if len(self.spec.episodes) > 1 else WAYS[-1:])
        while not self._stands(attempt := self._attempt(ways[0])):
            ways = ways[ways.index(attempt.way) + 1 :]
        return attempt

    def _stands(self, attempt: Attempt) -> bool:
        """Whether the episodes would have gone the same way, each in a process of its own.

        An entrant's modules and files are apart by construction. That leaves the libraries, and
        for what it may have left on those, whole episodes are played again in a new process.
        """
        outcome = attempt.outcome
        if attempt.way is Way.ALONE or not attempt.singly:
            return True
        if isinstance(outcome, EpisodeResults):
            samples = _extremes(outcome)
            again = self._attempt(Way.IN_TURN, samples).outcome
            return isinstance(again, EpisodeResults) and all(
                np.array_equal(values[samples], again.metrics[name])
                for name, values in outcome.metrics.items()
            )
        if outcome is None or attempt.way is Way.IN_STEP:
            return False
        return outcome.status == "timeout" or isinstance(
            self._attempt(Way.ALONE, [attempt.episode]).outcome, Failure
        )

    def _attempt(self, way: Way, only: list[int] | None = None) -> Attempt:
        """A fault of the machine is tried again."""
        faults: list[MachineFault] = []
        while len(faults) < TRIES:
            try:
                with closing(self._seat(way, only)) as seat:
                    return self._played(seat, way, only)
            except MachineFault as fault:
                faults.append(fault)
        last, is_same = faults[-1], len(set(map(str, faults))) == 1
        if isinstance(last, Killed) and is_same and not self.sandbox.confines(self.source):
            return Attempt(way, last.failure)  # only an unconfined entrant is able to do that
        raise last

    def _seat(self, way: Way, only: list[int] | None) -> Seat:
        source, limits = self.source, self.sandbox.limits
        spec = replace(self.spec, way=way, episodes=only or self.spec.episodes)
        if not plays_in_child(source):
            assert source.kind != "unplayable"
            assert source.kind != "submitted"
            return InProcessSeat(source, spec)
        access = self.sandbox.access if self.sandbox.confines(source) else None
        if access and source.kind == "submitted":
            require_confinement(access)
            precompile(source, spec.rules, access.packages)
        if only:  # the limit is on a block's average, which one episode may exceed
            limits = replace(limits, decision_ms=limits.decision_ms * len(self.spec.episodes))
        message = StartMessage(source, spec, limits, access)
        return (Relay if way is Way.ALONE else ChildSeat)(message, self.scratch)

    def _played(self, seat: Seat, way: Way, only: list[int] | None) -> Attempt:
        outcome: EpisodeResults | Failure | None
        try:
            seat.start()
            outcome = self.play(seat, only)
            seat.finish()
        except WrongWay:
            outcome = None
        except MatchFailed as failed:
            outcome = seat.completed(failed.failure)
        taken = Way.IN_TURN if way is Way.IN_STEP and seat.in_turn else way
        return Attempt(taken, outcome, seat.singly, max(seat.begun - 1, 0), seat.costs())


def _extremes(results: EpisodeResults) -> list[int]:
    """The best and the worst episode, where help or harm from the others would show most.

    The first episode is passed over, since in turn no other has come before it.
    """
    later = next(iter(results.metrics.values()))[:0:-1]
    return sorted({len(later) - int(later.argmax()), len(later) - int(later.argmin())})[::-1]
