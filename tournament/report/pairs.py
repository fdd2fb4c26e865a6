"""Who beats whom in a duel, for the terminal, Markdown and the page."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from tournament.records.duels import Pair
from tournament.records.results import RunData
from tournament.report import wording
from tournament.standings.boards import Board
from tournament.standings.scores import Z_95

TITLE = "Who beats whom"


def csv_path(board: str) -> str:
    return f"pairs/{board}.csv"


@dataclass(frozen=True)
class PairTable:
    """A row for each entrant, best first, and a column for each opponent."""

    rows: list[str]
    columns: list[str]
    cells: list[list[Pair | None]]
    """None where an entrant would meet itself."""
    note: str

    @classmethod
    def of(cls, run: RunData, board: Board, most: int) -> "PairTable | None":
        """Of at most so many rows and columns. None if nobody has played a duel on this board."""
        if not (board.scenario and (played := run.pairs.get(board.name))):
            return None
        pairs = {(pair.policy, pair.opponent): pair for pair in played}
        rows = [row.name for row in board.finishers]
        columns = rows if board.scenario.is_round_robin else sorted({p.opponent for p in played})
        episodes = board.scenario.episodes
        note = (
            "Each cell is the percentage of its games that the row won against the column, with a "
            f"tie as a half. In {wording.counted(episodes, 'game')}, luck can move one by "
            f"{wording.counted(math.ceil(Z_95 * 50 / math.sqrt(episodes)), 'point')}."
        )
        if max(len(rows), len(columns)) > most:
            note += f" Only the first {most} are shown."
        rows, columns = rows[:most], columns[:most]
        return cls(rows, columns, [[pairs.get((a, b)) for b in columns] for a in rows], note)

    def as_text(self) -> tuple[list[str], list[list[str]]]:
        """The headings and the cells. Where the columns are the rows again, they go by number."""
        numbered = self.rows == self.columns
        headings = [str(i) if numbered else name for i, name in enumerate(self.columns, 1)]
        cells = [
            [f"({i}) {name}" if numbered else name, *(_percent(p) if p else "-" for p in own)]
            for i, (name, own) in enumerate(zip(self.rows, self.cells, strict=True), 1)
        ]
        return ["entrant", *(f"({h})" if numbered else h for h in headings)], cells

    def for_page(self, board: str) -> dict[str, Any]:
        """A cell is "percentage|wins|ties|losses"."""
        cells = [
            [f"{_percent(p)}|{p.wins}|{p.ties}|{p.losses}" if p else "" for p in own]
            for own in self.cells
        ]
        names = {"rows": self.rows, "columns": self.columns}
        return names | {"cells": cells, "note": self.note, "csv": csv_path(board)}


def _percent(pair: Pair) -> str:
    """Rounded exactly, so that a pair's two cells add up to 100."""
    games = pair.wins + pair.ties + pair.losses
    return str(round(Fraction(100 * pair.wins + 50 * pair.ties, games)))
