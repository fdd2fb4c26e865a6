"""Read the file names in a Canvas download, and tell whether Canvas could have made them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from tournament.contracts.errors import InputError
from tournament.downloads.students import Student

_QUIZ = re.compile(r"(?P<name>[^ ]*?)(?P<id>\d+)_question_\d+_(?P<upload>\d+)_(?P<file>.+)")
_AFTER_NAME = re.compile(
    r"(?P<late>LATE_|late_)?(?P<id>\d+|anon_[A-Za-z0-9]{5})_"
    r"(?:(?P<upload>\d+)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_YEAR = re.compile(r"20\d\d(\d\d){0,2}")  # also a term, such as 202701, or a date
_GROUP_NAME = re.compile(r"(.*_)?(group|team|gruppe|groupe|grupo|gruppo|groep|equipe|equipo)_?\d+")


@dataclass(frozen=True)
class Upload:
    """What one file's name says."""

    student: Student
    number: int
    """Canvas counts uploads, so a later one has a higher number. Typed text has 0."""
    file: str
    quiz: bool = False

    @property
    def telling(self) -> bool:
        """Whether the name holds a word that only Canvas would have put there."""
        return self.quiz or self.student.late


def read_names(
    names: Collection[str], layout: str | None, is_code: Callable[[str], bool]
) -> dict[str, Upload]:
    """Those of the names that fit; none if they are too few for a Canvas download."""
    readings = {name: found for name in names if (found := _readings(name))}
    telling = any(found[0].telling for found in readings.values())
    others = sum(is_code(name) for name in names if name not in readings)
    if not (layout or telling or len(readings) > others):
        return {}
    uploads = _choose(readings, layout)
    if layout == "canvas-groups":
        return {name: _as_group(upload) for name, upload in uploads.items()}
    return uploads


def contradictions(uploads: dict[str, Upload]) -> dict[str, str]:
    """By id, why Canvas cannot have written that id's files."""
    by_id: dict[str, list[Upload]] = defaultdict(list)
    for upload in uploads.values():
        by_id[upload.student.id].append(upload)
    found = {}
    for number, own in by_id.items():
        names = sorted({upload.student.name for upload in own})
        if len(names) > 1:
            found[number] = f"{names[0]} and {names[1]} both have the id {number}"
        elif _repeats_a_number(own):
            found[number] = f"two files of the id {number} have one upload number"
        elif twice := [f for f, n in Counter(u.file for u in own if not u.quiz).items() if n > 1]:
            found[number] = f"the id {number} has {twice[0]} twice"
    return found


def may_be_by_hand(uploads: Collection[Upload]) -> bool:
    """Whether what stands for the owner may be a course's name or a year, as in hw_27_1_a.py."""
    students = {upload.student for upload in uploads}
    if any(upload.telling for upload in uploads):
        return False
    years = sum(bool(_YEAR.fullmatch(student.id)) for student in students)
    return len({student.name for student in students}) == 1 or 4 * years >= len(students)


def _repeats_a_number(uploads: list[Upload]) -> bool:
    # An archive that has been unpacked beside itself has the same number, and the same stem.
    files = {(upload.number, upload.file.partition(".")[0]) for upload in uploads if upload.number}
    return len({number for number, _ in files}) < len(files)


def _readings(name: str) -> list[Upload]:
    """Shortest student's name first: team_2_11_901_p.py may be of `team` or of `team_2`."""
    if quiz := _QUIZ.fullmatch(name):
        student = Student(quiz["name"] or quiz["id"], quiz["id"], platform="canvas")
        return [Upload(student, int(quiz["upload"]), quiz["file"], quiz=True)]
    found: list[Upload] = []
    for start in (0, *(gap.end() for gap in re.finditer("_", name.partition(" ")[0]))):
        if not (match := _AFTER_NAME.fullmatch(name, start)):
            continue
        student = Student(name[: max(start - 1, 0)] or match["id"], match["id"], platform="canvas")
        student = replace(student, late=bool(match["late"]))
        upload = Upload(student, int(match["upload"] or 0), match["file"] or match["typed"])
        upload = _as_group(upload) if _GROUP_NAME.fullmatch(student.name) else upload
        if student.late or not student.id.isdigit():  # these words show where the name ends
            return [upload]
        found.append(upload)
    return found


def _choose(readings: dict[str, list[Upload]], layout: str | None) -> dict[str, Upload]:
    """A number after the name belongs to a group's name, or else is the id."""
    chosen = {name: found[0] for name, found in readings.items() if len(found) == 1}
    sure = {upload.student.id for upload in chosen.values()}
    numbers = [upload.number for upload in chosen.values() if upload.number]
    unsure: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, (first, *others) in readings.items():
        if others:
            unsure[first.student.name, first.student.id].append(name)
    namesakes = Counter(stem for stem, _ in unsure)

    def plausible(upload: Upload) -> bool:
        """One assignment's uploads have numbers of one size."""
        return bool(numbers) and least / 2 <= upload.number <= most * 2

    least, most = min(numbers, default=0), max(numbers, default=0)
    for (stem, number), names in unsure.items():
        short, long = ([readings[name][i] for name in names] for i in (0, 1))
        if number in sure and any(u.student == short[0].student for u in chosen.values()):
            group = False
        elif layout == "canvas-groups" or long[0].student.platform == "canvas-group":
            group = True
        elif plausible(short[0]) != plausible(long[0]):
            group = plausible(long[0])
        elif len({upload.student.id for upload in long}) > 1:
            group = False
        elif _repeats_a_number(short) or (namesakes[stem] > 1 and not layout):
            group = True
        elif layout or len(readings) > len(names) or long[0].number < int(long[0].student.id):
            group = False
        else:
            raise InputError(
                f"{names[0]} may be from the student {number} or from the group "
                f"{long[0].student.name}. Pass --layout canvas or --layout canvas-groups."
            )
        chosen |= dict(zip(names, map(_as_group, long) if group else short, strict=True))
    return chosen


def _as_group(upload: Upload) -> Upload:
    return replace(upload, student=replace(upload.student, platform="canvas-group"))
