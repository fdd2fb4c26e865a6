"""Fill in a Canvas gradebook or a Moodle grading worksheet, and change nothing else."""

import codecs
import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from tournament.contracts.errors import InputError, unknown
from tournament.grading.marks import Mark

MAX_BYTES = 50 << 20
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")
_CANVAS_ID = re.compile(r"(\d+)([.,]0+)?")
_MOODLE_ID = re.compile(r"\D+?(\d+)")


@dataclass(frozen=True)
class Filled:
    content: bytes
    column: str
    count: int
    without_hand_in: list[str]
    """Rows of the gradebook that were left as they were."""
    not_in_gradebook: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Layout:
    header: list[str]
    students: list[tuple[str, str, list[str]]]
    """The id, the name and the row itself."""
    candidates: list[int]
    """The columns that could take the marks."""
    maxima: list[str]


def fill(path: Path, marks: list[Mark], column: str | None) -> Filled:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError("the file is larger than the limit of 50 MB.")
        return _fill(path.read_bytes(), marks, column)
    except OSError as error:
        raise InputError(f"{path}: the file cannot be read ({error.strerror}).") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _fill(content: bytes, marks: list[Mark], column: str | None) -> Filled:
    # Students are matched by number, so bytes that are not UTF-8 can simply pass through.
    text = content.decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise InputError("this is not a CSV file in UTF-8. In Excel, save it as 'CSV UTF-8'.")
    delimiter, rows, layout = _recognise(text)
    target = _column(layout, column)
    maximum = layout.maxima[target] if target < len(layout.maxima) else ""
    comma = _uses_decimal_commas(rows, delimiter)

    by_id: dict[str, Mark] = {}
    for mark in marks:
        key = (mark.student.id or mark.student.name).lstrip("0")
        if key in by_id and mark.student.id:
            raise InputError(f"two hand-ins have the id {key}. Remove one, and run again.")
        by_id[key] = mark
    matched, missing = set(), []
    for number, name, row in layout.students:
        if (found := by_id.get(number.lstrip("0"))) is None:
            missing.append(_readable(f"{name} ({number})"))
            continue
        matched.add(found.entrant.name)
        row += [""] * (target + 1 - len(row))
        row[target] = f"{found.points:.10g}".replace(".", "," if comma else ".")
    if not matched:
        raise InputError(
            "no row has the id of a hand-in. Use the gradebook and the download of one assignment."
        )

    buffer, ending = io.StringIO(), re.search(r"\r\n?|\n", text)
    csv.writer(buffer, delimiter=delimiter, lineterminator=ending[0] if ending else "\n").writerows(
        rows
    )
    mark_of_order = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    notes = []
    if _NUMBER.fullmatch(maximum) and float(maximum.replace(",", ".")) != marks[0].possible:
        notes.append(f"The column is out of {maximum}, but the rules give {marks[0].possible:g}.")
    return Filled(
        content=mark_of_order + buffer.getvalue().encode("utf-8", "surrogateescape"),
        column=_readable(layout.header[target]),
        count=len(matched),
        without_hand_in=missing,
        not_in_gradebook=[m.entrant.name for m in marks if m.entrant.name not in matched],
        notes=notes,
    )


def _readable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _recognise(text: str) -> tuple[str, list[list[str]], _Layout]:
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a student's online text in one cell
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        filled = [row for row in rows if any(cell.strip() for cell in row)]
        if layout := _canvas(filled) or _moodle(filled):
            return delimiter, rows, layout
    raise InputError(
        "this is neither a Canvas gradebook (with the columns Student and ID) nor a Moodle "
        "grading worksheet (with an identifier such as 'Participant 123' in the first column)."
    )


def _canvas(rows: list[list[str]]) -> _Layout | None:
    for start, row in enumerate(rows[:20]):
        header = [cell.strip() for cell in row]
        folded = [cell.casefold() for cell in header]
        if "id" not in folded or not {"student", "lastname"} & set(folded):
            continue
        at, name = (
            folded.index("id"),
            folded.index("student" if "student" in folded else "lastname"),
        )
        body = [row for row in rows[start + 1 :] if len(row) > max(at, name)]
        students = [
            (
                number[1] if (number := _CANVAS_ID.fullmatch(row[at].strip())) else row[at],
                row[name],
                row,
            )
            for row in body
            if row[at].strip()
        ]
        maxima = next((row for row in body if "points possible" in row[name].casefold()), [])
        assignments = [i for i, cell in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(cell)]
        return _Layout(header, students, assignments, [cell.strip() for cell in maxima])
    return None


def _moodle(rows: list[list[str]]) -> _Layout | None:
    """The headings are localised, so go by the cells: the grade precedes the maximum grade."""
    if not (widest := max(map(len, rows), default=0)) > 2:
        return None
    rows = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 2]
    first = min((next(i for i, c in enumerate(row) if c.strip()) for row in rows), default=0)
    students = [
        (number[1], row[first + 1], row)
        for row in rows[1:]
        if (number := _MOODLE_ID.fullmatch(row[first].strip()))
    ]
    if not students:
        return None
    header = [cell.strip() for cell in rows[rows.index(students[0][2]) - 1]]
    columns = [{"".join(row[i : i + 1]).strip() for *_, row in students} for i in range(widest)]
    numeric = [all(_NUMBER.fullmatch(cell) for cell in cells - {""}) for cells in columns]
    constant = [len(cells) == 1 and "" not in cells for cells in columns]
    grades = [
        i
        for i in range(first + 1, len(header) - 1)
        if numeric[i] and numeric[i + 1] and constant[i + 1]
    ]
    return _Layout(header, students, grades, [min(cells) for cells in columns[1:]])


def _column(layout: _Layout, wanted: str | None) -> int:
    header, candidates = list(map(_readable, layout.header)), layout.candidates
    if wanted is not None:
        # Canvas appends the assignment's number to its name.
        spellings = [(cell, re.sub(r"\s*\(\d+\)$", "", cell)) for cell in map(str.casefold, header)]
        candidates = [i for i, names in enumerate(spellings) if wanted.strip().casefold() in names]
        if not candidates:
            raise InputError(unknown("column", wanted, header))
    if len(candidates) != 1:
        names = ", ".join(f"'{header[i]}'" for i in candidates or range(len(header)))
        raise InputError(f"which column takes the marks? Pass --column with one of: {names}.")
    return candidates[0]


def _uses_decimal_commas(rows: list[list[str]], delimiter: str) -> bool:
    """As its other numbers do; failing that, semicolons mean that the comma was taken."""
    numbers = (_NUMBER.fullmatch(cell.strip()) for row in rows for cell in row)
    marks = [number[1][0] for number in numbers if number and number[1]]
    return marks.count(",") > marks.count(".") if marks else delimiter == ";"
