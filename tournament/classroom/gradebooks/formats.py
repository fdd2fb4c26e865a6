"""Recognise a gradebook from Canvas, Moodle or Blackboard, and find its students and columns."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode
from typing import Literal

from tournament.catalog.documents import about
from tournament.classroom.csv_files import Table, cell, cells, readings
from tournament.classroom.points import meanings
from tournament.contracts.errors import InputError
from tournament.downloads.names import plain_id

_CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")
_CANVAS_NAMES = ("student", "lastname", "firstname")
_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_BLACKBOARD_COLUMN = re.compile(r".*\[[^\]\d]*(\d(?:[\d.,'\s]*\d)?)?[^\]]*\]\s*\|\d+")
_THOUSANDS = re.compile(r"(?<=\d)(,(?=\d{3}\b)|\.(?=\d\d0$))")  # a decimal would not end in 0
_MOODLE_ID = re.compile(r"\D+?(\d+)")
# Moodle translates its headings and its yes and no.
_STATUS = re.compile(
    r"status|statut|estado|estat|stato|stav|tila|durum|статус|状态|ステータス", re.I
)
_GRADE = re.compile(r"grade|note|nota|bewertung|calificación|valutazione|cijfer|оценка", re.I)
_SCALE = re.compile(r"scale|s[ck]h?ala|schaal|escala|barème|шкала", re.I)
_FEEDBACK = re.compile(r"feedback|[ck]omm?ent|rétroaction|отзыв|评语|コメント", re.I)
_NO = re.compile(r"no|non|nein|não|nee|nej|nei|nie|ne|nem|ei|hayır|нет|ні|否|いいえ|아니오", re.I)
_WORD = re.compile(r"[^\d\s-]+")
_DATE = re.compile(r"\d{4}|\d:\d")
_DASH = re.compile(r"\s[-–—]\s")


@dataclass(frozen=True, eq=False)
class Line:
    """One student's row."""

    id: str
    name: str
    cells: list[str]
    other_ids: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """Moodle's cells among which the student's group is named, if there is one."""
    late: bool = False
    locked: bool = False
    dated: bool = False
    """Whether Moodle shows when something was handed in. If not, `late` only means overdue."""
    role: str = ""
    """Moodle's word for a participant."""

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"


@dataclass(frozen=True)
class Sheet:
    platform: Literal["canvas", "moodle", "blackboard"]
    table: Table
    header: list[str]
    lines: list[Line]
    candidates: list[int]
    """The columns that look as if they take marks."""
    protected: set[int]
    """The columns that certainly do not."""
    maxima: dict[int, str]
    scales: set[int] = field(default_factory=set)
    """The columns that take words, such as Pass and Fail."""
    feedback: int | None = None
    says_who_is_late: bool = False


def read_sheet(path: Path) -> Sheet:
    with about(path):
        for table in readings(path):
            if sheet := _canvas(table) or _blackboard(table) or _moodle(table):
                return sheet
        raise InputError(
            "this is neither a Canvas gradebook (with the columns Student and ID), a Moodle "
            "grading worksheet (with an identifier such as 'Participant 123' in the first column) "
            "nor a Blackboard one (with the column Username)."
        )


def _columns(header: list[str], *wanted: str) -> list[int]:
    folded = [" ".join(text.casefold().replace("_", " ").split()) for text in header]
    return [folded.index(name) for name in wanted if name in folded]


def _lines(
    rows: list[list[str]], header: list[str], ids: list[int], names: list[int]
) -> list[Line]:
    return [
        Line(
            plain_id(cell(row, ids[0])),
            ", ".join(cell(row, column) for column in names),
            row,
            tuple(cell(row, column) for column in ids[1:]),
        )
        for row in rows
        if cell(row, ids[0]) not in ("", header[ids[0]])
    ]


def _canvas(table: Table) -> Sheet | None:
    for start, header in enumerate(map(cells, table.rows[:50])):
        names, ids = _columns(header, *_CANVAS_NAMES), _columns(header, *_CANVAS_IDS)
        if not (names and _columns(header, "id")):
            continue
        body = table.rows[start + 1 :]
        assignments = [i for i, text in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(text)]
        # The row of points possible has no id, and its label may be in any language.
        unowned = (cells(row) for row in body if not cell(row, ids[0]))
        maxima = next((row for row in unowned if any(map(meanings, row))), [])
        read_only = (i for i, text in enumerate(maxima) if text == "(read only)")
        lines, protected = (
            _lines(body, header, ids, names),
            {*ids, *names, *read_only, *_columns(header, "section")},
        )
        return Sheet(
            "canvas", table, header, lines, assignments, protected, dict(enumerate(maxima))
        )
    return None


