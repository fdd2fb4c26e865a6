"""Play one block: choose a way, start the policy in each seat, play, and see that it stands."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tournament.engine.duel import at_fault
from tournament.entrants.playing.in_process import InProcessSeat
from tournament.entrants.playing.players import BlockSpec
from tournament.entrants.playing.seat import Costs, Seat
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.provenance.named_files import named_files
from tournament.records.entrant import InMemory, Installed, Source, plays_in_child
from tournament.records.failure import Failure, MachineFault, MatchFailed
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.sandbox.child_seat import ChildSeat
from tournament.sandbox.process import require_confinement
from tournament.sandbox.protocol import StartMessage
from tournament.sandbox.relay import Relay
from tournament.sandbox.silence import Killed

TRIES = 3
WAYS = tuple(Way)

Play = Callable[[list[Seat], Sequence[int] | None], EpisodeResults]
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
    sources: Sequence[Source]
    specs: Sequence[BlockSpec]
    """One of each for every seat."""
    sandbox: SandboxConfig
    scratch: Path | None
    play: Play

    def run(self) -> Attempt:
        """The first that stands. Only the machine's faults are raised."""
        ways = list(WAYS if len(self.specs[0].episodes) > 1 else WAYS[-1:])
        try:
            while not self._stands(attempt := self._attempt(ways[0])):
                ways = ways[ways.index(attempt.way) + 1 :]
        except _UnlikeSeats:
            return replace(self, specs=[replace(spec, singly=True) for spec in self.specs]).run()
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
                with ExitStack() as stack:
                    made = (self._seat(side, way, only) for side in range(len(self.specs)))
                    return self._played([stack.enter_context(closing(s)) for s in made], way, only)
            except MachineFault as fault:
                faults.append(fault)
        last, is_same = faults[-1], len(set(map(str, faults))) == 1
        if not (isinstance(last, Killed) and is_same):
            raise last
        if self.sandbox.confines(self.sources[last.failure.seat]):
            raise last
        return Attempt(way, last.failure)  # only an unconfined entrant is able to do that

    def _seat(self, side: int, way: Way, only: list[int] | None) -> Seat:
        source, whole = self.sources[side], self.specs[side]
        spec, limits = replace(whole, way=way, episodes=only or whole.episodes), self.sandbox.limits
        if not plays_in_child(source):
            assert isinstance(source, Installed | InMemory)
            return InProcessSeat(source, spec)
        access = self.sandbox.access if self.sandbox.confines(source) else None
        if access and source.kind == "submitted":
            require_confinement(access)
        if only:  # the limit is on a block's average, which one episode may exceed
            limits = replace(limits, decision_ms=limits.decision_ms * len(whole.episodes))
        message = StartMessage(source, spec, limits, access, side)
        return (Relay if way is Way.ALONE else ChildSeat)(message, self.scratch)

    def _played(self, seats: list[Seat], way: Way, only: list[int] | None) -> Attempt:
        outcome: EpisodeResults | Failure | None
        seat = seats[0]
        try:
            _each(seats, lambda seat: seat.start())
            if len({seat.singly for seat in seats}) > 1:
                raise _UnlikeSeats
            if len({seat.in_turn for seat in seats}) > 1:
                raise WrongWay
            way = Way.IN_TURN if way is Way.IN_STEP and seat.in_turn else way
            outcome = self.play(seats, only)
            _each(seats, lambda seat: seat.finish())
            read = sorted({path for seat in seats for path in seat.read_elsewhere})
            outcome = replace(outcome, read=named_files(read))
        except WrongWay:
            outcome = None
        except MatchFailed as failed:
            seat = seats[failed.failure.seat]
            outcome = replace(seat.completed(failed.failure), seat=failed.failure.seat)
        return Attempt(way, outcome, seat.singly, max(seat.begun - 1, 0), seat.costs())


class _UnlikeSeats(Exception):
    """A batch policy has met a plain one. It is then started for each episode too, so that its
    luck does not depend on the way that the other needs."""


def _each(seats: list[Seat], action: Callable[[Seat], None]) -> None:
    for side, seat in enumerate(seats):
        with at_fault(side):
            action(seat)


def _extremes(results: EpisodeResults) -> list[int]:
    """The best and the worst episode, where help or harm from the others would show most.

    The first episode is passed over, since in turn no other has come before it.
    """
    later = next(iter(results.metrics.values()))[:0:-1]
    return sorted({len(later) - int(later.argmax()), len(later) - int(later.argmin())})[::-1]
