"""`tournament runs`, `compare`, `replay` and `export`: looking into the store."""

import math
from datetime import datetime
from pathlib import Path

from tournament import api
from tournament.catalog.settings import Settings
from tournament.cli.progress import Progress
from tournament.cli.terminal import command, explain, say, table
from tournament.downloads.pseudonyms import find_entrant
from tournament.entrants.advice import OUTSIDE_RANDOMNESS
from tournament.records.failure import Failure
from tournament.report import folder, head_to_head, wording
from tournament.report.plots.replay import replay_plot
from tournament.store.database import Store
from tournament.store.runs import named_runs, prune
from tournament.workflows.export import export_files, left_behind
from tournament.workflows.replay import Episode, replay_episode


def runs(settings: Settings, pruning: bool) -> None:
    with Store(settings.store, write=False) as store:
        found = named_runs(store)
    if pruning:
        with Progress("Pruning"), Store(settings.store) as store:
            dropped, blocks = prune(store)
            found = named_runs(store)
        say(f"Deleted superseded runs: {dropped}; blocks that only they needed: {blocks:,}.\n")
    cells = [
        [
            run.name,
            run.finished and f"{datetime.fromisoformat(run.finished).astimezone():%Y-%m-%d %H:%M}",
            str(run.entrants),
            str(run.superseded),
            ", ".join(run.scenarios[:6]) + ", ..." * (len(run.scenarios) > 6),
        ]
        for run in found
    ]
    table(["run", "finished", "entrants", "superseded", "scenarios"], cells, left=(0, 1, 4))
    if any(run.superseded for run in found):
        say("\nAdd --prune to delete what only superseded runs need.", "dim")


def compare(settings: Settings, first: str, second: str) -> None:
    with Progress("Reading the run"), Store(settings.store, write=False) as store:
        results = api.last_run(store, settings.run_to_read)[1]
        first, second = (
            find_entrant(results.run.entrants, n, store.secret).name for n in (first, second)
        )
    cells = []
    for c in results.comparisons(first, second):
        metric = c.board.metric
        hint = (
            f"; about {c.episodes_needed:,} episodes would settle it" if c.episodes_needed else ""
        )
        cells.append(
            [
                c.board.name,
                f"{wording.label(metric)} {wording.arrow(metric)}",
                wording.number(c.difference, metric, signed=True),
                wording.interval(c.low, c.high, metric, signed=True),
                head_to_head.verdict(c) + hint,
                head_to_head.notes(c),
            ]
        )
    say(f"{first} less {second}, episode by episode on the same draws\n")
    headings = ["board", "metric", "difference", "95% interval", "verdict", "note"]
    table(headings, cells, left=(0, 1, 4, 5))
    for summary in (summary for summary in results.run.scenarios if summary.is_round_robin):
        for pair in results.run.pairs[summary.name]:
            if (pair.policy, pair.opponent) == (first, second):
                record = f"won {pair.wins}, tied {pair.ties} and lost {pair.losses}"
                say(f"\nOn {summary.name} that is against all. Against {second}, {first} {record}.")
    say("\n↑ means higher is better, ↓ lower. Each interval holds by itself, at 95%.", "dim")


def replay(
    settings: Settings, name: str, scenario: str | None, episode: int, to: Path, against: str | None
) -> int:
    settings.require_private(to)
    with Progress("Replaying"):
        replayed = replay_episode(settings, name, scenario, episode, against)
    finding, subject = replayed.finding, f"{replayed.entrant.name} on {replayed.scenario.name}"
    if isinstance(finding, Failure):
        say(f"{subject}: {finding.status}", "bold")
        say(f"It {finding.reason}")
        explain(finding)
        return 0
    subject += f" against {finding.opponent}" if finding.opponent else ""
    title = f"{subject}, episode {episode}"
    say(title, "bold")
    rows = finding.pulls.round(4).itertuples(index=False)
    cells = [[x if isinstance(x, str) else f"{x:.10g}" for x in row] for row in rows]
    table(list(finding.pulls.columns), cells, left=(2,) if "name" in finding.pulls else ())
    if finding.means is not None:
        names = [f" ({name})" for name in finding.names or ()] or [""] * len(finding.means)
        means = (f"arm {i}{names[i]} {mean:.4g}" for i, mean in enumerate(finding.means))
        say("\nTrue means: " + ", ".join(means))
    if cells:
        to.mkdir(mode=0o700, parents=True, exist_ok=True)
        picture = to / f"{folder.file_name(name)}.{replayed.scenario.name}.{episode}.svg"
        picture.write_bytes(replay_plot(title, finding.pulls, finding.means, finding.names))
        say(f"Picture: {picture}")
    return _agreement(finding)


def _agreement(episode: Episode) -> int:
    def spelled(metrics: dict[str, float]) -> str:
        return ", ".join(f"{name} {value:.10g}" for name, value in metrics.items())

    if episode.software_changed:
        say("The engine or its libraries have changed since this run, so the replay may differ.")
    say(f"Stored result: {spelled(episode.stored)}")
    if episode.replayed == episode.stored:
        say("The replay agrees with the stored result.", "bold")
        return 0
    again = episode.replayed
    if episode.software_changed and _alike_but_for_rounding(again, episode.stored):
        say("The replay agrees with the stored result, but for the last digits.", "bold")
        return 0
    say(f"This replay: {again.reason if isinstance(again, Failure) else spelled(again)}")
    cause = (
        "The stored result stands. To see that very episode, use the version that played it."
        if episode.software_changed
        else f"The policy {OUTSIDE_RANDOMNESS}"
    )
    say(f"The replay DIFFERS from the stored result. {cause}", "bold red")
    return 1


def _alike_but_for_rounding(again: dict[str, float] | Failure, stored: dict[str, float]) -> bool:
    return not isinstance(again, Failure) and all(
        math.isclose(again.get(name, math.nan), value, abs_tol=1e-9)
        for name, value in stored.items()
    )


def export(settings: Settings, to: Path) -> None:
    settings.require_private(to)
    with Progress("Exporting"), Store(settings.store, write=False) as store:
        manifest, results = api.last_run(store, settings.run_to_read)
        files = export_files(manifest, results.run, store.secret)
        folder.replace_contents(to, files, private=True)
    say(f"Wrote {to / 'episodes.csv'} and {to / 'record.json'}. Keep the folder private.")
    if lacking := left_behind(manifest):
        say(f"By itself it cannot repeat the run, since it lacks {wording.listed(lacking)}.")
    else:
        say(f"To repeat the run: {command('run', '--config', to / 'tournament.toml')}")
