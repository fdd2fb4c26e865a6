"""Every version of every entry, and how the public board has moved."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from tournament.competition.history_page import Line
from tournament.competition.updates import Entry, Update
from tournament.downloads.students import Student, entrant_of, student_of
from tournament.records.entrant import Entrant
from tournament.records.results import RunData
from tournament.results import Results
from tournament.standings.boards import all_boards


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    date: datetime
    source: Entry

    @property
    def label(self) -> str:
        """Its name in the run that plays all versions."""
        return f"{self.name} (v{self.number})"

    def entrant(self, name: str) -> Entrant:
        return entrant_of(name, self.source, Student(name))


@dataclass(frozen=True)
class History:
    versions: list[Version]
    """The oldest first."""
    now: list[Version]
    before: list[Version]
    """Those on the board before the last update."""

    @classmethod
    def of(cls, updates: list[Update], baselines: set[str]) -> "History":
        versions, counts = list[Version](), Counter[str]()
        standing, before = dict[str, Version](), list[Version]()
        for update in updates:
            before = list(standing.values())
            for name, source in update.changes.items():
                standing.pop(name, None)
                if source:
                    counts[name] += 1
                    shown = f"{name} (entered)" if name in baselines else name
                    standing[name] = Version(shown, counts[name], update.date, source)
                    versions.append(standing[name])
        return cls(versions, sorted(standing.values(), key=lambda version: version.name), before)

    def lines(self, played: Results, board: Results) -> list[Line]:
        """`played` holds every version, and `board` those of now."""
        ranks = _ranks(board)
        earlier = _ranks(board_of(self.before, played.run)) if self.before else {}
        current, known = {v.label for v in self.now}, {v.name for v in self.before}
        lines = []
        for version in self.versions:
            name, row = version.name, played.boards.overall.row(version.label)
            line = Line(name, version.number, version.date, row)
            if version.label in current:
                line = replace(line, current=True, new=name not in known)
                line = replace(line, rank=ranks.get(name), previous_rank=earlier.get(name))
            lines.append(line)
        return lines


def board_of(versions: list[Version], played: RunData) -> Results:
    """The baselines and these versions alone, under their entrants' names."""
    baselines = [entrant for entrant in played.entrants if not student_of(entrant)]
    labels = {e.name: e.name for e in baselines} | {v.name: v.label for v in versions}
    matches = {
        (summary.name, name): played.matches[summary.name, label]
        for summary in played.scenarios
        for name, label in labels.items()
    }
    entrants = [*baselines, *(version.entrant(version.name) for version in versions)]
    run = replace(played, entrants=entrants, matches=matches)
    return Results(run, all_boards(run))


def _ranks(board: Results) -> dict[str, int]:
    return {row.name: row.rank for row in board.boards.overall.finishers}
