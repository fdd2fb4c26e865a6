"""A policy for each episode, in step or in turn, as the batch policy that the engine plays."""

import os
import time
import tracemalloc
from functools import partial
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.policy import BatchView, View
from tournament.entrants.interfaces import is_shown_views
from tournament.entrants.loading.copies import Copy
from tournament.entrants.loading.state import Snapshot
from tournament.entrants.playing.episode import Episode
from tournament.entrants.playing.players import BlockSpec, Importer, Player, Stage
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.records.limits import DECISIONS_PER_START, Limits
from tournament.records.moves import recommended_arms, single_moves

# These decide only which way is quicker.
_SPARE_SECONDS, _SECONDS_PER_COPY, _SECONDS_PER_ROUND = 0.2, 0.005, 20e-6
_SHARE_OF_MEMORY = 4
_BEAT_SECONDS = 0.25


class SinglyPlayer(Player):
    singly = True
    _current: Episode

    def __init__(self, importer: Importer, spec: BlockSpec, first: Copy, limits: Limits) -> None:
        super().__init__(importer, spec, first)
        self._copier, self._limits = importer.copier, limits
        self.shows_views = is_shown_views(first.cls)
        self._episodes: dict[int, Episode] = {}
        self._calls = self._slow_calls = self._slow_beats = 0

    def start(self) -> None:
        spec = self.spec
        if spec.way is not Way.ALONE and (self.copy.drew or self._copier.writes):
            self._import_again(spec.episodes[0])  # that may have been the libraries' doing
        copies = self._copy_for_each() if spec.way is Way.IN_STEP else None
        if copies is None:
            self.in_turn, self._to_come = True, list(reversed(spec.episodes))
            self._after_import: tuple[Snapshot, bytes] | None = None
            return
        self._writes, self._files = self._copier.writes, self._copier.files()
        self._beat_at, self._beat_cpu = time.perf_counter() + _BEAT_SECONDS, time.process_time()
        for number, copy in zip(spec.episodes, copies, strict=True):
            self._episodes[number] = Episode(self.importer, spec, number, copy)
            self._calls += DECISIONS_PER_START
            if time.perf_counter() > self._beat_at:
                self._beat()

    def _copy_for_each(self) -> list[Copy] | None:
        """None if that costs too much, or if the copies could not share one folder."""
        copier, numbers, copies = self._copier, self.spec.episodes, [self.copy]
        files, spare = copier.files(), _SPARE_SECONDS
        worth = max(_SECONDS_PER_COPY, _SECONDS_PER_ROUND * self.spec.rules.horizon)
        room = (self._limits.memory_mb << 20) // _SHARE_OF_MEMORY // len(numbers)
        for number in numbers[1:]:
            began, writes, handle = time.process_time(), copier.writes, _next_handle()
            if is_weighed := len(copies) == 2 and not tracemalloc.is_tracing():
                tracemalloc.start()
            copies.append(self.importer.load(number))
            if is_weighed:
                spare = -1 if tracemalloc.get_traced_memory()[0] > room else spare
                tracemalloc.stop()
            else:
                spare += worth - (time.process_time() - began)
            shares = copier.writes > writes and (copier.files(), _next_handle()) != (files, handle)
            if spare < 0 or shares:
                self.copy = copies[-1]
                if self.copy.drew:
                    copies.clear()
                    self._import_again(numbers[0])
                return None
        return copies

    def _import_again(self, number: int) -> None:
        del self.copy
        self._copier.clean_up()
        self.copy = self.importer.load(number)

    def _next_in_turn(self, row: int) -> None:
        number, copier = self._to_come.pop(), self._copier
        if self._episodes:
            self._end(set(self._episodes))
            del self._current
            self.importer.announce(Stage.IMPORTING)
            was = self._after_import
            if not (was and was[0].still_holds() and was[1] == copier.files()):
                self._after_import = was = None
                self._renew()
                self._import_again(number)
        if self._to_come and not self._after_import and not self.copy.drew:
            self.importer.announce(Stage.IMPORTING)
            self._after_import = copier.snapshot(self.copy), copier.files()
        self._episodes[row] = self._current = Episode(self.importer, self.spec, number, self.copy)
        self._calls = self._slow_calls = 0
        self.importer.announce(Stage.PLAYING)

    def _renew(self) -> None:
        """Keeping episodes apart must not make a policy too slow, but it excuses none that is."""
        if 2 * self._slow_calls <= self._calls + 1:
            self.importer.announce(Stage.RENEWING)

    def choose(self, view: BatchView) -> Ints:
        if self.in_turn and not view.t:
            self._next_in_turn(int(view.episodes[0]))
        return single_moves(self._ask("choose", view), self.spec.rules, view.t)

    def recommend(self, view: BatchView) -> Ints:
        return recommended_arms(self._ask("recommend", view), len(view.episodes), self.spec.rules)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        playing, pulls = self._episodes, zip(arms.tolist(), rewards.tolist(), strict=True)
        for number, pull in zip(episodes.tolist(), pulls, strict=True):
            playing[number].unheard.append(pull)

    def _ask(self, method: str, view: BatchView) -> list[Any]:
        numbers, episodes, now = view.episodes.tolist(), self._episodes, time.perf_counter
        if len(numbers) < len(episodes):
            self._end(episodes.keys() - numbers)
        is_shown = self.shows_views or method != "choose"
        views = _rows(view) if is_shown else [None] * len(numbers)
        if self.in_turn:
            return [self._timed(method, views[0])]
        answers = []
        for number, seen in zip(numbers, views, strict=True):
            answers.append(episodes[number].call(method, seen))
            self._calls += 1
            if now() > self._beat_at:
                self._beat()
        return answers

    def step(self, arm: int, reward: float, view: View | None) -> Any:
        """update() and then choose(), for the one episode that is in turn."""
        self._current.unheard.append((arm, reward))
        return self._timed("choose", view)

    def _timed(self, method: str, view: View | None) -> Any:
        began, answer = time.perf_counter(), self._current.call(method, view)
        self._calls += 1
        self._slow_calls += time.perf_counter() - began > self._limits.decision_ms / 1000
        return answer

    def _end(self, numbers: set[int]) -> None:
        for number in sorted(numbers):
            self._episodes.pop(number).call()

    def _beat(self) -> None:
        """In a long round, tell the referee that this is many calls and not one that hangs."""
        allowed = self._calls * self._limits.decision_ms / 1000
        is_slow = time.process_time() - self._beat_cpu > allowed
        self._slow_beats = self._slow_beats + 1 if is_slow else 0
        # Slow calls may be each copy compiling a helper, which in turn is done only once.
        if self._slow_beats > 1 or self._copier.writes > self._writes:
            raise WrongWay
        self.importer.announce(Stage.BUSY)
        self._beat_at, self._beat_cpu = time.perf_counter() + _BEAT_SECONDS, time.process_time()
        self._calls = 0

    def finish(self) -> None:
        self._end(set(self._episodes))
        if self.in_turn:
            if self.spec.way is Way.ALONE:
                self._renew()
        elif (self._copier.writes, self._copier.files()) != (self._writes, self._files):
            raise WrongWay


def _next_handle() -> int:
    """It moves when something is kept open."""
    os.close(handle := os.open(os.devnull, os.O_RDONLY))
    return handle


def _rows(view: BatchView) -> list[View]:
    """Of copies, so that a view which a policy keeps does not change under it."""
    count = len(view.episodes)
    shown: Any = view[3:-1]
    rivals = [None] * count if view.rival_arm is None else view.rival_arm.tolist()
    arrays = ([None] * count if a is None else read_only(np.array(a, order="C")) for a in shown)
    rows = zip([view.t] * count, view.budget.tolist(), *arrays, rivals, strict=True)
    return list(map(partial(tuple.__new__, View), rows))  # twice as fast as View._make