def _blackboard(table: Table) -> Sheet | None:
    for start, header in enumerate(map(cells, table.rows[:50])):
        names = _columns(header, "last name", "first name")
        ids = _columns(header, "username", "student id")
        found = {i: m for i, text in enumerate(header) if (m := _BLACKBOARD_COLUMN.fullmatch(text))}
        if _columns(header, "username") and found:
            lines = _lines(table.rows[start + 1 :], header, ids, names or ids[:1])
            totals = {i for i in found if re.match(r"(weighted )?total\s*\[", header[i], re.I)}
            maxima = {i: _THOUSANDS.sub("", match[1] or "") for i, match in found.items()}
            protected = {*ids, *names, *totals}
            return Sheet("blackboard", table, header, lines, list(found), protected, maxima)
    return None


def _moodle(table: Table) -> Sheet | None:
    """The headings are localised, so go by the cells: the grade precedes its maximum or scale."""
    full = [row for row in table.rows if sum(map(bool, cells(row))) > 2]
    first = min((next(i for i, text in enumerate(cells(row)) if text) for row in full), default=0)
    rows = [row for row in full[1:] if _MOODLE_ID.fullmatch(cell(row, first))]
    if not rows:
        return None
    header = cells(full[full.index(rows[0]) - 1])
    columns = [{cell(row, i) for row in rows} for i in range(len(header))]
    numeric = [all(map(meanings, texts - {""})) for texts in columns]
    fixed = [min(texts) if len(texts) == 1 else "" for texts in columns]
    pairs = range(first + 1, len(header) - 1)
    scales = [i for i in pairs if "\n" in fixed[i + 1] or _SCALE.fullmatch(header[i + 1])][:1]
    grades = scales or [i for i in pairs if numeric[i] and numeric[i + 1] and fixed[i + 1]]
    grades = grades or [i for i in pairs if _GRADE.fullmatch(header[i])]
    grade = grades[-1] if grades else len(header)
    before = range(first + 1, grade)
    # Moodle ends each remark in a status with a dash.
    statuses = (i for i in before if _STATUS.fullmatch(header[i]))
    dashed = (i for i in before if all(text.endswith(" -") for text in columns[i]))
    status = next(statuses, next(dashed, None))
    changeable = _yes_or_no(header, columns, grade)
    labels = [i for i in before[1:] if i != status]
    unique = [i for i in labels if len(columns[i] - {""}) == sum(bool(cell(r, i)) for r in rows)]
    lines = [
        Line(
            plain_id(_MOODLE_ID.sub(r"\1", cell(row, first))),
            cell(row, first if status == first + 1 else first + 1),  # blind marking shows no name
            row,
            other_ids=tuple(cell(row, i) for i in unique),
            labels=tuple(cell(row, i) for i in labels),
            late=any(map(_is_duration, _DASH.split(cell(row, status))[1:])),
            locked=bool(_NO.fullmatch(cell(row, changeable))),
            dated=any(map(_DATE.search, cells(row)[grade + 2 : grade + 5])),
            role=cell(row, first).rstrip("0123456789"),
        )
        for row in rows
    ]
    comments = (i for i in range(grade + 2, len(header)) if _FEEDBACK.search(header[i]))
    protected = {first, first + 1, *range(grade + 1, len(header))}
    maxima = {i: mode(cell(row, i + 1) for row in rows) for i in pairs}
    return Sheet(
        "moodle",
        table,
        header,
        lines,
        grades,
        protected,
        maxima,
        scales=set(scales),
        feedback=next(comments, None),
        says_who_is_late=status is not None,
    )


def _is_duration(remark: str) -> bool:
    """In any language, a status has a number only for how late it is or for an extension's date."""
    return bool(re.search(r"\d", remark)) and not _DATE.search(remark) and "early" not in remark


def _yes_or_no(header: list[str], columns: list[set[str]], grade: int) -> int | None:
    """The column "Grade can be changed". It follows the maximum, or else the marking workflow."""
    near = range(grade + 2, min(grade + 4, len(header)))
    words = {i: {text.casefold() for text in columns[i]} - {""} for i in near}
    if known := [i for i in near if any(map(_NO.fullmatch, words[i]))]:
        return known[0]
    last = max((i for i in near if words[i] and all(map(_WORD.fullmatch, words[i]))), default=None)
    if last and len(words[last]) == 2 and not _FEEDBACK.search(header[last]):
        raise InputError(
            f"in the column '{header[last]}', which of {' and '.join(sorted(words[last]))} locks "
            "a row? Replace the word for no with No; Moodle does not read that column back."
        )
    return None
