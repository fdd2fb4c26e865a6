"""How a comparison of two entrants reads, in `compare` and on the page."""

from tournament.report.wording import marks, sameness
from tournament.standings.boards import Board, Row
from tournament.standings.comparison import Comparison
from tournament.standings.verdicts import Finding

NO_CONTEST = "no contest: {}"


def phrases(board: Board) -> dict[Finding, str]:
    """{} stands for the entrant that is ahead."""
    return {
        Finding.CLEAR: "{} is better",
        Finding.OPEN: "too close to call",
        Finding.SAME: sameness(board),
        Finding.NO_SCALE: NO_CONTEST.format("no scenario counts"),
        Finding.TOO_FEW: "too few episodes to judge",
        Finding.THIN: "{} leads, but on a handful of episodes",
        Finding.FRAGILE: "{} leads, but a rare disaster could undo that",
        Finding.CONTESTED: "{} leads, but not by the stricter test for first place",
    }


def absence(row: Row) -> str:
    return f"{row.name} was skipped" if row.skipped else f"{row.name} ({row.status}) failed"


def verdict(comparison: Comparison) -> str:
    if absent := [absence(row) for row in (comparison.first, comparison.second) if row.failure]:
        return NO_CONTEST.format(" and ".join(absent))
    return phrases(comparison.board)[comparison.finding].format(comparison.ahead.name)


def notes(comparison: Comparison) -> str:
    found = {
        row.name: marks(comparison.board, row) for row in (comparison.first, comparison.second)
    }
    return "; ".join(f"{name}: {', '.join(own)}" for name, own in found.items() if own)
