"""Fill in a gradebook's column, and change nothing else. No cell is filled that would be lost."""

import html
import re
from collections import defaultdict
from dataclasses import dataclass

from tournament.classroom.csv_files import cell, put
from tournament.classroom.feedback.pages import in_a_few_lines
from tournament.classroom.gradebooks.formats import Line, Sheet
from tournament.classroom.marks import Mark, Scheme
from tournament.classroom.points import meanings
from tournament.contracts.errors import InputError, unknown

ABSENT = "In the gradebook with no hand-in, and left as they were"
EXCUSED = "Excused, and left as they were"
UNASSIGNED = "Not assigned this work (N/A), and left as they were"
LOCKED = "Locked in Moodle, which would discard their marks, so left as they were"
TOO_HIGH = "Above the maximum, which Moodle would discard, so left as they were"
REPLACED = "Earlier marks that were replaced"
UNLISTED = "Handed in, but not in the gradebook"
_NO_MARK = ("", "-", "needs grading", "in progress")
# Canvas and Blackboard append the assignment's number to its name.
_APPENDED = re.compile(r"\s*(\(\d+\)|\[[^\[\]]*\]\s*\|\d+)$")
_AFTER_POSTING = (
    "Canvas takes no marks for an anonymous assignment until its grades are posted. Post them "
    "while they are still empty, and then"
)
_OUR_FEEDBACK = re.compile(r"<p>Marked by playing: .*?</p>", re.DOTALL)


@dataclass(frozen=True)
class Filled:
    content: bytes
    column: str
    count: int
    lists: dict[str, list[str]]
    """Students who need the instructor's eye, under a heading that says why."""


def fill(sheet: Sheet, marks: list[Mark], column: str | None) -> Filled:
    """Writes into the sheet's rows."""
    by_id = {mark.person.line.id: mark for mark in marks if mark.person.line}
    if any(mark.person.id.startswith("anon_") and not mark.person.line for mark in marks):
        raise InputError(
            f"the download has anonymous ids. {_AFTER_POSTING} download the hand-ins and the "
            "gradebook again."
        )
    if not any(mark.person.work for mark in by_id.values()):
        raise InputError(
            "no row has the id of a hand-in. Use the gradebook and the download of one assignment. "
            "If the hand-ins are named for groups or for GitHub accounts, set `groups`."
        )
    target, decimal = _column(sheet, column), "," if _uses_decimal_commas(sheet) else "."
    if all(cell(m.person.line.cells, target).upper() == "N/A" for m in marks if m.person.line):
        raise InputError(
            f"the column '{sheet.header[target]}' has N/A for everyone who handed in. "
            f"{_AFTER_POSTING} export the gradebook again."
        )
    maximum = _maximum(sheet, target, marks[0].scheme, decimal)
    lists: dict[str, list[str]] = defaultdict(list)
    count = 0
    for line in sheet.lines:
        old, mark = cell(line.cells, target), by_id.get(line.id)
        if mark and maximum:
            mark.require_at_most(maximum, mark.points, f"for '{sheet.header[target]}'")
        if why := _why_not(sheet, line, old, mark, maximum):
            lists[why].append(str(line))
            continue
        assert mark
        if old.casefold() not in _NO_MARK and _value(old, decimal) != mark.points:
            lists[REPLACED].append(f"{line}: {old} to {mark.points:.10g}")
        put(line.cells, target, f"{mark.points:.10g}".replace(".", decimal))
        if sheet.feedback is not None:
            put(line.cells, sheet.feedback, _with_summary(line.cells[sheet.feedback :][:1], mark))
        count += 1
    if REPLACED in lists and column is None:
        raise InputError(
            f"the column '{sheet.header[target]}' already holds other marks. To replace them, or "
            "to fill in another column, name it with --column."
        )
    if unlisted := [mark.person.name for mark in marks if not mark.person.line]:
        lists[UNLISTED] = unlisted
    content = sheet.table.content(quote_all=sheet.platform == "blackboard")  # as its help asks
    return Filled(content, sheet.header[target], count, dict(lists))


def _why_not(sheet: Sheet, line: Line, old: str, mark: Mark | None, maximum: float | None) -> str:
    if old.upper() == "N/A":
        return UNASSIGNED
    if old.upper() in ("EX", "EXEMPT"):
        return EXCUSED
    if mark is None:
        return ABSENT
    if line.locked:
        return LOCKED
    return TOO_HIGH if sheet.platform == "moodle" and mark.points > (maximum or mark.points) else ""


def _with_summary(old: list[str], mark: Mark) -> str:
    """Moodle reads the cell as HTML. The instructor's own comment stays, and our last one goes."""
    lines = "<br>".join(html.escape(" ".join(line.split())) for line in in_a_few_lines(mark))
    ours = f"<p>Marked by playing: {lines}</p>".encode("ascii", "xmlcharrefreplace").decode()
    return _OUR_FEEDBACK.sub("", "".join(old)) + ours


def _maximum(sheet: Sheet, target: int, scheme: Scheme, decimal: str) -> float | None:
    heading, maximum = sheet.header[target], _value(sheet.maxima.get(target, ""), decimal)
    if target in sheet.scales:
        raise InputError(
            f"the column '{heading}' takes a scale, so Moodle would discard every number in it. "
            "Set the assignment's grade type to Point, and download the worksheet again."
        )
    if maximum and maximum != scheme.possible and scheme.out_of != scheme.total:
        raise InputError(
            f"the column '{heading}' is out of {maximum:g}, but the marks are out of "
            f"{scheme.possible:g}. At the top of the settings, write out_of = {maximum:g} to scale "
            f"them, or out_of = {scheme.total:g} to enter the rules' points as they are."
        )
    return maximum


def _value(text: str, decimal: str) -> float | None:
    found = meanings(text)
    return found.get(decimal, next(iter(found.values()), None))


def _column(sheet: Sheet, wanted: str | None) -> int:
    free = {i: text for i, text in enumerate(sheet.header) if text and i not in sheet.protected}
    candidates = [i for i in sheet.candidates if i in free]
    if wanted is not None:
        name, names = wanted.strip(), {i: (h, _APPENDED.sub("", h)) for i, h in free.items()}
        candidates = [i for i in names if name in names[i]] or [
            i for i in names if name.casefold() in map(str.casefold, names[i])
        ]
        if not candidates:
            raise InputError(unknown("column for marks", wanted, free.values()))
    if len(candidates) != 1:
        choices = ", ".join(f"'{free[i]}'" for i in candidates or free)
        raise InputError(f"which column takes the marks? Pass --column with one of: {choices}.")
    return candidates[0]


def _uses_decimal_commas(sheet: Sheet) -> bool:
    """As its other numbers do; failing that, semicolons mean that the comma was taken."""
    numbers = (meanings(text.strip()) for row in sheet.table.rows for text in row)
    marks = [mark for found in numbers if len(found) == 1 for mark in found]
    return marks.count(",") > marks.count(".") if marks else sheet.table.delimiter == ";"
