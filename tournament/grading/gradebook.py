"""Fill in a Canvas gradebook or a Moodle grading worksheet, and change nothing else."""

import codecs
import csv
import io
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tournament.contracts.errors import InputError, unknown
from tournament.grading.marks import Mark
from tournament.grading.sheets import MAX_BYTES, NUMBER, Line, Sheet, cell, read_sheet

_EXCUSED = "EX"


@dataclass(frozen=True)
class Filled:
    content: bytes
    column: str
    count: int
    without_hand_in: list[str]
    not_in_gradebook: list[str]
    excused: list[str]
    replaced: list[str]
    notes: list[str]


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
    sheet = read_sheet(text)
    target, decimal = _column(sheet, column), "," if _uses_decimal_commas(sheet) else "."
    heading, by_id = _readable(sheet.header[target]), _match(sheet, marks)
    missing, excused, replaced, count = [], [], [], 0
    for line in sheet.lines:
        who, old = _readable(f"{line.name} ({line.id})"), cell(line.cells, target)
        if (mark := by_id.get(line.id)) is None:
            missing.append(who)
        elif old.upper() == _EXCUSED:
            excused.append(who)
        else:
            if old and _value(old) != mark.points:
                replaced.append(f"{who}: {_readable(old)} to {mark.points:g}")
            line.cells.extend([""] * (target + 1 - len(line.cells)))
            line.cells[target] = f"{mark.points:.10g}".replace(".", decimal)
            count += 1
    if replaced and column is None:
        raise InputError(
            f"the column '{heading}' already holds other marks. To replace them, or to fill in "
            "another column, name it with --column."
        )

    buffer, ending = io.StringIO(), re.search(r"\r\n?|\n", text)
    ends = ending[0] if ending else "\n"
    csv.writer(buffer, delimiter=sheet.delimiter, lineterminator=ends).writerows(sheet.rows)
    start = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    maximum, possible = cell(sheet.maxima, target), marks[0].possible
    differs = _value(maximum) not in (None, possible)
    matched = {mark.entrant.name for mark in by_id.values()}
    return Filled(
        content=start + buffer.getvalue().encode("utf-8", "surrogateescape"),
        column=heading,
        count=count,
        without_hand_in=missing,
        not_in_gradebook=[m.entrant.name for m in marks if m.entrant.name not in matched],
        excused=excused,
        replaced=replaced,
        notes=[f"The column is out of {maximum}, but the rules give {possible:g}."] * differs,
    )


def _match(sheet: Sheet, marks: list[Mark]) -> dict[str, Mark]:
    """By the row's id. A hand-in with no id matches if its name is one of a student's ids."""
    by_id: dict[str, dict[str, Line]] = defaultdict(dict)
    by_any_id: dict[str, dict[str, Line]] = defaultdict(dict)
    for line in sheet.lines:
        by_id[line.id.lstrip("0")][line.id] = line
        for number in filter(None, (line.id, *line.other_ids)):
            by_any_id[number.lstrip("0")][line.id] = line
    found: dict[str, Mark] = {}
    for mark in marks:
        student = mark.student
        lines = (by_id if student.id else by_any_id)[(student.id or student.name).lstrip("0")]
        if len(lines) > 1 or found.keys() & lines:
            raise InputError(
                f"it is not clear whose row the hand-in '{mark.entrant.name}' belongs in. Give it "
                "an id under `paths` in tournament.toml, and run again."
            )
        found |= dict.fromkeys(lines, mark)
    if not found:
        raise InputError(
            "no row has the id of a hand-in. Use the gradebook and the download of one assignment."
        )
    return found


def _value(text: str) -> float | None:
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def _readable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _column(sheet: Sheet, wanted: str | None) -> int:
    free = {i: _readable(h) for i, h in enumerate(sheet.header) if h and i not in sheet.protected}
    candidates = [i for i in sheet.candidates if i in free]
    if wanted is not None:
        # Canvas appends the assignment's number to its name.
        pattern = re.compile(re.escape(wanted.strip()) + r"(\s*\(\d+\))?", re.IGNORECASE)
        candidates = [i for i, heading in free.items() if pattern.fullmatch(heading)]
        if not candidates:
            raise InputError(unknown("column for marks", wanted, free.values()))
    if len(candidates) != 1:
        names = ", ".join(f"'{free[i]}'" for i in candidates or free)
        raise InputError(f"which column takes the marks? Pass --column with one of: {names}.")
    return candidates[0]


def _uses_decimal_commas(sheet: Sheet) -> bool:
    """As its other numbers do; failing that, semicolons mean that the comma was taken."""
    numbers = (NUMBER.fullmatch(text.strip()) for row in sheet.rows for text in row)
    marks = [number[1][0] for number in numbers if number and number[1]]
    return marks.count(",") > marks.count(".") if marks else sheet.delimiter == ";"
