"""Split a class's download into one hand-in per student: from Canvas, Moodle or by hand."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from tournament.catalog.finding import restored
from tournament.catalog.trees import Entry, is_archive, is_clutter, stem
from tournament.contracts.entrant import Student

_CANVAS = re.compile(
    r"(?:(?P<name>\w*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_[A-Za-z0-9]{5})_"
    r"(?:\d+_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


def split_class(entries: list[Entry], archived: bool) -> list[tuple[Student, list[Entry]]]:
    """Every student, also one whose folder is empty, with paths as the student had them."""
    entries = _unwrapped(entries, archived)
    tops = {entry.parts[0] for entry in entries}
    # One file named like lab_1_2_final.py does not make a Canvas download.
    canvas = 2 * sum(bool(_CANVAS.fullmatch(top)) for top in tops) > len(tops)
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    students: dict[tuple[str, str], Student] = {}
    for entry in entries:
        key, student, parts = _owner(entry, canvas)
        students.setdefault(key, student)
        groups[key].append(entry.moved(*parts))
    with_code = {students[key].name for key, group in groups.items() if _may_hold_code(group)}
    return [
        (students[key], _restore_names(group) if key[0] == "canvas" else group)
        for key, group in sorted(groups.items())
        # report.pdf beside report.py belongs to that hand-in, and is not a second one.
        if key[0] != "file" or _may_hold_code(group) or students[key].name not in with_code
    ]


def _may_hold_code(group: list[Entry]) -> bool:
    return any(e.parts[-1].lower().endswith(".py") or is_archive(e.parts[-1]) for e in group)


def _owner(entry: Entry, canvas: bool) -> tuple[tuple[str, str], Student, tuple[str, ...]]:
    top, *rest = entry.parts
    if match := _MOODLE.fullmatch(top):
        student = Student(match["name"], match["id"])
        return ("moodle", student.id), student, tuple(rest) or (match["file"] or top,)
    if canvas and (match := _CANVAS.fullmatch(top)):
        student = Student(match["name"] or match["id"], match["id"], bool(match["late"]))
        return ("canvas", student.id), student, (match["file"] or match["typed"], *rest)
    if entry.moved(top).escapes:
        return ("stray", "/".join(entry.parts)), Student(stem(entry.parts[-1]) or "?"), entry.parts
    if rest:
        return ("folder", top), Student(top), tuple(rest)
    return ("file", top), Student(stem(top)), (top,)


def _unwrapped(entries: list[Entry], archived: bool) -> list[Entry]:
    """Drop clutter, and step into a folder that holds the whole class."""
    while True:
        entries = [entry for entry in entries if not is_clutter(entry.parts[0])]
        tops = {entry.parts[0] for entry in entries}
        if len(tops) != 1 or any(len(e.parts) == 1 or e.escapes for e in entries):
            return entries
        inside = [entry.moved(*entry.parts[1:]) for entry in entries]
        loose = [e.parts[0] for e in inside if len(e.parts) == 1 and e.parts[0].endswith(".py")]
        own_files = [name for name in loose if not (_CANVAS.fullmatch(name) or _MOODLE.match(name))]
        if _MOODLE.fullmatch(entries[0].parts[0]) or (own_files and not archived):
            return entries  # a class of one
        if all(is_clutter(entry.parts[0]) for entry in inside):
            return entries
        entries = inside


def _restore_names(group: list[Entry]) -> list[Entry]:
    """Undo the -1 that Canvas adds on a second upload. A data file may have had it all along."""
    taken, entries = {entry.parts for entry in group}, []
    for entry in group:
        name = PurePosixPath(entry.parts[0])
        original = restored(f"{name.stem}.py").removesuffix(".py") + name.suffix
        parts = (original, *entry.parts[1:])
        if parts in taken or is_archive(name.name):
            entries.append(entry)
            continue
        taken.add(parts)
        entries += [entry.moved(*parts)] if name.suffix == ".py" else [entry, entry.moved(*parts)]
    return entries
