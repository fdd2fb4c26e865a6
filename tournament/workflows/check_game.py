"""Try a game for the faults that would make its leaderboards wrong or unfair."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tournament.catalog.discovery import discover, game_fault
from tournament.catalog.scenarios import scenario_of
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.errors import InputError
from tournament.contracts.game import Game
from tournament.contracts.policy import BatchPolicy, BatchView
from tournament.contracts.selection import top_arms
from tournament.engine.draws import Draws
from tournament.engine.duel import BothSeats
from tournament.engine.rounds import Observer, play_rounds
from tournament.records.failure import MatchFailed
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.referee import blamed_on
from tournament.scheduling.summary import summarise

DEFAULT_KEYS = {"arms": {"count": 4, "low": 0.2, "high": 0.8}, "horizon": 100, "episodes": 400}
_FEW = 8
_Z = 5.0
"""Standard errors. An honest game is this far out less than once in a million tests."""


def game_faults(game: type[Game] | str, keys: Mapping[str, Any]) -> list[str]:
    """One sentence for each fault, with its remedy."""
    catalog = discover()
    try:
        cls = catalog.games.find(game).value if isinstance(game, str) else game
        if fault := game_fault(cls):
            return [f"The game is {getattr(cls, '__name__', cls)}, {fault}"]
        duel = {"opponents": "all"} if cls.seats == 2 else {}
        scenario = scenario_of(catalog, cls, {**DEFAULT_KEYS, **duel, **keys})
        with blamed_on(scenario):
            faults = [*_dependence(replace(scenario, episodes=_FEW)), *_bias(scenario)]
    except InputError as error:
        return [str(error)]
    return [f"{cls.__name__} {fault}" for fault in faults]


class _Dice(BatchPolicy):
    """Plays at random, and makes the same moves in step and in turn."""

    def __init__(self, scenario: ResolvedScenario, seat: int) -> None:
        self.rules, self.n_episodes, self._seat = scenario.rules, scenario.episodes_in(0), seat

    def choose(self, view: BatchView) -> Ints:
        rng = np.random.default_rng([view.t, self._seat])
        lots = rng.random((self.n_episodes, self.rules.n_arms))[view.episodes]
        return top_arms(lots, self.rules.plays, rng) * (self.rules.coins // self.rules.plays)

    def recommend(self, view: BatchView) -> Ints:
        arms: Ints = view.means.argmax(axis=1)
        return arms


def _play(
    scenario: ResolvedScenario,
    observer: Observer | None = None,
    in_turn: bool = False,
    judged: bool = False,
) -> EpisodeResults:
    draws, seats = Draws(0, scenario, 0), [_Dice(scenario, n) for n in range(scenario.rules.seats)]
    dice = BothSeats(seats, scenario.rules) if len(seats) == 2 else seats[0]
    return play_rounds(scenario, draws, dice, observer, in_turn=in_turn, judged=judged)


def _dependence(scenario: ResolvedScenario) -> Iterator[str]:
    def trace(in_turn: bool) -> object:
        rounds: list[tuple[Any, ...]] = []

        def observe(t: int, episodes: Ints, *columns: Any) -> None:
            rows = zip(episodes.tolist(), *(column.tolist() for column in columns), strict=True)
            rounds.extend((t, *row) for row in rows)

        metrics = _play(scenario, observe, in_turn).metrics
        return sorted(rounds), {name: values.tolist() for name, values in metrics.items()}

    first = trace(in_turn=False)
    if trace(in_turn=False) != first:
        yield (
            "plays differently a second time with the same seed. Keep what changes on `world`, "
            "not on the game or in a module, and take random numbers from world.luck."
        )
    elif trace(in_turn=True) != first:
        yield (
            "plays an episode differently alone than among others, so entrants would not meet the "
            "same luck. Take random numbers from world.luck, or from pulls.uniform for rewards, "
            "and compute each row from that row alone: (a * b).sum(axis=-1), for one, not a @ b."
        )
    with suppress(MatchFailed):  # it may object to random moves, but not break on them
        _play(scenario, judged=True)


def _bias(scenario: ResolvedScenario) -> Iterator[str]:
    """From one block of uniform play."""
    n_episodes = scenario.episodes_in(0)
    surplus, first_means = np.zeros((2, n_episodes)), np.zeros((n_episodes, scenario.arms.count))

    def observe(
        t: int, episodes: Ints, arms: Ints, _: Ints, rewards: Floats, __: Floats, means: Floats
    ) -> None:
        expected = means[np.arange(len(arms)), arms]
        good = expected > means.mean(axis=1)  # apart, so that opposite errors do not cancel
        np.add.at(surplus, (good.astype(np.int64), episodes), rewards - expected)
        if t == 1:
            first_means[episodes] = means

    metrics = _play(scenario, observe).metrics
    is_duel = scenario.rules.seats == 2  # which has no regret, and where pulls may interfere
    if not is_duel and any(abs(row.mean()) > _margin(row) for row in surplus):
        yield (
            "gives rewards whose average is not the arm's mean, so its regret is wrong. Make "
            "draw_rewards average to pulls.means, and change world.means to change what arms pay."
        )
    leads = (first_means - first_means.mean(axis=1, keepdims=True)).T
    if favoured := [arm for arm, lead in enumerate(leads) if lead.mean() > _margin(lead)]:
        yield (
            f"favours arm {favoured[0]} across episodes, so a policy could win by always playing "
            "it. Build the means from world.base, which is shuffled, or from world.luck."
        )
    for metric in scenario.game.metrics:
        values = metrics[metric.name]
        if metric.unit == "share" and not ((values >= 0) & (values <= 1)).all():
            yield f"measures the share '{metric.name}' outside 0 to 1. Give it another unit."
    yield from _formulas(scenario, metrics[scenario.game.metrics[0].name])


def _formulas(scenario: ResolvedScenario, played: Floats) -> Iterator[str]:
    summary, first = summarise(scenario), scenario.game.metrics[0]
    margin = _margin(played) + _Z * (first.unit == "rate") / len(played)
    found = f"uniform play gets {played.mean():.4g} in '{first.name}'"
    if scenario.has_formula("scale"):
        uniform, best = summary.scale
        if abs(played.mean() - uniform) > margin + 0.05 * abs(best - uniform):
            yield (
                f"has a scale that begins at {uniform:.4g}, but {found}. Correct scale(), or "
                "delete it to have both ends measured."
            )
        elif first.sign * (best - uniform) < -margin:
            yield (
                f"has a scale whose best end, {best:.4g}, is worse than uniform play. Correct "
                f"scale(), or say that {first.better} is not better."
            )
    if summary.ceiling is not None and first.sign * (played.mean() - summary.ceiling) > margin:
        yield f"has a ceiling of {summary.ceiling:.4g}, but {found}. Correct ceiling()."


def _margin(values: Floats) -> float:
    return _Z * float(values.std() / np.sqrt(len(values))) + 1e-9
