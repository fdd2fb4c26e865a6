"""Point out hand-ins that deserve a look: copies, starters and built-ins. No mark changes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from tournament.classroom.copied.code_shapes import Code, Shape, libraries_in
from tournament.classroom.copied.near_copies import nearest_pairs
from tournament.classroom.csv_files import spreadsheet
from tournament.classroom.rules.assessments import Assessment, PartResult
from tournament.downloads.students import part_of
from tournament.records.entrant import Submitted

LEAST_SIZE = 25
"""In syntax tokens, about one line. Many people write less than that alike."""
_COLUMNS = ["set", "part", "student", "id", "file", "size", "similarity"]
_Alike = dict[frozenset[Shape], list[list[object]]]
"""For each distinct code in one part, its authors' cells of the table."""


@dataclass(frozen=True)
class Findings:
    sets: int
    table: bytes
    remarks: dict[str, list[str]]
    starters: dict[str, list[PartResult]]
    """Both by the hand-in's name."""


def look_over(
    works: list[Assessment], starter: Mapping[str, bytes], built_in: Collection[str]
) -> Findings:
    """Only what plays is compared: the entry, and whatever it uses. `built_in` names packages."""
    given = Code(starter).shapes()
    by_part: dict[str, _Alike] = defaultdict(lambda: defaultdict(list))
    remarks: dict[str, list[str]] = defaultdict(list)
    starters: dict[str, list[PartResult]] = defaultdict(list)
    for work in works:
        for part in work.parts:
            if not isinstance(source := part.entrant.source, Submitted):
                continue
            code = Code(source.files)
            used = code.used_by(source.file, source.class_name)
            own = frozenset(code.shapes(used) - given)
            names = libraries_in(code, used) | {code.libraries.get(source.class_name, "")}
            if borrowed := sorted(n for n in names if n.partition(".")[0] in built_in):
                remarks[work.name].append(part.named(f"imports the built-in {borrowed[0]}"))
            elif code.shapes(used) and not own:
                remarks[work.name].append(part.named("is the starter, unchanged"))
                starters[work.name].append(part)
            if (size := sum(map(len, own))) >= LEAST_SIZE:
                name = part_of(part.entrant)
                by_part[name][own].append([name, work.name, work.student.id, source.file, size])
    sets = [found for alike in by_part.values() for found in _sets(alike, given)]
    sets.sort(key=lambda found: (-found[0], -found[1]))
    rows = [
        dict(zip(_COLUMNS, (number, *cells, similarity), strict=True))
        for number, (similarity, _, members) in enumerate(sets, 1)
        for cells in members
    ]
    return Findings(len(sets), spreadsheet(rows, _COLUMNS), dict(remarks), dict(starters))


def _sets(alike: _Alike, given: set[Shape]) -> Iterator[tuple[float, int, list[list[object]]]]:
    """The similarity, the size and the members. In a near copy, one stands for its exact copies."""
    codes = list(alike)
    sizes = [sum(map(len, code)) for code in codes]
    for code, size in zip(codes, sizes, strict=True):
        if len(alike[code]) > 1:
            yield 1.0, size, alike[code]
    for (one, other), share in nearest_pairs(codes, given).items():
        members = [alike[codes[one]][0], alike[codes[other]][0]]
        yield min(round(share, 2), 0.99), min(sizes[one], sizes[other]), members
