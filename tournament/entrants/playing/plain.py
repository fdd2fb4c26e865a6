"""A plain policy, one instance for each episode, as the batch policy that the engine plays."""

import threading
import time
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats, Ints, read_only
from tournament.contracts.policy import BatchView, Policy, View
from tournament.entrants.interfaces import is_shown_views
from tournament.entrants.loading.copies import Copy
from tournament.entrants.playing.global_random import Streams
from tournament.entrants.playing.players import Player, Stage
from tournament.entrants.playing.samples import Rewards, Samples, comparable
from tournament.entrants.playing.ways import Way, WrongWay
from tournament.records.moves import recommended_arms, single_moves

_BEAT_SECONDS = 0.5
_THREADS = 32
"""More than this mean that each copy has started its own."""
_SLOW_CALLS = 10
"""So few calls in a beat mean that each copy is compiling or loading something of its own."""
_CHANGEABLE = list, np.ndarray
_UNSEEN = View(0, 0.0, np.zeros(0, np.int64), np.zeros(0), np.zeros(0))

Episode = tuple[Copy, Streams, Policy]


class PlainPlayer(Player):
    def start(self) -> None:
        spec, way = self.spec, self.way
        self._episodes: dict[int, Episode] = {}
        self._waiting: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._samples: Samples | None = None
        self._spare: Copy | None = None
        self._beat_at, self._beat_cpu, self._calls, self._slow_beats = 0.0, 0.0, 0, 0
        self.shared, copies = way.shared, {}
        if way is not Way.IN_TURN and spec.n_episodes > 1:
            copies = self._copies()
            # One import stands for all, so a match by luck must be ruled out.
            self._random_import = self.shared and bool(self.draws_on_import)
            self._samples = Samples(spec.episodes, spec.rules, thorough=self._random_import)
        for number in () if way.in_turn else spec.episodes:
            self._episodes[number] = self._begin(number, copies.get(number, self.first))
            self._beat()
        self._needs_views = way.in_turn or any(
            is_shown_views(copy.cls) for copy, _, _ in self._episodes.values()
        )

    def _copies(self) -> dict[int, Copy]:
        """One for each episode but the first, or none if they are to share the first."""
        copies = {}
        for number in reversed(self.spec.episodes[1:]):
            copies[number] = self.load(number)
            if self.shared or self.copier.costly:
                self.shared, self._spare = True, copies[max(copies)]  # for the first sample
                return {}
        return copies

    def _begin(self, number: int, copy: Copy) -> Episode:
        self.announce(Stage.STARTING)
        streams = self.streams(number)
        self.copier.enter(copy)
        self.generators.begin(streams, "start")
        policy = copy.build()
        policy.rules, policy.rng = self.spec.rules, np.random.default_rng([self.spec.seed, number])
        policy.start()
        self.generators.begin(streams, "play")
        return copy, streams, policy

    def _next_in_turn(self, number: int) -> None:
        self._settle(set(self._episodes))
        copy = self.first
        later = number != self.spec.episodes[0]
        if later and self.shared:
            self.copier.clean_up()
        elif later:
            del copy, self.first
            self.copier.clean_up()
            copy = self.first = self.load(number)
        self._episodes[number] = self._begin(number, copy)
        self.announce(Stage.PLAYING)

    def choose(self, view: BatchView) -> Ints:
        if view.t == 0 and self.way.in_turn:
            self._next_in_turn(int(view.episodes[0]))
        return self._ask("choose", view)

    def recommend(self, view: BatchView) -> Ints:
        return self._ask("recommend", view)

    def update(self, episodes: Ints, arms: Ints, rewards: Floats) -> None:
        """The rewards wait for the episode's next call, so that it is entered only once a round."""
        waiting, pulls = self._waiting, zip(arms.tolist(), rewards.tolist(), strict=True)
        for number, pull in zip(episodes.tolist(), pulls, strict=True):
            waiting[number].append(pull)

    def _ask(self, method: str, view: BatchView) -> Ints:
        numbers, rules = view.episodes.tolist(), self.spec.rules
        if len(numbers) < len(self._episodes):
            self._settle(self._episodes.keys() - numbers)
        waiting, self._waiting = self._waiting, defaultdict(list)
        views = _rows(view) if self._needs_views else [_UNSEEN] * len(numbers)
        answers, episodes, now = [], self._episodes, time.perf_counter
        for number, seen in zip(numbers, views, strict=True):
            answers.append(self._call(episodes[number], waiting.get(number, ()), method, seen))
            self._calls += 1
            if now() > self._beat_at:
                self._beat()
        if method == "choose":
            moves = single_moves(answers, rules, view.t)
        else:
            moves = recommended_arms(answers, len(answers), rules)
        if samples := self._samples:
            for number in samples.calls.keys() & episodes.keys():
                row = numbers.index(number)
                samples.note(number, waiting.get(number, ()), method, views[row], answers[row])
            self._require_fit()
        return moves

    def _call(self, episode: Episode, rewards: Rewards, method: str, view: View | None) -> Any:
        copy, streams, policy = episode
        self.copier.enter(copy)
        self.generators.enter(streams)
        for arm, reward in rewards:
            policy.update(arm, reward)
        answer: Any = getattr(policy, method)(view) if view else None
        return answer.copy() if type(answer) in _CHANGEABLE else answer  # it may reuse one

    def _settle(self, ended: set[int]) -> None:
        for number in sorted(ended):
            self._call(self._episodes.pop(number), self._waiting.pop(number, ()), "", None)

    def _beat(self) -> None:
        """In a long round, tell the referee that this is many calls and not one that hangs."""
        self._calls += 1
        if time.perf_counter() < self._beat_at:
            return
        busy = time.process_time() - self._beat_cpu > _BEAT_SECONDS / 10 * self._calls
        self._slow_beats = self._slow_beats + 1 if busy and self._calls <= _SLOW_CALLS else 0
        self.copier.costly |= self._slow_beats > 2
        self._require_fit()
        self.announce(Stage.BUSY)
        self._beat_at, self._beat_cpu = time.perf_counter() + _BEAT_SECONDS, time.process_time()
        self._calls = 0

    def _require_fit(self) -> None:
        if not self._samples:
            return
        if not self.way.in_turn and self.copier.shares_files():
            raise WrongWay
        if not self.shared and (self.copier.costly or threading.active_count() > _THREADS):
            raise WrongWay(costly=True)

    def finish(self) -> None:
        """Raises WrongWay unless each sample, played alone, makes the moves that it made here."""
        self._settle(set(self._episodes))
        if not self._samples:
            return
        self._require_fit()
        self.announce(Stage.CHECKING)
        self.announce = lambda _: None
        copy = self._spare if self.shared else None
        for number, calls in self._samples.calls.items():
            self.copier.clean_up()
            copy = copy or self.load(number)
            episode = self._begin(number, copy)
            copy = copy if self.shared and not self._random_import else None
            for rewards, method, view, answer in calls:
                if comparable(self._call(episode, rewards, method, view)) != answer:
                    raise WrongWay


def _rows(view: BatchView) -> list[View]:
    """Of copies, so that a view which a policy keeps does not change under it."""
    count = len(view.episodes)
    shown: Any = view[3:]
    arrays = ([None] * count if a is None else read_only(a.copy()) for a in shown)
    rows = zip([view.t] * count, view.budget.tolist(), *arrays, strict=True)
    return list(map(partial(tuple.__new__, View), rows))  # twice as fast as View._make
