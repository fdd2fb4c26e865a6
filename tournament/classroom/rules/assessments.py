"""What each hand-in earns by the rules, over all its parts."""

from collections import defaultdict
from dataclasses import dataclass, replace

from tournament.catalog.documents import about
from tournament.catalog.marking import GradingRule
from tournament.classroom.rules.verdicts import Standard, Verdict, judge, standard_of
from tournament.contracts.errors import InputError, unknown
from tournament.downloads.students import Part, Student, owner_of, part_of, student_of
from tournament.records.entrant import Entrant
from tournament.records.failure import Failure
from tournament.records.results import RunData
from tournament.standings.boards import Boards, Row, all_boards
from tournament.workflows.privacy import with_private_words_withheld


@dataclass(frozen=True)
class PartResult:
    """One part of one hand-in. An assignment without parts has one, with no name."""

    entrant: Entrant
    boards: Boards
    """Of that part's scenarios alone."""

    @property
    def overall(self) -> Row:
        return self.boards.overall.row(self.entrant.name)

    @property
    def failures(self) -> dict[Failure, list[str]]:
        """The scenarios of each distinct failure."""
        found: dict[Failure, list[str]] = {}
        for board in self.boards.scenarios:
            if failure := board.row(self.entrant.name).failure:
                found.setdefault(failure, []).append(board.name)
        return found


@dataclass(frozen=True, eq=False)
class Assessment:
    name: str
    student: Student
    parts: list[PartResult]
    verdicts: list[Verdict]

    @property
    def points(self) -> float:
        return round(sum(verdict.points for verdict in self.verdicts), 6)


def assess(run: RunData, rules: list[GradingRule], parts: list[Part]) -> list[Assessment]:
    """One for each hand-in, by name."""
    by_owner: dict[str, dict[str, Entrant]] = defaultdict(dict)
    for entrant in run.entrants:
        if student_of(entrant):
            by_owner[owner_of(entrant)][part_of(entrant)] = entrant
    if not by_owner:
        raise InputError("the run had no submissions. Run `tournament run --submissions ...`.")
    run = with_private_words_withheld(run)
    boards = {part.name: all_boards(_only(run, part)) for part in parts} or {"": all_boards(run)}
    standards = []
    for number, rule in enumerate(rules, 1):
        with about(f"grading rule {number}"):
            standards.append(standard_of(rule, boards[_part_of(rule, list(boards))]))
    return [
        _assessment(name, by_owner[name], boards, standards)
        for name in sorted(by_owner, key=str.casefold)
    ]


def _only(run: RunData, part: Part) -> RunData:
    return replace(
        run,
        scenarios=[s for s in run.scenarios if part.plays(s.name, s.sweep)],
        entrants=[e for e in run.entrants if part_of(e) == part.name or not student_of(e)],
    )


def _part_of(rule: GradingRule, names: list[str]) -> str:
    if rule.part and rule.part not in names:
        raise InputError(unknown("part", rule.part, filter(None, names)))
    if not rule.part and len(names) > 1:
        raise InputError(f'say which part it marks, as in part = "{names[0]}".')
    return rule.part or names[0]


def _assessment(
    name: str, entrants: dict[str, Entrant], boards: dict[str, Boards], standards: list[Standard]
) -> Assessment:
    if missing := [part for part in boards if part not in entrants]:
        raise InputError(
            f"{name} was not entered for the part {missing[0]}. Under `paths`, give an `entry` "
            "together with its `part`, and the `id` that the download has (a group has only one). "
            "Then run again."
        )
    verdicts = [judge(s, entrants[_part_of(s.rule, list(boards))].name) for s in standards]
    parts = [PartResult(entrants[part], boards[part]) for part in boards]
    student = student_of(parts[0].entrant)
    assert student
    return Assessment(name, student, parts, verdicts)
