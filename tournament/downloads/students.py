"""Who handed an entrant in, and as which part of an assignment."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

from tournament.records.entrant import Entrant, Source
from tournament.records.scenario import Sweep


@dataclass(frozen=True)
class Student:
    """Who handed a submission in."""

    name: str
    id: str = ""
    """The course platform's number, if the download carries one."""
    late: bool = False
    platform: str = ""
    """Whose download named it: canvas, canvas-group, moodle, blackboard or github."""
    named_by_id: bool = False
    """Whether late work took this one's place by the bare id, which in Moodle may be a group's."""
    doubt: str = ""
    """What the instructor should know of the late work, as the rest of a sentence."""


@dataclass(frozen=True)
class Part:
    """One of the things that each student hands in."""

    name: str
    entry: str = ""
    scenarios: list[str] | None = None
    """By name, or by the name of a sweep. None stands for all of the run's."""
    adapter: Path | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .-]{0,39}", self.name):
            raise ValueError("name must be 1 to 40 letters, digits, spaces, dots or hyphens.")
        if self.scenarios == []:
            raise ValueError("scenarios is empty. Name one, or leave the key out for all.")

    def plays(self, scenario: str, sweep: Sweep | None) -> bool:
        names = {scenario, sweep.family if sweep else scenario}
        return self.scenarios is None or not names.isdisjoint(self.scenarios)


def entrant_of(
    name: str, source: Source, student: Student, part: str = "", sweep: Sweep | None = None
) -> Entrant:
    notes = {"student": asdict(student), "part": part}
    return Entrant(name, source, sweep=sweep, selective=bool(part), notes=notes)


def student_of(entrant: Entrant) -> Student | None:
    """None for a policy that is installed, or that was passed to `run()`."""
    return Student(**found) if (found := entrant.notes.get("student")) else None


def part_of(entrant: Entrant) -> str:
    """If there is one, the entrant's name is student/part."""
    return str(entrant.notes.get("part", ""))


def owner_of(entrant: Entrant) -> str:
    """The name without the part."""
    return entrant.name.removesuffix(f"/{part}") if (part := part_of(entrant)) else entrant.name
