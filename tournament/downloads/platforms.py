"""Whose each file or folder at the top of a download is, by the platform's naming."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from tournament.contracts.errors import InputError
from tournament.downloads import canvas
from tournament.downloads.archives import Entry, UnreadableHandIn, reading
from tournament.downloads.students import Student

_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<head>.+?)_(?P<word>[^\W\d_][^\d_]*)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_RECEIPT_NAME = re.compile(r"\(([^()]+)\)\s*$")
_IMPORT = re.compile(r"\b(?:from|import) ([\w., ]+)")
_MAX_TEXT_BYTES = 1 << 20
Tops = dict[str, list[Entry]]
"""The entries under each name at the top of a download."""


@dataclass(frozen=True)
class Claim:
    """One name at the top of a download belongs to this student."""

    student: Student
    place: tuple[str, ...] | None
    """What stands for that name in the student's own paths. None for the platform's own file."""
    order: int = 0
    attempt: str = ""


def moodle(tops: Tops) -> dict[str, Claim]:
    """A team's folder has the group's name and id. Those in no group share a folder with no id."""
    return {
        top: Claim(
            Student(match["name"], match["id"] or "", platform="moodle"),
            (match["file"],) if match["file"] else () if _is_folder(tops[top]) else (top,),
        )
        for top in tops
        if (match := _MOODLE.fullmatch(top))
    }


def blackboard(tops: Tops, layout: str | None) -> dict[str, Claim]:
    """It translates the word `attempt`. Another word counts if a receipt or the class shares it."""
    fitting = {top: match for top in tops if (match := _BLACKBOARD.fullmatch(top))}
    words = {"attempt"} | {match["word"] for match in fitting.values() if not match["file"]}
    if len(every := {match["word"] for match in fitting.values()}) == 1 and (
        layout or len({match["head"] for match in fitting.values()}) > 1
    ):
        words = every
    matches = {top: match for top, match in fitting.items() if match["word"] in words}
    heads = {match["head"] for match in matches.values()}
    logins = _without_common_start(heads, "_")
    for top, match in matches.items():
        if not match["file"] and (login := _login_in_receipt(tops[top][0], match["head"])):
            logins[match["head"]] = login
    return {
        top: Claim(
            Student(logins[match["head"]], logins[match["head"]], platform="blackboard"),
            (match["file"],) if match["file"] else None,
            attempt=match["time"],
        )
        for top, match in matches.items()
    }


def _login_in_receipt(receipt: Entry, head: str) -> str:
    """Its first line ends with the login, which like the assignment may hold underscores."""
    first_line = _text(receipt).partition("\n")[0]
    found = _RECEIPT_NAME.search(first_line[-200:])
    return found[1] if found and head.endswith(f"_{found[1]}") else ""


def github(tops: Tops, folder: str, layout: str | None) -> dict[str, Claim]:
    """Cloned repositories: hw1-LOGIN for each student, in hw1-submissions."""
    folders = [top for top in tops if _is_folder(tops[top])]
    start = folder.removesuffix("submissions")
    logins = {top: top.removeprefix(start) for top in folders if top.startswith(start)}
    if not (folder.endswith("-submissions") and 2 * len(logins) > len(folders)):
        logins = _without_common_start(folders, "-") if layout else {}
    return {top: Claim(Student(who, who, platform="github"), ()) for top, who in logins.items()}


def canvas_claims(
    tops: Tops, layout: str | None, is_code: Callable[[str], bool], plays: Callable[[str], bool]
) -> dict[str, Claim]:
    """None where the names only look like Canvas's. `plays` says whether a file holds a policy."""
    uploads = canvas.read_names(tops, layout, is_code)
    by_id: dict[str, list[str]] = defaultdict(list)
    for top, upload in uploads.items():
        by_id[upload.student.id].append(top)
    if faults := canvas.contradictions(uploads):
        fault, mostly = next(iter(faults.values())), 2 * len(faults) >= len(by_id)
        if not layout and mostly and all(map(plays, filter(is_code, uploads))):
            return {}
        raise InputError(
            f"the names look like Canvas's, but {fault}. Remove the file that does not belong, "
            "or pass --layout plain if each file is one student's."
        )
    if not layout and canvas.may_be_by_hand(uploads.values()):
        for own in by_id.values():
            code = {top: uploads[top].file for top in own if is_code(top)}
            if len(apart := _not_imported(code, tops)) > 1:
                raise InputError(
                    f"{apart[0]} and {apart[1]} may be one student's files from Canvas, or two "
                    "students'. Pass --layout canvas or --layout plain."
                )
    claims, taken = {}, set()
    for top, upload in sorted(uploads.items(), key=lambda item: item[1].number):
        again = (upload.student.id, upload.file) in taken  # as the answer to another question
        taken.add((upload.student.id, upload.file))
        place = (f"upload-{upload.number}", upload.file) if again else (upload.file,)
        claims[top] = Claim(upload.student, place, upload.number)
    return claims


def _not_imported(files: dict[str, str], tops: Tops) -> list[str]:
    """Of these names, each with the student's own name for the file, those that no other uses."""
    lines = (line for top in files for line in _IMPORT.findall(_text(tops[top][0])))
    imported = {word for line in lines for word in re.findall(r"\w+", line)}
    return [top for top, file in files.items() if re.split(r"\W", file)[0] not in imported]


def _text(entry: Entry) -> str:
    """The text of a small file, and nothing for any other."""
    if not entry.regular or entry.size > _MAX_TEXT_BYTES:
        return ""
    with suppress(UnreadableHandIn), reading():  # a damaged one fails when its own turn comes
        return entry.read().decode(errors="replace")
    return ""


def _is_folder(entries: list[Entry]) -> bool:
    return len(entries[0].parts) > 1


def _without_common_start(names: Iterable[str], gap: str) -> dict[str, str]:
    words = {name: name.split(gap) for name in names}
    columns = zip(*(each[:-1] for each in words.values()), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    return {name: gap.join(each[shared:]) for name, each in words.items()}
