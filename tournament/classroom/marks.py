"""A student's mark: the hand-in's points, less any late penalty, on the gradebook's scale."""

from dataclasses import dataclass

from tournament.classroom.people.roster import Person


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

    @property
    def handed_in_late(self) -> bool:
        work, line = self.person.work, self.person.line
        if work is None:
            return False
        in_moodle = line and line.late and (line.dated or work.student.platform == "moodle")
        return bool(work.student.late or in_moodle)

    @property
    def late(self) -> bool:
        decided = self.person.adjustment.late
        return self.handed_in_late if decided is None else decided

    @property
    def points(self) -> float:
        work, scheme, override = self.person.work, self.scheme, self.person.adjustment.points
        if override is not None or work is None:
            return override or 0.0
        factor = (1 - scheme.late_penalty * self.late) * scheme.possible / scheme.total
        return work.points if factor == 1 else round(work.points * factor, 2)

    @property
    def summary(self) -> str:
        return f"{self.points:g} of {self.scheme.possible:g} points"

    @property
    def steps(self) -> list[str]:
        """Sentences that lead from the rules' points to the mark."""
        work, scheme, adjustment = self.person.work, self.scheme, self.person.adjustment
        steps = []
        if adjustment.points is not None:
            steps.append(f"Your instructor set the mark to {adjustment.points:g}.")
        elif self.late and scheme.late_penalty:
            steps.append(f"It was late, so {100 * scheme.late_penalty:g}% is taken off.")
        elif self.handed_in_late and scheme.late_penalty:
            steps.append("You had an extension, so nothing is taken off for lateness.")
        if adjustment.points is None and scheme.possible != scheme.total:
            steps.append(f"The mark is scaled to {scheme.possible:g}.")
        if work and steps:
            steps.insert(0, f"The rules give {work.points:g} of {scheme.total:g}.")
        return [*steps, *filter(None, [adjustment.note])]
