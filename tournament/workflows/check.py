"""A short trial of one entrant under the real rules."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from pathlib import Path

from tournament.catalog.discovery import discover
from tournament.catalog.lineup import Lineup, line_up
from tournament.catalog.marking import Marking
from tournament.catalog.policies import PolicyChoice, choose_policies
from tournament.catalog.settings import Settings
from tournament.contracts.arrays import Floats, Ints
from tournament.contracts.game import Metric
from tournament.downloads.archives import is_archive
from tournament.downloads.hand_ins import HandIn
from tournament.downloads.students import part_of
from tournament.engine.rounds import Observer
from tournament.entrants.advice import OUTSIDE_RANDOMNESS
from tournament.entrants.playing.ways import Way
from tournament.entrants.reading.finding import Choice
from tournament.records.entrant import Entrant, Source
from tournament.records.failure import Failure
from tournament.records.limits import SandboxConfig
from tournament.records.results import EpisodeResults
from tournament.records.scenario import ResolvedScenario
from tournament.scheduling.launch import Attempt
from tournament.scheduling.referee import Task, last_attempt, referee

BASELINES = ("random", "ucb1", "thompson")
MAX_HORIZON = 1500
MAX_SCENARIOS = 12
_EPISODES = (4, 16, 64, 256)
_CLEAR_ERRORS = 3
_SECONDS_PER_GAME = 2.0
_SECONDS_WORTH_A_WORD = 5.0


@dataclass(frozen=True)
class Trial:
    entrant: Entrant
    scenario: ResolvedScenario
    failure: Failure | None
    ms_per_decision: float
    scores: dict[str, float]
    """The entrant's score under the empty name, then the baselines'."""
    warning: str = ""
    """What is allowed but unwise, as the rest of a sentence about the entrant."""
    like_random: bool = False
    """Whether it shows no sign of learning, where a baseline does."""

    @property
    def metric(self) -> Metric:
        metrics = self.scenario.game.metrics
        return next((m for m in metrics if m.name == self.scenario.rank_by), metrics[0])


def trials(target: PolicyChoice | Path, settings: Settings) -> Iterator[Trial]:
    """On the scenarios that the settings name, or else on one for each game that a run plays."""
    has_played = False
    for trial in _trials(target, settings):
        has_played |= not (trial.failure and trial.failure.skipped)
        yield trial
    if not (has_played or settings.scenarios or settings.suite):
        yield from _trials(target, replace(settings, suite=["duels"]))


def _trials(target: PolicyChoice | Path, settings: Settings) -> Iterator[Trial]:
    catalog = discover()
    settings = replace(settings, paths=[], submissions=[], late=[], policies=[], episodes=None)
    settings = replace(settings, marking=Marking())  # so that no model solution plays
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
    baselines = choose_policies(catalog, BASELINES)
    for entrant in _parts_in(lineup, settings):
        by_rules: dict[object, ResolvedScenario] = {}
        for scenario in (s for s in lineup.scenarios if lineup.plays(entrant, s)):
            short = replace(scenario, horizon=min(scenario.horizon, MAX_HORIZON))
            by_rules.setdefault(
                short.rules if settings.scenarios or settings.suite else short.game_name, short
            )
        for scenario in list(by_rules.values())[:MAX_SCENARIOS]:
            rival = lineup.opponents.get(scenario.name, baselines[::-1])[0].source
            task = partial(Task, block=0, seed=0, sandbox=lineup.sandbox)
            task = partial(task, rival=rival if scenario.rules.seats == 2 else None)
            trial = _trial(entrant, scenario, task, lineup.sandbox, baselines)
            yield trial
            fault = trial.failure
            if not fault or fault.skipped:
                continue
            own_rule = fault.status == "invalid" and scenario.defining("check_pulls")
            if fault.status == "timeout" or not (fault.saw_rewards or own_rule):
                break  # it would be the same, or as slow, in every game


def _parts_in(lineup: Lineup, settings: Settings) -> list[Entrant]:
    """Of one file, only the parts that name it, if any do."""
    files = {hand_in.path.name for hand_in in settings.paths}
    named = {
        p.name for p in settings.parts if Path(Choice.parse(p.entry).file).name in files - {""}
    }
    return [entrant for entrant in lineup.entrants if part_of(entrant) in named] or lineup.entrants


def _is_path(text: str) -> bool:
    path = HandIn.parse(text).path
    named_like_one = path.suffix in (".py", ".ipynb") or is_archive(path.name) or path.parent.name
    return path.exists() or bool(named_like_one)


def _trial(
    entrant: Entrant,
    scenario: ResolvedScenario,
    task: Callable[[ResolvedScenario, Source], Task],
    sandbox: SandboxConfig,
    baselines: list[Entrant],
) -> Trial:
    """A few episodes to learn its speed, and then as many as fit in the time."""
    whole, scenario = scenario, replace(scenario, episodes=min(_EPISODES[0], scenario.episodes))
    first = played = _timed(task(scenario, entrant.source))
    outcome = first.attempt.outcome
    repeats = not isinstance(outcome, EpisodeResults) or (
        _timed(task(scenario, entrant.source)).moves == first.moves
    )
    each = first.seconds / scenario.episodes
    fitting = [n for n in _EPISODES[1:] if each * n < _SECONDS_PER_GAME]
    if first.ms > sandbox.limits.decision_ms:  # only a real block shows if the reserve covers that
        fitting = [] if first.attempt.costs.renewals else [whole.episodes]
    if isinstance(outcome, EpisodeResults) and fitting:
        scenario = replace(scenario, episodes=min(fitting[-1], whole.episodes, whole.block_size))
        played = _timed(task(scenario, entrant.source))
    if isinstance(result := played.attempt.outcome, Failure):
        return Trial(entrant, scenario, result, 0.0, {})
    warning = _cost_of_state(played, scenario, whole) if repeats else OUTSIDE_RANDOMNESS
    trial = Trial(entrant, scenario, None, played.ms, {}, warning)
    others = {each.name: referee(task(scenario, each.source)) for each in baselines}
    values = {
        name: results.metrics[trial.metric.name]
        for name, results in {"": result, **others}.items()
        if isinstance(results, EpisodeResults)
    }
    scores = {name: float(each.mean()) for name, each in values.items()}
    return replace(trial, scores=scores, like_random=_is_like_random(values, trial.metric))


def _is_like_random(values: dict[str, Floats], metric: Metric) -> bool:
    """Its gain over random play may be luck, and falls well short of a baseline's that is not."""
    if "random" not in values or len(values[""]) < 2:
        return False
    gains = {name: metric.sign * (each - values["random"]) for name, each in values.items()}
    clear = {
        name: gain.mean()
        for name, gain in gains.items()
        if gain.mean() > _CLEAR_ERRORS * gain.std(ddof=1) / len(gain) ** 0.5
    }
    return bool(clear and "" not in clear and gains[""].mean() < 0.75 * max(clear.values()))


