"""What each hand-in earns by the rules, over all its parts."""

from collections import defaultdict
from dataclasses import dataclass, replace

from tournament.catalog.documents import about
from tournament.catalog.marking import GradingRule
from tournament.classroom.rules.standards import Standard, standards_of
from tournament.classroom.rules.verdicts import Verdict, judge
from tournament.contracts.errors import InputError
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
    run: RunData
    boards: Boards
    """Both of that part's scenarios alone."""
    reason: str
    """For the instructor alone: why it has no overall score, even on a private scenario."""

    def named(self, text: str) -> str:
        return f"{part_of(self.entrant)} {text}".lstrip()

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
    """By the rules that go by play."""


def assess(run: RunData, rules: list[GradingRule], parts: list[Part]) -> list[Assessment]:
    """One for each hand-in, by name."""
    by_owner: dict[str, dict[str, Entrant]] = defaultdict(dict)
    for entrant in run.entrants:
        if student_of(entrant):
            by_owner[owner_of(entrant)][part_of(entrant)] = entrant
    if not by_owner:
        raise InputError("the run had no submissions. Run `tournament run --submissions ...`.")
    whole, run = run, with_private_words_withheld(run)
    runs = {part.name: _only(run, part) for part in parts} or {"": run}
    boards = {part: all_boards(own) for part, own in runs.items()}
    standards: dict[int, tuple[str, list[Standard]]] = {}
    for number, rule in enumerate(rules, 1):
        if not rule.from_:
            with about(f"grading rule {number}"):
                part = rule.part_among(list(boards))
                standards[number] = part, standards_of(rule, boards[part])

    def result(entrant: Entrant, own: RunData, its_boards: Boards) -> PartResult:
        keys = sorted((summary.name, entrant.name) for summary in own.scenarios)
        shown = its_boards.overall.row(entrant.name).failure
        failure = next((whole.matches[key] for key in keys if own.matches[key] is shown), None)
        reason = failure.reason if isinstance(failure, Failure) else ""
        return PartResult(entrant, own, its_boards, reason)

    def assessment(name: str) -> Assessment:
        entrants = by_owner[name]
        _require_every_part(name, [part for part in boards if part not in entrants])
        verdicts = [judge(n, own, entrants[part].name) for n, (part, own) in standards.items()]
        results = [result(entrants[part], runs[part], boards[part]) for part in boards]
        student = student_of(results[0].entrant)
        assert student
        return Assessment(name, student, results, verdicts)

    return list(map(assessment, sorted(by_owner, key=str.casefold)))


def _only(run: RunData, part: Part) -> RunData:
    def belongs(entrant: Entrant) -> bool:
        return part_of(entrant) == part.name or not (part_of(entrant) or student_of(entrant))

    scenarios = [s for s in run.scenarios if part.plays(s.name, s.sweep)]
    return replace(run, scenarios=scenarios, entrants=list(filter(belongs, run.entrants)))


def _require_every_part(name: str, missing: list[str]) -> None:
    if missing:
        raise InputError(
            f"{name} was not entered for the part {missing[0]}. Under `paths`, give an `entry` "
            "together with its `part`, and the `id` that the download has (a group has only one). "
            "Then run again."
        )
