"""index.html. Every figure and verdict on it is worded here; templates/page.js only shows them."""

import math
from typing import Any

import numpy as np

from tournament.contracts.arrays import Floats
from tournament.contracts.game import Metric
from tournament.records.results import EpisodeResults, RunData, checkpoints
from tournament.report import head_to_head, wording
from tournament.report.masthead import Masthead
from tournament.report.pairs import PairTable
from tournament.report.pictures import COLOURS, Plot
from tournament.report.templating import render
from tournament.standings.boards import Board, Boards, Row
from tournament.standings.curves import curve, lai_robbins_line
from tournament.standings.verdicts import Finding, judge_pairs

MAX_DETAILED = 250
"""Each board has curves and head-to-head figures for at most this many of its best entrants."""
MAX_PAIRS = 250_000
"""Over all boards, which keeps the page under about ten megabytes."""
_OVERVIEW_CHARTS = 24


def page(data: dict[str, Any], sweeps: list[Plot], masthead: Masthead) -> bytes:
    return render("index.html", data=data, sweeps=sweeps, masthead=masthead)


def page_without_boards(why: str, masthead: Masthead) -> bytes:
    return render("index.html", data=None, no_boards=why, masthead=masthead)


def page_data(run: RunData, boards: Boards, masthead: Masthead) -> dict[str, Any]:
    detailed = min(MAX_DETAILED, math.isqrt(2 * MAX_PAIRS // len(boards.by_name)))
    return {
        "colours": COLOURS,
        "entrants": wording.counted(len(boards.main.listed), "entrant"),
        "overall": boards.main.name,
        "overviewCharts": _OVERVIEW_CHARTS,
        "clear": Finding.CLEAR,
        "noContest": head_to_head.NO_CONTEST,
        "notDetailed": f"beyond this board's first {detailed}; use tournament compare",
        "boards": [_board(run, boards, b, b.finishers[:detailed], masthead) for b in boards],
    }


def _board(
    run: RunData, boards: Boards, board: Board, detailed: list[Row], masthead: Masthead
) -> dict[str, Any]:
    headings, cells = wording.table(board)
    summary, listed = board.scenario, {row.name for row in board.listed}
    unlisted = [row.name for row in boards.overall.listed if row.name not in listed]
    pairs = PairTable.of(run, board, MAX_DETAILED)
    leaders, brief = wording.in_brief(board)
    return {
        "name": board.name,
        "tag": masthead.tags.get(board.name, ""),
        "summary": wording.introduction(boards, board),
        "verdict": wording.verdict(board),
        "won": bool(board.verdict.winners),
        "leaders": [row.name for row in leaders],
        "brief": brief,
        "phrases": head_to_head.phrases(board),
        "notes": wording.footnotes(board),
        "metric": f"{wording.label(board.metric)} {wording.arrow(board.metric)}",
        "finishers": len(board.finishers),
        "headings": headings[:-1],
        "rows": [
            _row(board, row, text, masthead.reason(row))
            for row, text in zip(board.listed, cells, strict=True)
        ],
        "unlisted": {name: head_to_head.absence(board.row(name)) for name in unlisted},
        "pairs": pairs and pairs.for_page(board.name),
        "duels": _duels(board, detailed),
        "rounds": checkpoints(summary.horizon).tolist() if summary else [],
        "charts": [
            _chart(run, board, metric, detailed)
            for metric in (board.metric, *board.others)
            if summary and metric.curve
        ],
    }


def _row(board: Board, row: Row, cells: list[str], reason: str) -> dict[str, Any]:
    others = (row.others.get(metric.name, math.nan) for metric in board.others)
    keys = [row.rank, row.rank_low, 0, row.score, row.score_low, *others]
    return {
        "name": row.name,
        "cells": cells[:-1],
        "note": cells[-1],
        "noScore": wording.unscored(row) if row.failure else "",
        "marks": ", ".join(wording.marks(board, row)),
        "reason": reason,
        "keys": [float(f"{key:.8g}") if math.isfinite(key) else None for key in keys],
        "status": row.status,
        "absence": head_to_head.absence(row) if row.failure else "",
    }


def _duels(board: Board, rows: list[Row]) -> list[list[str]]:
    """For each row, against each row above it: "finding|the upper one's lead|its interval"."""
    pairs, metric = judge_pairs(board, rows), board.metric
    leads, *ends = (metric.sign * values.T for values in (pairs.differences, pairs.low, pairs.high))
    columns = pairs.findings.T, leads, np.minimum(*ends), np.maximum(*ends)
    return [
        [
            f"{verdict}|{wording.number(lead, metric, signed=True)}|"
            + wording.interval(low, high, metric, signed=True)
            for verdict, lead, low, high in zip(*(c[i, :i].tolist() for c in columns), strict=True)
        ]
        for i in range(len(rows))
    ]


def _points(values: Floats, digits: int) -> list[float]:
    """Rounded to so many digits of the largest."""
    largest = float(np.abs(values).max()) or 1
    points: list[float] = values.round(digits - 1 - math.floor(math.log10(largest))).tolist()
    return points


def _chart(run: RunData, board: Board, metric: Metric, rows: list[Row]) -> dict[str, Any]:
    summary = board.scenario
    assert summary is not None
    factor, suffix = wording.unit(metric)
    matches = (run.matches[board.name, row.name] for row in rows)
    curves = [curve(match, metric) for match in matches if isinstance(match, EpisodeResults)]
    guides = {}
    if board.name in run.oracle:
        guides["oracle"] = curve(run.oracle[board.name], metric).mean
    if summary.ceiling is not None and metric == summary.metrics[0]:
        guides["ceiling"] = np.full(len(checkpoints(summary.horizon)), summary.ceiling)
    if (line := lai_robbins_line(summary, metric)) is not None:
        guides["Lai-Robbins"] = line
    return {
        "title": f"{wording.curve_title(board, metric)} ({metric.better} is better)",
        "suffix": suffix,
        "most": factor if suffix else None,
        "curves": [
            [_points(factor * c.mean, 4), _points(factor * c.half_width, 2)] for c in curves
        ],
        "guides": [
            {"name": name, "meaning": wording.GUIDES[name], "points": _points(factor * points, 4)}
            for name, points in guides.items()
        ],
    }
