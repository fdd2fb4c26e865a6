"""A student's mark: the rules' points, less any late penalty, on the gradebook's scale."""

from dataclasses import dataclass

from tournament.classroom.people.directory import Person
from tournament.classroom.points import rounded, shown
from tournament.classroom.rules.verdicts import Verdict
from tournament.contracts.errors import InputError


@dataclass(frozen=True)
class Scheme:
    total: float
    """What the rules add up to."""
    out_of: float | None = None
    late_penalty: float = 0.0

    @property
    def possible(self) -> float:
        return self.out_of or self.total


@dataclass(frozen=True)
class Mark:
    person: Person
    scheme: Scheme

    def __post_init__(self) -> None:
        for verdict in self.person.by_hand:
            self.require_at_most(verdict.rule.points, verdict.points, f"in {verdict.rule.from_}")
        self.require_at_most(self.scheme.possible, self.points, "as a mark")

    def require_at_most(self, maximum: float, points: float, where: str) -> None:
        """More than the maximum is far more often a slip than a gift."""
        if points > maximum and not self.person.adjustment.bonus:
            raise InputError(
                f"{self.person} has {points:.10g} {where}, but the maximum is {maximum:.10g}. "
                f'Correct it or, if that is meant, write bonus = true under [students."'
                f'{self.person.id or self.person.name}"].'
            )

    @property
    def verdicts(self) -> list[Verdict]:
        played = self.person.work.verdicts if self.person.work else []
        return sorted([*played, *self.person.by_hand], key=lambda verdict: verdict.number)

    @property
    def handed_in_late(self) -> bool:
        work, line = self.person.work, self.person.line
        if work is None:
            return False
        in_moodle = line and line.late and (line.dated or work.student.platform == "moodle")
        return bool(work.student.late or in_moodle)

    @property
    def late(self) -> bool:
        adjustment = self.person.adjustment
        if adjustment.late is None:
            return self.handed_in_late or bool(adjustment.late_penalty)
        return adjustment.late

    @property
    def penalty(self) -> float:
        """The share that is taken off."""
        own = self.person.adjustment.late_penalty
        return self.late * (self.scheme.late_penalty if own is None else own)

    @property
    def earned(self) -> float:
        return sum(verdict.points for verdict in self.verdicts)

    @property
    def points(self) -> float:
        """This is the one place where points are rounded."""
        scheme = self.scheme
        if (override := self.person.adjustment.points) is not None:
            return override
        exact = self.earned * (1 - self.penalty) * scheme.possible / scheme.total
        return (
            rounded(exact) if self.person.adjustment.bonus else min(rounded(exact), scheme.possible)
        )

    @property
    def summary(self) -> str:
        return f"{self.points:.10g} of {self.scheme.possible:.10g}"

    @property
    def steps(self) -> list[str]:
        """Sentences that lead from the rules' points to the mark."""
        scheme, adjustment = self.scheme, self.person.adjustment
        steps = []
        if adjustment.points is not None:
            steps.append(f"Your instructor set the mark to {adjustment.points:.10g}.")
        elif self.penalty:
            steps.append(f"It was late, so {100 * self.penalty:g}% is taken off.")
        elif self.handed_in_late and scheme.late_penalty:
            steps.append("You had an extension, so nothing is taken off for lateness.")
        if adjustment.points is None and scheme.possible != scheme.total:
            steps.append(f"The mark is scaled to {scheme.possible:.10g}.")
        if self.verdicts and steps:
            steps.insert(0, f"The rules give {shown(self.earned)} of {shown(scheme.total)}.")
        return [*steps, *filter(None, [adjustment.note])]
