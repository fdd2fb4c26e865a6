"""A competition's history: movement, the best score over time, and every version."""

import math
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

import pandas as pd

from tournament.report import dataframes, wording
from tournament.report.templating import render
from tournament.standings.boards import OVERALL_METRIC, Row

PAGE = "history.html"
MOVEMENT = ["rank", "movement", "entrant", "overall", "95% interval", "version", "entered (UTC)"]
_COLUMNS = ["policy", "version", "date", "status", "score", "score_low", "score_high"]
_COLUMNS += ["best_so_far", "current", "rank", "previous_rank"]


@dataclass(frozen=True)
class Line:
    """One version of one entry, with its overall score on the public scenarios."""

    name: str
    number: int
    date: datetime
    row: Row
    current: bool = False
    new: bool = False
    """Whether its entrant was not on the board before the last update."""
    rank: int | None = None
    previous_rank: int | None = None

    @property
    def score(self) -> str:
        row = self.row
        return wording.no_score(row) if row.failure else wording.number(row.score, OVERALL_METRIC)

    @property
    def interval(self) -> str:
        return wording.interval(self.row.score_low, self.row.score_high, OVERALL_METRIC)

    @property
    def entered(self) -> str:
        return f"{self.date:%Y-%m-%d %H:%M}"

    @property
    def movement(self) -> str:
        if self.new or not (self.rank and self.previous_rank):
            return "new" if self.new else "back" if self.rank else ""
        places = self.previous_rank - self.rank
        return f"{'up' if places > 0 else 'down'} {abs(places)}" if places else "same"


def movement(lines: list[Line]) -> list[list[str]]:
    """The current versions, best first, under the headings of MOVEMENT."""
    current = sorted((x for x in lines if x.current), key=lambda x: (x.rank or math.inf, x.name))
    return [
        [str(x.rank or ""), x.movement, x.name, x.score, x.interval, str(x.number), x.entered]
        for x in current
    ]


def history_files(lines: list[Line], revealed: bool) -> dict[str, bytes]:
    """`lines` come oldest first."""
    best = list(accumulate((-math.inf if x.row.failure else x.row.score for x in lines), max))
    records = [x for x, top in zip(lines, [-math.inf, *best], strict=False) if x.row.score > top]
    page = render(
        PAGE,
        headings=MOVEMENT,
        movement=movement(lines),
        records=records[::-1],
        plot=_plot(lines, records) if records else None,
        lines=sorted(lines, key=lambda x: (x.name.casefold(), x.name, -x.number)),
        revealed=revealed,
    )
    return {PAGE: page, "history.csv": dataframes.to_csv(_frame(lines, best))}


def _frame(lines: list[Line], best: list[float]) -> pd.DataFrame:
    rows = [
        [
            *(x.name, x.number, x.date.isoformat(), x.row.status),
            *(x.row.score, x.row.score_low, x.row.score_high, top if top > -math.inf else math.nan),
            *(x.current, x.rank, x.previous_rank),
        ]
        for x, top in zip(lines, best, strict=True)
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"rank": "Int64", "previous_rank": "Int64"})


def _plot(lines: list[Line], records: list[Line]) -> bytes:
    from tournament.competition.history_plot import best_over_time  # loads matplotlib

    scored = [(x.date, x.row.score) for x in lines if not x.row.failure]
    return best_over_time(scored, [(x.date, x.row.score) for x in records])
