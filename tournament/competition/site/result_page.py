"""The result: who won, and each entrant's public and final rank side by side."""

from dataclasses import dataclass
from typing import Any

from tournament.competition.site.contents import moved, ranks_of, reasons_of, score_of
from tournament.report import wording
from tournament.results import Results
from tournament.standings.boards import Board, Row
from tournament.standings.verdicts import Finding

_PODIUM, _NAMED = 3, 6


@dataclass(frozen=True)
class Place:
    row: Row
    public: int | None
    """Its rank on the last public board."""
    without_private: int | None
    """Its rank on the final's own draws, had only the public scenarios counted."""
    reason: str

    @property
    def final(self) -> int | None:
        return None if self.row.failure else self.row.rank

    @property
    def score(self) -> str:
        return score_of(self.row)

    @property
    def effect(self) -> str:
        """Of the private scenarios alone. The public rank differs by other draws too."""
        return moved(self.without_private, self.final)


def announcement(board: Board) -> list[str]:
    """A sentence for each of the first places. Those whom luck could swap share a place."""
    sentences, podium = [], _podium(board)
    for place, rows in podium.items():
        names = wording.listed([_name(row) for row in rows], _NAMED)
        alone = "Winner" if place == 1 else _ordinal(place)
        sentences.append(f"{f'Tied for {_ordinal(place)} place' if rows[1:] else alone}: {names}.")
    entered = [row for row in board.finishers if not row.entrant.baseline]
    if podium and entered and all(row.entrant.baseline for row in podium[1]):
        reach = min(row.rank_high for row in entered)
        best = [row.name for row in entered if row.rank_low < reach or row.rank == entered[0].rank]
        sentences.append(f"Best of the entries: {wording.listed(best, _NAMED, 'or')}.")
    return sentences or [wording.verdict(board)]


def _podium(board: Board) -> dict[int, list[Row]]:
    """By place. Empty where the board's verdict is neither a win nor a tie."""
    verdict = board.verdict
    first = verdict.winners or (verdict.leaders if verdict.finding is Finding.OPEN else [])
    if not (verdict.winners or first[1:]):
        return {}
    podium, placed = {1: list(first)}, {row.name for row in first}
    while (place := len(placed) + 1) <= (board.settling.top if board.settling else _PODIUM):
        if not (left := [row for row in board.finishers if row.name not in placed]):
            break
        podium[place] = [row for row in left if row.rank_low <= place or row is left[0]]
        placed |= {row.name for row in podium[place]}
    return podium


def result_values(public: Results, final: Results) -> dict[str, Any]:
    """For the template."""
    before, without, reasons = ranks_of(public), ranks_of(final.public()), reasons_of(final)
    places = [
        Place(row, before.get(row.name), without.get(row.name), reasons.get(row.name, ""))
        for row in final.boards.overall.rows
    ]

    def went(way: str) -> str:
        return wording.listed(
            [
                f"{p.row.name} (from {_ordinal(p.without_private)} to {_ordinal(p.final)})"
                for p in places
                if p.without_private and p.final and p.effect.startswith(way)
            ]
        )

    return {
        "announcement": announcement(final.boards.overall),
        "places": places,
        "tied": {
            row.name: f"tied for {_ordinal(place)}"
            for place, rows in _podium(final.boards.overall).items()
            for row in rows
            if len(rows) > 1
        },
        "private": wording.listed([f"“{s.name}”" for s in final.run.scenarios if s.private]),
        "helped": went("up"),
        "hurt": went("down"),
        "stopped": wording.listed(
            [p.row.name for p in places if p.without_private and not p.final]
        ),
    }


def _name(row: Row) -> str:
    return f"{row.name} (a baseline)" if row.entrant.baseline else row.name


def _ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{'th' if 11 <= number % 100 <= 13 else ending}"
