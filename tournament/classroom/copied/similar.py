"""Point out hand-ins that deserve a look: copies, starters and built-ins. No mark changes."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tournament.classroom.copied.code_shapes import Code, Shape, libraries_in
from tournament.classroom.outputs import spreadsheet
from tournament.classroom.rules.assessments import Assessment
from tournament.downloads.students import part_of
from tournament.records.entrant import Submitted

LEAST_SIZE = 25
"""In syntax tokens, about one line. Many people write less than that alike."""
_COLUMNS = ["set", "part", "student", "id", "file", "size"]


@dataclass(frozen=True)
class Findings:
    sets: int
    table: bytes
    remarks: dict[str, list[str]]
    """By the hand-in's name."""


def look_over(
    works: list[Assessment], starter: Mapping[str, bytes], built_in: Collection[str]
) -> Findings:
    """Only what plays is compared: the entry, and whatever it uses. `built_in` names packages."""
    given = Code(starter).shapes()
    alike: dict[tuple[str, frozenset[Shape]], list[tuple[Assessment, str]]] = defaultdict(list)
    remarks: dict[str, list[str]] = defaultdict(list)
    for work in works:
        for entrant in (part.entrant for part in work.parts):
            if not isinstance(source := entrant.source, Submitted):
                continue
            code, subject = Code(source.files), f"{part_of(entrant)} " if part_of(entrant) else ""
            used = code.used_by(source.file, source.class_name)
            own = frozenset(code.shapes(used) - given)
            names = libraries_in(code, used) | {code.libraries.get(source.class_name, "")}
            if borrowed := sorted(n for n in names if n.partition(".")[0] in built_in):
                remarks[work.name].append(f"{subject}imports the built-in {borrowed[0]}")
            elif code.shapes(used) and not own:
                remarks[work.name].append(f"{subject}is the starter, unchanged")
            if sum(map(len, own)) >= LEAST_SIZE:
                alike[part_of(entrant), own].append((work, source.file))
    sets = [(key, members) for key, members in alike.items() if len(members) > 1]
    sets.sort(key=lambda each: -sum(map(len, each[0][1])))
    rows = [
        dict(zip(_COLUMNS, (number, part, work.name, work.student.id, file, size), strict=True))
        for number, ((part, own), members) in enumerate(sets, 1)
        for size in [sum(map(len, own))]
        for work, file in members
    ]
    return Findings(len(sets), spreadsheet(rows, _COLUMNS), dict(remarks))
