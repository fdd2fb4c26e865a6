"""Play a block in turn with a new process for each episode."""

from dataclasses import replace
from pathlib import Path

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchView
from tournament.entrants.playing.seat import Costs, Seat
from tournament.records.failure import Failure
from tournament.sandbox.child_seat import ChildSeat
from tournament.sandbox.protocol import StartMessage


class Relay(Seat):
    def __init__(self, message: StartMessage, scratch: Path | None) -> None:
        self._message, self._scratch = message, scratch
        self._runner = self._new_runner()

    def _new_runner(self) -> ChildSeat:
        spec = self._message.spec
        own = replace(spec, episodes=[spec.episodes[self.begun]])
        return ChildSeat(replace(self._message, spec=own), self._scratch)

    def start(self) -> None:
        self._runner.start()
        self.singly = self.in_turn = self._runner.singly

    def choose(self, view: BatchView) -> Ints:
        if not view.t:
            if self.begun:
                self.finish()
                self.close()
                earlier, self._runner = self._runner, self._new_runner()
                self._runner.continue_from(earlier)
                self._runner.start()
            self.begun += 1
        return self._runner.choose(view)

    def recommend(self, view: BatchView) -> Ints:
        return self._runner.recommend(view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self._runner.update(episodes, arms, rewards)

    def finish(self) -> None:
        self._runner.finish()
        self.read_elsewhere |= self._runner.read_elsewhere

    def close(self) -> None:
        self._runner.close()

    def costs(self) -> Costs:
        return self._runner.costs()

    def completed(self, failure: Failure) -> Failure:
        return self._runner.completed(failure)
