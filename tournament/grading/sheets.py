"""Recognise a Canvas gradebook or a Moodle grading worksheet, and find its students and columns."""

import csv
import io
import re
from dataclasses import dataclass

from tournament.contracts.errors import InputError

MAX_BYTES = 50 << 20
NUMBER = re.compile(r"\d+([.,]\d+)?")
_CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")
_CANVAS_NAMES = ("student", "lastname")
_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_WHOLE = re.compile(r"(\d+)[.,]0+")
_MOODLE_ID = re.compile(r"\D+?(\d+)")


@dataclass(frozen=True)
class Line:
    """One student's row."""

    id: str
    name: str
    cells: list[str]
    other_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sheet:
    delimiter: str
    rows: list[list[str]]
    header: list[str]
    lines: list[Line]
    candidates: list[int]
    """The columns that look as if they take marks."""
    protected: set[int]
    """The columns that certainly do not."""
    maxima: list[str]


def read_sheet(text: str) -> Sheet:
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's online text in one cell
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        if sheet := _canvas(delimiter, rows) or _moodle(delimiter, rows):
            return sheet
    raise InputError(
        "this is neither a Canvas gradebook (with the columns Student and ID) nor a Moodle "
        "grading worksheet (with an identifier such as 'Participant 123' in the first column)."
    )


def cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _canvas(delimiter: str, rows: list[list[str]]) -> Sheet | None:
    for start, row in enumerate(rows[:50]):
        header = [text.strip() for text in row]
        folded = [text.casefold() for text in header]
        names = [folded.index(name) for name in _CANVAS_NAMES if name in folded]
        if "id" not in folded or not names:
            continue
        ids, body = (
            [folded.index(name) for name in _CANVAS_IDS if name in folded],
            rows[start + 1 :],
        )
        lines = []
        for cells in body:
            number, *others = (_WHOLE.sub(r"\1", cell(cells, i)) for i in ids)
            if number:
                lines.append(Line(number, cell(cells, names[0]), cells, tuple(others)))
        maxima = next((r for r in body if "points possible" in cell(r, names[0]).casefold()), [])
        assignments = [i for i, text in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(text)]
        return Sheet(delimiter, rows, header, lines, assignments, {*ids, *names}, maxima)
    return None


def _moodle(delimiter: str, rows: list[list[str]]) -> Sheet | None:
    """The headings are localised, so go by the cells: the grade precedes the maximum grade."""
    full = [row for row in rows if sum(bool(text.strip()) for text in row) > 2]
    first = min((next(i for i, text in enumerate(row) if text.strip()) for row in full), default=0)
    lines = [
        Line(number[1], cell(row, first + 1), row)
        for row in full[1:]
        if (number := _MOODLE_ID.fullmatch(cell(row, first)))
    ]
    if not lines:
        return None
    header = [text.strip() for text in full[full.index(lines[0].cells) - 1]]
    columns = [{cell(line.cells, i) for line in lines} for i in range(len(header))]
    numeric = [all(NUMBER.fullmatch(text) for text in texts - {""}) for texts in columns]
    constant = [len(texts) == 1 and "" not in texts for texts in columns]
    pairs = range(first + 1, len(header) - 1)
    grades = [i for i in pairs if numeric[i] and numeric[i + 1] and constant[i + 1]]
    protected = {first, first + 1, *(i + 1 for i in grades[-1:])}
    return Sheet(delimiter, rows, header, lines, grades, protected, list(map(min, columns[1:])))
