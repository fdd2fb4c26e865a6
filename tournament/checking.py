"""A short trial of one entrant under the real rules, in every game."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tournament.catalog.discovery import discover
from tournament.catalog.lineup import line_up
from tournament.catalog.policies import PolicyChoice, choose_policies
from tournament.catalog.scenarios import choose_scenarios
from tournament.catalog.settings import Settings
from tournament.catalog.submissions import HandIn
from tournament.catalog.trees import is_archive
from tournament.contracts.arrays import Ints
from tournament.contracts.entrant import Entrant, Source
from tournament.contracts.errors import Failure
from tournament.contracts.game import Metric
from tournament.contracts.limits import Terms
from tournament.contracts.results import Played
from tournament.contracts.scenario import Setup
from tournament.engine.referee import Task, referee

BASELINES = ("random", "ucb1", "thompson")
MAX_HORIZON = 1500
_EPISODES = (4, 16, 64, 256)
_SECONDS_PER_GAME = 2.8


@dataclass(frozen=True)
class Trial:
    entrant: Entrant
    setup: Setup
    failure: Failure | None
    ms_per_decision: float
    scores: dict[str, float]
    """The entrant's score under the empty name, then the baselines'."""

    @property
    def metric(self) -> Metric:
        metrics = self.setup.game.metrics
        return next((m for m in metrics if m.name == self.setup.rank_by), metrics[0])


def trials(target: PolicyChoice | Path, settings: Settings) -> Iterator[Trial]:
    """One per game, on the settings' own scenario for it if there is one."""
    catalog = discover()
    settings = replace(settings, paths=[], submissions=[], policies=[], episodes=None)
    if isinstance(target, Path) or (isinstance(target, str) and _is_path(target)):
        settings = replace(settings, paths=[HandIn.parse(target)])
    elif (
        isinstance(target, str)
        and target not in catalog.policies.by_name
        and Path(f"{target}.py").exists()
    ):
        settings = replace(settings, paths=[HandIn.parse(f"{target}.py")])
    else:
        settings = replace(settings, policies=[target])
    lineup = line_up(settings)
    (entrant,) = lineup.entrants
    baselines = choose_policies(catalog, BASELINES)
    by_game: dict[str, Setup] = {}
    for setup in (*lineup.setups, *choose_scenarios(catalog, None, None)):
        by_game.setdefault(setup.game_name, replace(setup, horizon=min(setup.horizon, MAX_HORIZON)))
    for setup in by_game.values():
        trial = _trial(entrant, setup, lineup.terms, baselines)
        yield trial
        if trial.failure and (trial.failure.status == "timeout" or not trial.failure.saw_rewards):
            return  # it would be the same, or as slow, in every game


def _is_path(text: str) -> bool:
    path = HandIn.parse(text).path
    named_like_one = path.suffix in (".py", ".ipynb") or is_archive(path.name) or path.parent.name
    return path.exists() or (bool(named_like_one) and "=" not in text)


def _trial(entrant: Entrant, setup: Setup, terms: Terms, baselines: list[Entrant]) -> Trial:
    """A few episodes to learn its speed, and then as many as fit in the time."""
    setup = replace(setup, episodes=_EPISODES[0])
    result, seconds, decisions = _timed(setup, entrant.source, terms)
    fitting = [
        n for n in _EPISODES[1:] if seconds / decisions * n * setup.horizon < _SECONDS_PER_GAME
    ]
    if isinstance(result, Played) and fitting:
        setup = replace(setup, episodes=min(fitting[-1], setup.block_size))
        result, seconds, decisions = _timed(setup, entrant.source, terms)
    ms, limit = 1000 * seconds / decisions, terms.limits.decision_ms
    if isinstance(result, Played) and ms > limit:  # a short trial fits in the time reserve
        reason = f"takes {ms:.1f} ms per decision; the limit is {limit:g} ms. Make it faster."
        result = Failure("timeout", reason)
    if isinstance(result, Failure):
        return Trial(entrant, setup, result, ms, {})
    trial = Trial(entrant, setup, None, ms, {})
    others = {baseline.name: _timed(setup, baseline.source, terms)[0] for baseline in baselines}
    for name, played in {"": result, **others}.items():
        if isinstance(played, Played):
            trial.scores[name] = float(played.metrics[trial.metric.name].mean())
    return trial


def _timed(setup: Setup, source: Source, terms: Terms) -> tuple[Played | Failure, float, int]:
    """The result, and the seconds and the decisions after the first round."""
    times, decisions = [], []

    def observe(t: int, episodes: Ints, *_: object) -> None:
        times.append(time.perf_counter())
        decisions.append(1 + int(np.count_nonzero(episodes[1:] != episodes[:-1])))

    result = referee(Task(setup, source, 0, 0, terms), observe)
    return result, times[-1] - times[0] if times else 0.0, max(sum(decisions[1:]), 1)
