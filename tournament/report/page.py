"""index.html: the data behind the page. Its behaviour is in templates/page.js."""

import math
from collections.abc import Iterable
from typing import Any

from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, RunData, checkpoints
from tournament.report import canvas, wording
from tournament.report.canvas import Plot
from tournament.report.templating import render
from tournament.standings.boards import Board, Boards
from tournament.standings.comparison import half_widths
from tournament.standings.curves import curve

DETAILED = 250
"""Curves and head-to-head figures are included for this many entrants, best overall first."""


def page(run: RunData, boards: Boards, sweeps: list[Plot]) -> bytes:
    names = [row.name for row in boards.overall.rows[:DETAILED]]
    data = {
        "colours": canvas.COLOURS,
        "names": names,
        "boards": [_board(run, board, names) for board in boards],
    }
    note = f"{wording.RANGE_NOTE} {wording.left_out(boards)}"
    return render("index.html", data=data, sweeps=sweeps, note=note, count=len(run.entrants))


def _numbers(values: Iterable[float], digits: int = 5) -> list[float | None]:
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in values]


def _metric(metric: Metric) -> dict[str, Any]:
    percent = metric.unit in wording.PERCENT_UNITS
    return {"label": wording.label(metric), "sign": metric.sign, "percent": percent}


def _board(run: RunData, board: Board, names: list[str]) -> dict[str, Any]:
    headings, cells = wording.table(board)
    detailed = set(names)
    paired = [row for row in board.finishers if row.name in detailed]
    widths = half_widths(board.scores, [row.index for row in paired])
    rows = []
    for row, text in zip(board.rows, cells, strict=True):
        others = (row.others.get(metric.name, math.nan) for metric in board.others)
        keys = _numbers([row.rank, row.rank_low, 0, row.score, row.score_low, *others], 15)
        rows.append({"cells": text, "keys": keys, "failed": row.failure and row.status})
    summary = board.scenario
    return {
        "name": board.name,
        "description": summary.description if summary else "",
        "summary": wording.summary(board),
        "verdict": wording.verdict(board),
        "metric": _metric(board.metric),
        "headings": headings,
        "rows": rows,
        "paired": [row.name for row in paired],
        "halfWidths": [_numbers(line[:i], 4) for i, line in enumerate(widths)],
        "slack": board.scores.slack,
        "rounds": checkpoints(summary.horizon).tolist() if summary else [],
        "charts": [
            _chart(run, board, metric, [row.name for row in paired])
            for metric in (summary.metrics if summary else ())
            if metric.curve
        ],
    }


def _chart(run: RunData, board: Board, metric: Metric, names: list[str]) -> dict[str, Any]:
    def points(match: object) -> list[list[float | None]] | None:
        if not isinstance(match, EpisodeResults):
            return None
        shown = curve(match, metric)
        return [_numbers(shown.mean, 4), _numbers(shown.half_width, 2)]

    summary = board.scenario
    assert summary is not None
    return {
        "metric": _metric(metric),
        "curves": [points(run.matches[board.name, name]) for name in names],
        "oracle": points(run.oracle.get(board.name)),
        "ceiling": summary.ceiling if metric == summary.metrics[0] else None,
    }
