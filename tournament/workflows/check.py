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
from tournament.contracts.arrays import Ints
from tournament.contracts.game import Metric
from tournament.engine.referee import Task, referee
from tournament.records.entrant import Entrant, Source
from tournament.records.failure import Failure
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.submissions.archives import is_archive
from tournament.submissions.hand_ins import HandIn

BASELINES = ("random", "ucb1", "thompson")
MAX_HORIZON = 1500
_EPISODES = (4, 16, 64, 256)
_SECONDS_PER_GAME = 2.8


@dataclass(frozen=True)
class Trial:
    entrant: Entrant
    scenario: ResolvedScenario
    failure: Failure | None
    ms_per_decision: float
    scores: dict[str, float]
    """The entrant's score under the empty name, then the baselines'."""

    @property
    def metric(self) -> Metric:
        metrics = self.scenario.game.metrics
        return next((m for m in metrics if m.name == self.scenario.rank_by), metrics[0])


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
    by_game: dict[str, ResolvedScenario] = {}
    for scenario in (*lineup.scenarios, *choose_scenarios(catalog, None, None)):
        by_game.setdefault(
            scenario.game_name, replace(scenario, horizon=min(scenario.horizon, MAX_HORIZON))
        )
    for scenario in by_game.values():
        trial = _trial(entrant, scenario, lineup.sandbox, baselines)
        yield trial
        if trial.failure and (trial.failure.status == "timeout" or not trial.failure.saw_rewards):
            return  # it would be the same, or as slow, in every game


def _is_path(text: str) -> bool:
    path = HandIn.parse(text).path
    named_like_one = path.suffix in (".py", ".ipynb") or is_archive(path.name) or path.parent.name
    return path.exists() or (bool(named_like_one) and "=" not in text)


def _trial(
    entrant: Entrant, scenario: ResolvedScenario, sandbox: SandboxConfig, baselines: list[Entrant]
) -> Trial:
    """A few episodes to learn its speed, and then as many as fit in the time."""
    scenario = replace(scenario, episodes=_EPISODES[0])
    result, seconds, decisions = _timed(scenario, entrant.source, sandbox)
    fitting = [
        n for n in _EPISODES[1:] if seconds / decisions * n * scenario.horizon < _SECONDS_PER_GAME
    ]
    if isinstance(result, EpisodeResults) and fitting:
        scenario = replace(scenario, episodes=min(fitting[-1], scenario.block_size))
        result, seconds, decisions = _timed(scenario, entrant.source, sandbox)
    ms, limit = 1000 * seconds / decisions, sandbox.limits.decision_ms
    if isinstance(result, EpisodeResults) and ms > limit:  # a short trial fits in the time reserve
        reason = f"takes {ms:.1f} ms per decision; the limit is {limit:g} ms. Make it faster."
        result = Failure("timeout", reason)
    if isinstance(result, Failure):
        return Trial(entrant, scenario, result, ms, {})
    trial = Trial(entrant, scenario, None, ms, {})
    others = {
        baseline.name: _timed(scenario, baseline.source, sandbox)[0] for baseline in baselines
    }
    for name, played in {"": result, **others}.items():
        if isinstance(played, EpisodeResults):
            trial.scores[name] = float(played.metrics[trial.metric.name].mean())
    return trial


def _timed(
    scenario: ResolvedScenario, source: Source, sandbox: SandboxConfig
) -> tuple[EpisodeResults | Failure, float, int]:
    """The result, and the seconds and the decisions after the first round."""
    times, decisions = [], []

    def observe(t: int, episodes: Ints, *_: object) -> None:
        times.append(time.perf_counter())
        decisions.append(1 + int(np.count_nonzero(episodes[1:] != episodes[:-1])))

    result = referee(Task(scenario, source, 0, 0, sandbox), observe)
    return result, times[-1] - times[0] if times else 0.0, max(sum(decisions[1:]), 1)
