"""One episode at a time of the engine's own rounds, behind Gymnasium's interface."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
from gymnasium import Env, spaces
from gymnasium.error import ResetNeeded

from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.policy import View
from tournament.engine.draws import Draws
from tournament.engine.episodes import Episodes
from tournament.engine.legality import legal_pulls
from tournament.engine.own_luck import watch_on
from tournament.engine.rounds import respond
from tournament.records.failure import MatchFailed
from tournament.records.moves import recommended_arms
from tournament.records.scenario import ResolvedScenario

Observation = dict[str, Floats]
_OF_THE_ENGINE = "_episodes", "_last", "_watch"


class ScenarioEnv(Env[Observation, Any]):
    """A step's reward is the money from the rewards that a policy would see after that round."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self._scenario, self.rules = scenario, scenario.rules
        if self.rules.seats == 2:
            raise InputError(f"{scenario.name} is a duel, and an environment has only one seat.")
        parts = *scenario.layers, scenario.game
        self._watch = watch_on(scenario.game_name, scenario.outside_code, parts, playing=True)
        self._begin(0)  # to learn the context's shape
        boxes: dict[str, Any] = {}
        for name, shown in self._observation().items():
            low, high = (0, self.rules.horizon) if name in ("t", "pulls") else (-np.inf, np.inf)
            boxes[name] = spaces.Box(low, high, shown.shape, dtype=np.float64)
        self.action_space = spaces.Discrete(self.rules.n_arms)
        self.observation_space = cast(Any, spaces.Dict(boxes))
        self._playing = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy plays the episode again, since the engine's arrays show each other's memory."""
        kept = {name: value for name, value in vars(self).items() if name not in _OF_THE_ENGINE}
        return ScenarioEnv, (self._scenario,), kept

    def __setstate__(self, kept: dict[str, Any]) -> None:
        self._begin(kept["_seed"])
        for action in kept["_actions"]:
            self.step(action)
        vars(self).update(kept)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._begin(int(self.np_random.integers(2**63)))  # so not the episodes of a run's seed
        return self._observation(), {"view": self._view(), "seen": []}

    def _begin(self, seed: int) -> None:
        with self._games_turn():
            self._episodes = Episodes(self._scenario, Draws(seed, self._scenario, 0), 0, True)
        self._playing, self._owed, self._budget = True, 0.0, float(self.rules.budget)
        self._last, self._seed, self._actions = self._episodes.view(), seed, list[Any]()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("call reset() to begin an episode.")
        episodes, rules, answer = self._episodes, self.rules, np.reshape(action, -1)
        recommending, seen = episodes.t == rules.horizon, list[tuple[int, float]]()
        with self._games_turn():
            if recommending:
                episodes.note_recommendation(recommended_arms(answer, 1, rules))
            else:
                arrived = respond(episodes, *legal_pulls(answer, 1, rules, episodes.t), self._note)
                seen = [(arms.item(), rewards.item()) for _, arms, rewards in arrived]
            to_recommend = rules.recommends and not recommending
            self._playing = bool(episodes.n_live) and (episodes.t < rules.horizon or to_recommend)
            measured = {} if self._playing else episodes.measure(final=True)
        self._actions.append(answer.copy())
        metrics = {name: values.item() for name, values in measured.items()}
        info = {"view": self._view(), "seen": seen} | ({"metrics": metrics} if metrics else {})
        return self._observation(), self._reward(seen, metrics), not self._playing, False, info

    def _note(
        self, t: int, _: Ints, arms: Ints, coins: Ints, rewards: Floats, budget: Floats, __: Floats
    ) -> None:
        self._owed += self.rules.coins * self.rules.payoff(rewards.item())
        self._budget = budget.item()

    def _reward(self, seen: list[tuple[int, float]], metrics: dict[str, float]) -> float:
        if self.rules.recommends:  # only the recommendation counts
            first = self._scenario.game.metrics[0]
            return first.sign * metrics.get(first.name, 0.0)
        money = sum(self.rules.coins * self.rules.payoff(reward) for _, reward in seen)
        paid = float(money) if self._playing else self._owed  # the end pays what was never seen
        self._owed -= paid
        return paid

    def _view(self) -> View:
        """After ruin the engine shows nothing, so the last view serves."""
        if self._episodes.n_live:
            self._last = self._episodes.view()
        last = self._last
        context = None if last.context is None else last.context[0].copy()
        counts = last.pulls[0].copy(), last.totals[0].copy(), last.means[0].copy()
        return View(self._episodes.t, self._budget, *counts, context)

    def _observation(self) -> Observation:
        fields = self._view()._asdict()
        if np.isinf(self.rules.budget):
            del fields["budget"]
        return {
            name: np.array(value, np.float64, ndmin=1)
            for name, value in fields.items()
            if value is not None
        }

    @contextmanager
    def _games_turn(self) -> Iterator[None]:
        try:
            with self._watch:
                yield
        except MatchFailed as failed:
            raise InputError(f"the agent {failed.failure.reason}") from None
