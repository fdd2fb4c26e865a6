"""Results as DataFrames, and DataFrames as CSV."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from tournament.records.duels import Pair
from tournament.records.results import EpisodeResults, RunData, checkpoints, has_per_round
from tournament.report import head_to_head, wording
from tournament.standings.boards import Board
from tournament.standings.comparison import Comparison
from tournament.standings.curves import curve, curve_per_round

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DIGITS = 12


def board_frame(board: Board) -> pd.DataFrame:
    prefix = "" if board.scenario else "scaled_"
    frame = pd.DataFrame(
        {
            "rank": row.rank,
            "policy": row.name,
            "status": row.status,
            "score": row.score,
            "score_low": row.score_low,
            "score_high": row.score_high,
            "rank_low": row.rank_low,
            "rank_high": row.rank_high,
            "episodes": row.episodes,
            **{prefix + m.name: row.others.get(m.name, math.nan) for m in board.others},
            "baseline": row.entrant.baseline,
            "impossible": row.impossible,
            "metric": board.metric.name,
            "better": board.metric.better,
            "few_episodes": row.few_episodes,
        }
        for row in board.listed
    )
    if any(skipped := [row.skipped for row in board.listed]):
        for column in ("rank", "rank_low", "rank_high"):
            frame[column] = frame[column].astype("Int64").mask(np.array(skipped))
    return frame


def comparison_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "scenario": c.board.name,
            "metric": c.board.metric.name,
            "difference": c.difference,
            "difference_low": c.low,
            "difference_high": c.high,
            "verdict": head_to_head.verdict(c),
            "episodes_needed": c.episodes_needed,
        }
        for c in comparisons
    )


def episode_frames(run: RunData) -> Iterator[pd.DataFrame]:
    """One frame per match, all with the same columns. A failed match is one row with no episode."""
    metrics = dict.fromkeys(metric.name for summary in run.scenarios for metric in summary.metrics)
    columns = ["scenario", "policy", "status", "episode", *metrics]
    for summary in run.scenarios:
        for entrant in run.entrants:
            match = run.matches[summary.name, entrant.name]
            if isinstance(match, EpisodeResults):
                rest = {"status": "ok", "episode": np.arange(summary.episodes), **match.metrics}
            else:
                rest = {"status": [match.status]}
            frame = pd.DataFrame({"scenario": summary.name, "policy": entrant.name, **rest})
            yield frame.reindex(columns=columns).astype({"episode": "Int64"})


def curve_frame(run: RunData, per_round: bool = False) -> pd.DataFrame:
    """One row for each scenario, entrant, metric and checkpoint."""
    rows = []
    for summary in run.scenarios:
        rounds = checkpoints(summary.horizon)
        for entrant, metric in product(run.entrants, summary.metrics):
            match = run.matches[summary.name, entrant.name]
            wanted = has_per_round(metric) if per_round else metric.curve
            if wanted and isinstance(match, EpisodeResults):
                shown = (
                    curve_per_round(match, metric, summary.horizon)
                    if per_round
                    else curve(match, metric)
                )
                names = summary.name, entrant.name, metric.name
                low, high = shown.band
                rows += [(*names, *x) for x in zip(rounds, shown.mean, low, high, strict=True)]
    columns = ["scenario", "policy", "metric", "round", "mean", "mean_low", "mean_high"]
    return pd.DataFrame(rows, columns=columns)


def shown_frame(board: Board) -> pd.DataFrame:
    """The board as people read it, with its numbers rounded and no empty column."""
    headings, cells = wording.table(board)
    frame = pd.DataFrame(cells, columns=headings)
    return frame.loc[:, (frame != "").any().to_numpy()]


def as_text(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def to_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    safe = frame.copy()
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(as_text)
    safe.columns = pd.Index([as_text(column) for column in safe.columns])
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def published_csv(frame: pd.DataFrame) -> bytes:
    """To 12 digits, since processors round roots and logarithms differently in the last few.

    And to 12 decimals: a scaled score near 0 is what is left of two numbers near 1.
    """
    rounded = frame.copy()
    for name in frame.select_dtypes("float"):
        rounded[name] = [float(f"{round(x, _DIGITS):z.{_DIGITS}g}") for x in frame[name].tolist()]
    return to_csv(rounded)


def pair_frame(pairs: list[Pair]) -> pd.DataFrame:
    columns = ["policy", "opponent", "win_share", "wins", "ties", "losses", "payoff", "margin"]
    rows = [[getattr(pair, column) for column in columns] for pair in pairs]
    return pd.DataFrame(rows, columns=columns).sort_values(columns[:2], ignore_index=True)
