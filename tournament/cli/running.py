"""`tournament run` and `tournament reproduce`."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from tournament import api
from tournament.catalog.lineup import line_up
from tournament.catalog.settings import DEFAULT_CONFIG, Settings, load_settings
from tournament.cli.progress import Progress
from tournament.cli.terminal import command, harmless, say, table
from tournament.records.results import RunData
from tournament.report import pairs, wording
from tournament.results import Results
from tournament.standings.boards import Board, Boards, Row
from tournament.workflows.reproduce import find_study

LONG_BOARD = 40
SHOWN_OF_LONG_BOARD = 15
SHOWN_OF_SEVERAL = 3
MOST_PAIRED = 8


def _play(settings: Settings, progress: Progress) -> Results:
    progress.stage("Reading the hand-ins" if settings.hand_ins else "Reading the scenarios")
    lineup = line_up(settings)
    warnings = [f"warning: {problem}" for problem in lineup.problems]
    for note in (*warnings, *lineup.notes, *lineup.replaced):
        progress.note(harmless(note))
    progress.stage("Preparing the scenarios")
    results = api.play(settings, lineup, progress.playing)
    progress.stage("Writing the leaderboards")
    return results


def run(settings: Settings, progress: Progress) -> int:
    results = _play(settings, progress)
    api.publish(settings, results)
    progress.close()
    private = [s.name for s in results.run.scenarios if s.private and not settings.reveal]
    if private and os.environ.get("CI"):
        say("CI is set, and its logs may be public, so the private scenarios are not shown.")
        results = results.public()
        _show_all(results, settings)
    else:
        _show_all(results, settings)
        played, reused = results.blocks_played, results.blocks_reused
        say(f"\nBlocks played: {played}; reused from the store: {reused}.")
        if private and settings.out:
            say(f"Private, and left out of {settings.out} until --reveal: {', '.join(private)}.")
    if settings.out:
        say(f"Leaderboards are in {settings.out}. Open {settings.out / 'index.html'}")
    return int(settings.strict and bool(results.failures or results.problems))


def _show_all(results: Results, settings: Settings) -> None:
    if not results.run.scenarios:
        return
    boards = results.boards
    for board in boards.scenarios:
        _show(boards, board, _chosen(board, several=len(boards.scenarios) > 1))
        _show_pairs(results.run, board)
    if boards.main is boards.overall:
        _show(boards, boards.overall, boards.overall.listed, wording.left_out(boards))
    say(wording.shared_footnotes(results.boards), "dim")
    if outcome := wording.settling_outcome(results.boards):
        say(f"\n{outcome}")
    _show_failures(results, settings)


def _chosen(board: Board, several: bool) -> list[Row]:
    """A scenario's rows for the terminal. The overall board, which follows, has everyone."""
    rows = board.listed
    if not several:
        return rows if len(rows) <= LONG_BOARD else rows[:SHOWN_OF_LONG_BOARD]
    top = {row.name for row in board.finishers[:SHOWN_OF_SEVERAL]}
    own = {row.name for row in rows if not row.entrant.baseline}
    wanted = top | own if len(own) <= LONG_BOARD else top
    return [row for row in rows if row.name in wanted]


def _show(boards: Boards, board: Board, rows: list[Row], note: str = "") -> None:
    say(f"\n{board.name}", "bold underline")
    say(f"{wording.summary(boards, board)} {note}".strip(), "dim")
    headings, cells = wording.table(board)
    names = {row.name for row in rows}
    if shown := [line for line in cells if line[2] in names]:
        table(headings, shown, left=(2, len(headings) - 1), keep=5)
    if len(shown) < len(cells):
        say(f"... and {len(cells) - len(shown)} more")
    say(wording.verdict(board), "bold")


def _show_pairs(run: RunData, board: Board) -> None:
    if found := pairs.PairTable.of(run, board, MOST_PAIRED):
        say(f"\n{pairs.TITLE}. {found.note}", "dim")
        table(*found.as_text(), left=(0,))


def _show_failures(results: Results, settings: Settings) -> None:
    failures, by_entrant = results.failures, defaultdict[str, list[str]](list)
    for scenario, name in failures:
        by_entrant[name].append(scenario)
    if not by_entrant:
        return
    say(f"\nFailed: {len(by_entrant)} of {len(results.run.entrants)} entrants", "bold underline")
    origins = {e.name: f" ({e.origin})" if e.origin else "" for e in results.run.entrants}
    for name, scenarios in by_entrant.items():
        failure = failures[scenarios[0], name]
        more = f" and {len(scenarios) - 1} more" if len(scenarios) > 1 else ""
        say(f"{name}{origins[name]} [{failure.status} on {scenarios[0]}{more}] {failure.reason}")
    replay = command("replay", next(iter(by_entrant)), *_same_run(settings))
    say(f"For a traceback and output: {replay}", "dim")


def _same_run(settings: Settings) -> list[object]:
    """The flags with which another command reads this run."""
    if (
        settings.config not in (None, DEFAULT_CONFIG)
        or settings.run
        or settings.store != Settings.store
    ):
        return ["--run", settings.run_name, "--store", settings.store]
    return []


def reproduce(paper: str, show: bool, out: Path | None, **given: Any) -> None:
    study = find_study(paper)
    if show:
        say(study.file.read_text(encoding="utf-8").rstrip())
        return
    out = out or Path("reproductions", paper)
    settings = load_settings(study.file, out=out, **given)
    with Progress("Starting") as progress:
        results = _play(settings, progress)
        api.publish(settings, results, study.files)
    for claim in study.claims(results):
        say(f"\n{claim.statement}", "bold")
        say(f"Measured: {claim.measured}")
        say(f"Verdict: {claim.verdict}")
    say(f"\nThe report, with its figures, is {out / 'README.md'}")