@dataclass(frozen=True)
class _Timed:
    attempt: Attempt
    ms: float
    """The entrant's own, per decision."""
    seconds: float
    """From the first round to the last, by the clock."""
    moves: list[tuple[int, int, int, int]]
    """Of a first, short trial: each episode, round, arm and its coins."""


def _timed(task: Task) -> _Timed:
    rounds: list[tuple[float, int]] = []
    moves: list[tuple[int, int, int, int]] = []

    def observe(t: int, episodes: Ints, arms: Ints, coins: Ints, *_: object) -> None:
        numbers = episodes.tolist()
        rounds.append((time.perf_counter(), len(set(numbers))))
        if task.scenario.episodes <= _EPISODES[0]:
            moves.extend(zip(numbers, repeat(t), arms.tolist(), coins.tolist()))

    def watch() -> Observer:
        rounds.clear()
        moves.clear()
        return observe

    attempt = last_attempt(task, watch)
    ms = 1000 * attempt.costs.deciding / max(sum(count for _, count in rounds), 1)
    seconds = rounds[-1][0] - rounds[0][0] if rounds else 0.0
    return _Timed(attempt, ms, seconds, sorted(moves))


def _cost_of_state(played: _Timed, scenario: ResolvedScenario, whole: ResolvedScenario) -> str:
    """Where keeping its episodes apart takes a new import or a new process for each."""
    attempt = played.attempt
    each = (attempt.costs.importing + attempt.costs.deciding) / scenario.episodes
    cost = f"about {each:.2g} s an episode, or {each * whole.episodes:,.0f} s for {whole.name}"
    if attempt.way is Way.ALONE and scenario.episodes > 1:
        return (
            f"leaves something on a library, so each episode needs a new process: {cost}. "
            "Keep that on self."
        )
    if attempt.costs.renewals and each * whole.episodes > _SECONDS_WORTH_A_WORD:
        return (
            f"is imported again for each episode: {cost}. One import serves them all if it draws "
            "no random numbers, and play changes no global, class attribute, cache or file. Keep "
            "what changes on self."
        )
    return ""
