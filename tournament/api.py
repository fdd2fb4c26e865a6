"""A tournament from end to end: catalog, engine, standings, report."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tournament.catalog.lineup import Lineup, line_up
from tournament.catalog.request import note_end, note_start, request_to_store
from tournament.catalog.scenarios import MAX_DECISIONS
from tournament.catalog.settings import Settings, load_settings
from tournament.contracts.errors import InputError
from tournament.downloads.pseudonyms import pseudonym, with_pseudonyms
from tournament.records.results import ScenarioSummary
from tournament.records.scenario import ResolvedScenario
from tournament.report import folder, publication
from tournament.report.masthead import Masthead
from tournament.results import Results, idle_built_ins
from tournament.sandbox.process import require_confinement
from tournament.scheduling.pairings import Duels
from tournament.scheduling.schedule import Progress, Schedule
from tournament.scheduling.summary import summarise, with_measured_scale
from tournament.standings import memory, settling
from tournament.standings.boards import all_boards
from tournament.store.database import Store
from tournament.store.manifest import RunManifest, join_blocks, latest, save, software

__all__ = ["Results", "last_run", "play", "publish", "run"]


def run(*paths: str | Path, config: str | Path | bool | None = None, **options: Any) -> Results:
    """Do what `tournament run` does, and return the leaderboards as DataFrames.

    `options` are the keys of tournament.toml, such as `policies`, `scenarios`, `episodes`, `seed`
    and `jobs`. `policies` may also hold classes and instances, and `scenarios` Scenario objects.
    `out=False` writes no leaderboards, and `config=False` ignores tournament.toml.
    Raises InputError on bad input. A failed entrant raises nothing; see `Results.failures`.
    """
    settings = load_settings(config, **{"paths": paths or None} | options)
    with settings.safe_imports():
        lineup = line_up(settings)
        results = play(settings, lineup)
        publish(settings, results)
    for problem in (*lineup.problems, *lineup.replaced):
        warnings.warn(problem, stacklevel=2)
    return results


def play(settings: Settings, lineup: Lineup, progress: Progress = lambda *_: None) -> Results:
    """Play what the store lacks, and record the run there."""
    _refuse_early(settings, lineup)
    summaries = [summarise(scenario) for scenario in lineup.scenarios]
    first = settling.planned(summaries, settings.settle, settings.max_episodes)
    _refuse_too_large(lineup, first)
    with Store(settings.store) as store, store.blocks_kept():
        note_start(settings, lineup)
        manifest, played, reused = _play_matches(store, settings, lineup, first, progress)
        for look in range(1, max(map(settling.looks, first))):
            if not (longer := settling.next_look(first, manifest.load(store), look)):
                break
            manifest, more, reused = _play_matches(store, settings, lineup, longer, progress)
            played += more
        if all_installed := settings.policies is None:
            manifest = _without_idle(manifest)
        save(store, settings.run_name, replace(manifest, asked=request_to_store(settings, lineup)))
        note_end(settings)
        results = replace(_results(store, manifest), all_installed=all_installed)
    return replace(results, problems=lineup.problems, blocks_played=played, blocks_reused=reused)


def _play_matches(
    store: Store,
    settings: Settings,
    lineup: Lineup,
    summaries: list[ScenarioSummary],
    progress: Progress,
) -> tuple[RunManifest, int, int]:
    """The record of the run, not yet saved, and how many blocks were played and reused."""
    entrants, sandbox = lineup.entrants, lineup.sandbox
    sizes = zip(lineup.scenarios, summaries, strict=True)
    scenarios = [replace(scenario, episodes=summary.episodes) for scenario, summary in sizes]
    seed = store.secret if settings.seed is None else settings.seed
    schedule, solos = Schedule(store, seed, sandbox), [s for s in scenarios if s.rules.seats == 1]
    planned = {
        s.name: {e.name: schedule.add(s, lineup.source_in(e, s)) for e in entrants} for s in solos
    }
    duels = {s.name: _plan_duels(schedule, s, lineup) for s in scenarios if s.rules.seats == 2}
    unscaled = {s.name for s in solos if not s.has_formula("scale")}
    oracle = {
        s.name: schedule.add(s, None).blocks
        for s in solos
        if settings.out or s.name in unscaled or s.rank_by
    }
    played = schedule.play(settings.jobs, settings.scheduler, progress)
    summaries = [
        with_measured_scale(s, join_blocks(store, oracle[s.name])) if s.name in unscaled else s
        for s in summaries
    ]
    matches = {
        board: {name: match.failure or match.blocks for name, match in by_name.items()}
        for board, by_name in planned.items()
    }
    pairings, versions = {}, software(scenarios)
    for scenario in (s for s in scenarios if s.name in duels):
        seen = [s for s in scenarios if scenario.private or not s.private]  # public by public alone
        averaged = [duels[s.name] for s in seen] if all(s.is_round_robin for s in seen) else []
        matches[scenario.name], pairings[scenario.name] = duels[scenario.name].outcome(averaged)
    manifest = RunManifest(
        seed, sandbox, settings.pseudonyms, summaries, entrants, matches, oracle, versions
    )
    return replace(manifest, opponents=lineup.opponents, pairings=pairings), played, schedule.reused


def _plan_duels(schedule: Schedule, scenario: ResolvedScenario, lineup: Lineup) -> Duels:
    entrants = {e.name: lineup.source_in(e, scenario) for e in lineup.entrants}
    field = {e.name: e.source for e in lineup.opponents.get(scenario.name, ())}
    return Duels(schedule, scenario, entrants, field)


def _without_idle(manifest: RunManifest) -> RunManifest:
    """Built-ins that nobody asked for, and that played nothing, are no part of the run."""
    played = {(s, name): m for s, own in manifest.matches.items() for name, m in own.items()}
    gone = idle_built_ins(manifest.entrants, played)
    matches = {
        scenario: {name: match for name, match in own.items() if name not in gone}
        for scenario, own in manifest.matches.items()
    }
    entrants = [entrant for entrant in manifest.entrants if entrant.name not in gone]
    return replace(manifest, entrants=entrants, matches=matches)


def publish(
    settings: Settings,
    results: Results,
    more: Callable[[Results], dict[str, bytes]] | None = None,
    links: dict[str, str] | None = None,
    *,
    facts: dict[str, str] | None = None,
    tags: dict[str, str] | None = None,
    reasons: dict[str, str] | None = None,
    about: dict[str, list[str]] | None = None,
) -> None:
    """Write the leaderboards to `settings.out`, under `settings.title` and a link to its `url`.

    A caller may add to index.html and the Markdown pages. Its words are shown as plain text.
    - `more` makes further files, and `links` leads to them: {"History": "history.html"}.
    - `facts` stand under the title, in their order: {"Closes": "1 March 2027, 23:59 UTC"}.
    - `tags` stand beside a board's name: {"final": "private"}.
    - `reasons` say why an entrant failed, on each board where it did: {"entrant-07": "has no
      policy"}. The keys are the names in `results`, even under pseudonyms. The words are
      published as they are, so they must give away no name, path or private scenario.
    - `about` gives lines for an entrant's own view, by its published name.
    """
    if settings.out is None:
        return
    with Store(settings.store) as store:
        shown = results if settings.reveal else results.public()
        finished, boards = shown.run, shown.boards
        reasons = reasons or {}
        if settings.pseudonyms:
            failed = (entrant for entrant in finished.entrants if entrant.name in reasons)
            reasons = {pseudonym(e, store.secret): reasons[e.name] for e in failed}
            finished = with_pseudonyms(finished, store.secret)
            boards = all_boards(finished)
        title = settings.title.strip() or Masthead.title
        masthead = Masthead(
            title, settings.url, facts or {}, links or {}, tags or {}, reasons, about or {}
        )
        files = publication.leaderboard_files(finished, boards, settings.out, masthead)
        files |= more(shown) if more else {}
        with store.locked():
            folder.replace_contents(settings.out, files)


def last_run(store: Store, name: str | None = None) -> tuple[RunManifest, Results]:
    """Of that name or, given None, of any."""
    manifest = latest(store, name)
    return manifest, _results(store, manifest)


def _results(store: Store, manifest: RunManifest) -> Results:
    finished = manifest.load(store)
    return Results(finished, all_boards(finished))


def _refuse_too_large(lineup: Lineup, summaries: list[ScenarioSummary]) -> None:
    players = {s.name: sum(lineup.plays(e, s) for e in lineup.entrants) for s in lineup.scenarios}
    memory.require_memory(summaries, players)
    most = sum(players[s.name] * settling.most_episodes(s) * s.horizon for s in summaries)
    if most > MAX_DECISIONS:  # only under --settle, since the line-up has checked its own size
        raise InputError(
            f"--settle could take {most:,} decisions; the limit is {MAX_DECISIONS:,}. "
            "Lower --max-episodes."
        )


def _refuse_early(settings: Settings, lineup: Lineup) -> None:
    if settings.max_episodes and not settings.settle:
        raise InputError(
            "--max-episodes says where --settle stops. Add --settle, or use --episodes."
        )
    if settings.out:
        settings.require_private(settings.store)
        folder.check_free(settings.out, publication.table_names(s.name for s in lineup.scenarios))
    if lineup.confined and not settings.scheduler:  # a cluster's workers test themselves
        require_confinement()
