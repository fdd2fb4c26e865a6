"""Play a block in turn with a new process for each episode."""

from dataclasses import replace
from pathlib import Path

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.entrants.playing.ways import Way
from tournament.sandbox.child_policy import STARTING_STEPS, ChildPolicy
from tournament.sandbox.protocol import StartMessage


class Relay(BatchPolicy):
    def __init__(self, message: StartMessage, scratch: Path | None) -> None:
        self._message, self._scratch = replace(message, way=Way.IN_TURN), scratch
        self.runner = self._new_runner(0)

    def _new_runner(self, episode: int) -> ChildPolicy:
        spec = replace(self._message.spec, share=(episode, self._message.spec.n_episodes))
        return ChildPolicy(replace(self._message, spec=spec), self._scratch)

    def choose(self, view: BatchView) -> Ints:
        if view.t == 0:
            if episode := int(view.episodes[0]):
                self.runner.finish()
                self.close()
                earlier, self.runner = self.runner, self._new_runner(episode)
                self.runner.accounts.continue_from(earlier.accounts)
            for step in STARTING_STEPS:
                step(self.runner)
        return self.runner.choose(view)

    def recommend(self, view: BatchView) -> Ints:
        return self.runner.recommend(view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        self.runner.update(episodes, arms, rewards)

    def close(self) -> None:
        self.runner.close()
