"""The result: who won, and each entrant's public and final rank side by side."""

from dataclasses import dataclass
from typing import Any

from tournament.competition.site.contents import moved, ranks_of, reasons_of, score_of
from tournament.report import wording
from tournament.results import Results
from tournament.standings.boards import Board, Row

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
    if not board.finishers or not board.others or any(row.impossible for row in board.rows):
        return [wording.verdict(board)]
    sentences, left, place = [], board.finishers, 1
    while left and place <= (board.settling.top if board.settling else _PODIUM):
        tied = [row for row in left if row.rank_low <= place or row is left[0]]
        names = wording.listed([_name(row) for row in tied], _NAMED)
        if len(tied) > 1:
            sentences.append(f"Tied for {_ordinal(place)} place: {names}.")
        elif place > 1:
            sentences.append(f"{_ordinal(place)}: {names}.")
        else:
            sentences.append(f"Winner: {names}." if board.winner else wording.verdict(board))
        placed = {row.name for row in tied}
        left, place = [row for row in left if row.name not in placed], place + len(tied)
    return sentences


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
        "private": wording.listed([s.name for s in final.run.scenarios if s.private]),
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
