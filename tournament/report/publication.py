"""Everything that goes into --out. None of it may hold a seed, a mean, a path or a traceback."""

import hashlib
import hmac
from collections.abc import Iterable
from dataclasses import replace

from tournament.contracts.errors import InputError, unknown
from tournament.records.entrant import Entrant
from tournament.records.results import RunData
from tournament.report import frames, markdown, wording
from tournament.report.page import page
from tournament.report.plots import board_plots, sweep_plot
from tournament.standings.boards import OVERALL, Boards
from tournament.standings.sweeps import sweep_series

MAX_SWEEP_PLOTS = 40


def table_names(scenarios: Iterable[str]) -> list[str]:
    """The files that are known before play, so that a clash is refused before it."""
    boards = [f"{name}.{kind}" for name in (OVERALL, *scenarios) for kind in ("md", "csv")]
    return ["README.md", "index.html", *boards]


def leaderboard_files(run: RunData, boards: Boards) -> dict[str, bytes]:
    sweeps = [
        sweep_plot(series, f"plots/{OVERALL}.sweep-{number}.svg")
        for number, series in enumerate(sweep_series(boards)[:MAX_SWEEP_PLOTS], 1)
    ]
    files = {}
    for board in boards:
        plots, notes = board_plots(run, board), ""
        if board is boards.overall:
            plots, notes = plots + sweeps, wording.left_out(boards)
            files["README.md"] = markdown.front_page(boards, plots)
        files |= {plot.path: plot.svg for plot in plots}
        files[f"{board.name}.md"] = markdown.board_page(board, plots, notes)
        files[f"{board.name}.csv"] = frames.to_csv(frames.board_frame(board))
    return files | {"index.html": page(run, boards, sweeps)}


def pseudonym(entrant: Entrant, secret: int) -> str:
    """Keyed by the store's secret, so a class list does not reveal who is who."""
    if entrant.student is None:
        return entrant.name
    who = f"id {entrant.student.id}" if entrant.student.id else f"name {entrant.name}"
    digest = hmac.new(f"pseudonym {secret}".encode(), who.encode(), hashlib.sha256).hexdigest()
    return f"entrant-{digest[:10]}"


def find_entrant(entrants: list[Entrant], name: str, secret: int) -> Entrant:
    """By name, pseudonym or id."""
    named = {entrant.name: entrant for entrant in entrants}
    ids = {e.student.id: e for e in entrants if e.student and e.student.id}
    known = ids | {pseudonym(entrant, secret): entrant for entrant in entrants} | named
    if name in known:
        return known[name]
    if namesakes := [other for other in named if other.startswith(f"{name} (")]:
        raise InputError(f"'{name}' could be {' or '.join(map(repr, namesakes))}.")
    raise InputError(unknown("entrant", name, named))


def with_pseudonyms(run: RunData, secret: int) -> RunData:
    """Sorted anew, so that not even the order of the rows gives a name away."""
    names = {entrant.name: pseudonym(entrant, secret) for entrant in run.entrants}
    entrants = [replace(entrant, name=names[entrant.name]) for entrant in run.entrants]
    return replace(
        run,
        entrants=sorted(entrants, key=lambda entrant: entrant.name),
        matches={(scenario, names[name]): m for (scenario, name), m in run.matches.items()},
    )
