"""Split a class's download into one hand-in per student: from Canvas, Moodle or by hand."""

import re
from collections import Counter, defaultdict
from itertools import islice
from pathlib import PurePosixPath

from tournament.provenance.imports import MAX_SOURCE_BYTES
from tournament.records.entrant import Student
from tournament.submissions.archives import (
    Entry,
    UnreadableHandIn,
    is_archive,
    is_clutter,
    reading,
    stem,
)
from tournament.submissions.finding import mentions_policy, restored

_CANVAS = re.compile(
    r"(?:(?P<name>[^ ]*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_[A-Za-z0-9]{5})_"
    r"(?:(?P<upload>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")

Owner = tuple[str, str]


def split_class(entries: list[Entry]) -> list[tuple[Student, list[Entry]]]:
    """Every student, also one whose folder is empty, with paths as the student had them."""
    entries = _unwrapped(entries)
    canvas = _is_canvas(entries)
    if canvas:
        entries = sorted(entries, key=_upload_number)
    groups: dict[Owner, list[Entry]] = defaultdict(list)
    students: dict[Owner, Student] = {}
    for entry in entries:
        key, student, parts = _owner(entry, canvas)
        students.setdefault(key, student)
        groups[key].append(entry.moved(*parts))
    with_code = {students[key].name for key, group in groups.items() if any(map(_is_code, group))}
    return [
        (students[key], _restore_names(group) if key[0] == "canvas" else group)
        for key, group in sorted(groups.items())
        # report.pdf beside report.py belongs to that hand-in, and is not a second one.
        if key[0] != "file" or _is_code(group[0]) or students[key].name not in with_code
    ]


def _is_code(entry: Entry) -> bool:
    return entry.parts[-1].lower().endswith(".py") or is_archive(entry.parts[-1])


def _is_canvas(entries: list[Entry]) -> bool:
    """Names such as lab_1_2_final.py fit too, but then they are few, or repeat an upload number."""
    tops = {e.parts[0] for e in entries if _is_code(e) or _CANVAS.fullmatch(e.parts[0])}
    matches = [match for top in tops if (match := _CANVAS.fullmatch(top))]
    # An archive that has been unpacked beside itself has the same numbers, and the same stem.
    uploads = {(m["id"], m["upload"], m["file"].partition(".")[0]) for m in matches if m["upload"]}
    return 2 * len(matches) > len(tops) and len({each[:2] for each in uploads}) == len(uploads)


def _upload_number(entry: Entry) -> int:
    match = _CANVAS.fullmatch(entry.parts[0])
    return int(match["upload"] or 0) if match else 0


def _owner(entry: Entry, canvas: bool) -> tuple[Owner, Student, tuple[str, ...]]:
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


def _unwrapped(entries: list[Entry]) -> list[Entry]:
    """Step into a lone folder if it holds a class, and not if it is a class of one's hand-in."""
    inside = entries = [entry for entry in entries if not is_clutter(entry.parts[0])]
    while not _is_class(inside):
        lone = len({entry.parts[0] for entry in inside}) == 1
        if not lone or any(len(e.parts) == 1 or e.moved(e.parts[0]).escapes for e in inside):
            return entries
        inside = [e.moved(*e.parts[1:]) for e in inside if not is_clutter(e.parts[1])]
    return inside


def _is_class(entries: list[Entry]) -> bool:
    tops: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        tops[entry.parts[0]].append(entry)
    if any(map(_MOODLE.fullmatch, tops)) or _is_canvas(entries):
        return True
    hand_ins = (top for top, group in tops.items() if any(map(_may_be_policy, group)))
    return len(tops) > 1 and len(list(islice(hand_ins, 2))) == 2


def _may_be_policy(entry: Entry) -> bool:
    name = entry.parts[-1].lower()
    if name.endswith(".py") and entry.regular and entry.size <= MAX_SOURCE_BYTES:
        try:
            with reading():
                return mentions_policy(entry.read())
        except UnreadableHandIn:  # it fails when its own turn comes
            return True
    return is_archive(name) or name.endswith(".ipynb")


def _restore_names(group: list[Entry]) -> list[Entry]:
    """Undo the -1 that Canvas adds on a second upload, which then replaces the first."""

    def original(entry: Entry) -> tuple[str, ...]:
        name = PurePosixPath(entry.parts[0])
        return restored(f"{name.stem}.py").removesuffix(".py") + name.suffix, *entry.parts[1:]

    numbered = Counter(original(entry) for entry in group if original(entry) != entry.parts)
    by_name: dict[tuple[str, ...], Entry] = {}
    for entry in group:
        # task-1.py and task-2.py, or a data file, may have had their numbers all along.
        renamed = numbered[original(entry)] == 1 and not is_archive(entry.parts[0])
        if not (renamed and entry.parts[0].endswith(".py")):
            by_name[entry.parts] = entry
        if renamed:
            by_name[original(entry)] = entry
    return [entry.moved(*parts) for parts, entry in by_name.items()]
