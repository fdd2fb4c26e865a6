"""A built-in policy, or a class that was passed to `run()`, in the referee's own process."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.entrants.loading import unpickling
from tournament.entrants.loading.copies import Copier, Copy
from tournament.entrants.loading.importing import load_built_in
from tournament.entrants.loading.in_memory import InMemoryCopier, real_modules_kept
from tournament.entrants.playing.global_random import GLOBAL_GENERATORS, SEEDERS, GlobalGenerators
from tournament.entrants.playing.players import BlockSpec, Importer, Player
from tournament.entrants.playing.seat import Costs, Seat
from tournament.entrants.playing.starting import load_player
from tournament.entrants.playing.ways import WrongWay
from tournament.entrants.tracebacks import failure_from
from tournament.records.entrant import InMemory, Installed
from tournament.records.failure import MatchFailed
from tournament.records.limits import Limits


class InProcessSeat(Seat):
    """Its exceptions fail its match and nothing else."""

    policy: Any

    def __init__(self, source: Installed | InMemory, spec: BlockSpec) -> None:
        self._source, self._spec, self._round, self._began = source, spec, 0, time.thread_time()
        self._entry: Any = None
        self._generators: GlobalGenerators | None = None
        self._undo = ExitStack()

    def start(self) -> None:
        source, spec = self._source, self._spec
        if isinstance(source, Installed) and not spec.singly:  # ours use only their own `rng`
            copy = load_built_in(source)
            self._entry = copy.entry
            spec.require_accepted(copy.cls)
            self.policy = self.attempt(lambda: spec.start(copy.build()))
            return
        code = source.pickled if isinstance(source, InMemory) else b""
        libraries = [name for name in SEEDERS if name in sys.modules and name.encode() in code]
        self._undo.enter_context(GLOBAL_GENERATORS)
        self._undo.enter_context(real_modules_kept())
        self._generators = GlobalGenerators()
        self._undo.enter_context(self._generators.borrowed(libraries))
        copier = InMemoryCopier(source) if isinstance(source, InMemory) else _BuiltIn(source)
        importer = Importer(copier, self._generators, spec.seed)
        self.policy = player = self.attempt(load_player, importer, spec, Limits())
        self._entry, self.singly = player.copy.entry, player.singly
        self.attempt(player.start)
        self.in_turn = player.in_turn

    def attempt(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            if isinstance(self._source, InMemory):
                return unpickling.guarded(action, *arguments)
            return action(*arguments)
        except (KeyboardInterrupt, WrongWay):
            raise
        except BaseException as error:
            when = f"in round {self._round}" if self._round else "while starting"
            raise MatchFailed(failure_from(error, when, self._entry)) from None
        finally:
            if self._generators:
                self._generators.leave()

    def choose(self, view: BatchView) -> Any:
        self._round = view.t + 1
        self.begun += not view.t
        return self.attempt(self.policy.choose, view)

    def recommend(self, view: BatchView) -> Any:
        return self.attempt(self.policy.recommend, view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        if type(self.policy).update is not BatchPolicy.update:
            self.attempt(self.policy.update, episodes, arms, rewards)

    def _for_compiled_loop(self, view: BatchView) -> Any:
        return self.attempt(self.policy._for_compiled_loop, view)

    def finish(self) -> None:
        if isinstance(self.policy, Player):
            self.attempt(self.policy.finish)

    def close(self) -> None:
        self._undo.close()

    def costs(self) -> Costs:
        return Costs(deciding=time.thread_time() - self._began)


class _BuiltIn(Copier):
    """Ours keep all their state on `self`, so one import serves."""

    def __init__(self, source: Installed) -> None:
        self._source = source

    def fresh(self) -> Copy:
        return load_built_in(self._source)
