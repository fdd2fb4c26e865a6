"""All that the site shows."""

from dataclasses import dataclass
from datetime import datetime

from tournament.competition.history import History, PastBoard, Version
from tournament.competition.public_run import REPLACED, safe_failure
from tournament.competition.sealing import PastSeal
from tournament.report import wording
from tournament.results import Results
from tournament.standings.boards import OVERALL_METRIC, Row


@dataclass(frozen=True)
class Line:
    """One version of one entry, with its overall score on the public scenarios."""

    version: Version
    row: Row
    current: bool = False
    rank: int | None = None
    previous_rank: int | None = None
    movement: str = ""

    @property
    def name(self) -> str:
        return self.version.name

    @property
    def score(self) -> str:
        return "no longer plays" if self.row.failure is REPLACED else score_of(self.row)

    @property
    def interval(self) -> str:
        return wording.interval(self.row.score_low, self.row.score_high, OVERALL_METRIC)

    @property
    def entered(self) -> str:
        return f"{self.version.date:%Y-%m-%d %H:%M}"

    @property
    def reason(self) -> str:
        failure = self.row.failure
        return f"It {failure.reason}" if failure and failure is not REPLACED else ""


@dataclass(frozen=True)
class Final:
    results: Results
    archive: bytes


@dataclass(frozen=True)
class Site:
    updated: datetime
    closes: datetime | None
    closed: datetime | None
    how_to_enter: str
    disqualified: list[str]
    seals: list[PastSeal]
    public: Results
    lines: list[Line]
    """Oldest first."""
    since: datetime | None
    """The date of the board that movement is measured against."""
    final: Final | None

    @property
    def ranking(self) -> Results:
        return self.final.results if self.final else self.public

    @property
    def is_round_robin(self) -> bool:
        """Only the current versions then have a score, and no score is a record."""
        return all(summary.is_round_robin for summary in self.public.run.scenarios)


def score_of(row: Row) -> str:
    return wording.no_score(row) if row.failure else wording.number(row.score, OVERALL_METRIC)


def ranks_of(results: Results) -> dict[str, int]:
    return {row.name: row.rank for row in results.boards.overall.finishers}


def reasons_of(results: Results) -> dict[str, str]:
    failures = {row.name: safe_failure(row) for row in results.boards.overall.rows}
    return {name: each.reason for name, each in failures.items() if each and not each.skipped}


def lines_of(
    history: History, rows: dict[str, Row], board: PastBoard, before: PastBoard | None
) -> list[Line]:
    def line(version: Version) -> Line:
        if version not in current:
            return Line(version, rows[version.label])
        rank = board.ranks.get(version.name)
        if before is None:
            return Line(version, rows[version.label], True, rank)
        previous = before.ranks.get(version.name)
        movement = moved(previous, rank) if version.name in before.digests else "new"
        return Line(version, rows[version.label], True, rank, previous, movement)

    current = set(history.now)
    return list(map(line, history.versions))


def moved(before: int | None, after: int | None) -> str:
    if not (before and after):
        return "back" if after else ""
    places = before - after
    return f"{'up' if places > 0 else 'down'} {abs(places)}" if places else "same"
